import { join, resolve } from "node:path";
import type { Dirs, Local } from "./local.ts";

const DEFAULT_CONFIG_DIR = "adispatch";
export const DATA_DIR_NAME = ".data";

export const EXIT = { ok: 0, failed: 1, usage: 2, unreachable: 3, timedOut: 4, cannotStart: 78 };

/** What every command gets, beside its own flags. */
export interface Context extends Dirs {
  json?: boolean;
  url?: string;
  token?: string;
  loadLocal(): Promise<Local>;
}

/** A command gives its exit code, or nothing for success. */
export type Exit = Promise<number | void>;

export function resolveDirs(flags: Partial<Dirs>, env: NodeJS.ProcessEnv): Dirs {
  const configDir = resolve(flags.configDir || env.ADISPATCH_CONFIG_DIR || DEFAULT_CONFIG_DIR);
  return { configDir, dataDir: resolve(flags.dataDir || env.ADISPATCH_DATA_DIR || join(configDir, DATA_DIR_NAME)) };
}
