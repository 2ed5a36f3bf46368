import type { LoadedConfig } from "../config/types.ts";

export interface ConfigFiles {
  /** Reads and checks the whole directory. Bad input is reported in the result, never thrown. */
  load(): LoadedConfig;
  /** The files as they are now, with anything that looks like a secret masked. */
  read(): { file: string; content: string | null; error?: string }[];
}
