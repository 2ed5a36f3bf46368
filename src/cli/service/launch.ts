import { existsSync } from "node:fs";
import { delimiter, dirname, isAbsolute, resolve } from "node:path";
import { formatDuration } from "../../domain/duration.ts";
import { Refusal } from "../../domain/errors.ts";
import type { Dirs } from "../local.ts";
import type { Launch, ServiceName } from "./manager.ts";

export interface LaunchFlags extends Dirs {
  user?: string;
  group?: string;
  createUser?: boolean;
  node?: string;
  entry?: string;
  envFile?: string;
  drainTimeout?: number;
  cancelTimeout?: number;
}

export function launchOf(flags: LaunchFlags, { scope }: ServiceName): Launch {
  const { configDir, dataDir, drainTimeout, cancelTimeout } = flags;
  const node = existing(flags.node ?? process.execPath, "--node");
  // Not its real path: a package manager keeps the link, but may put the next version elsewhere.
  const entry = existing(flags.entry ?? process.argv[1]!, "--entry");
  const launch = {
    node,
    program: [entry, "--config-dir", existing(configDir, "--config-dir"), "--data-dir", dataDir],
    startFlags: [
      ...(drainTimeout === undefined ? [] : ["--drain-timeout", formatDuration(drainTimeout)]),
      ...(cancelTimeout === undefined ? [] : ["--cancel-timeout", formatDuration(cancelTimeout)]),
    ],
    configDir,
    dataDir,
    searchPath: searchPath(node),
    envFile: flags.envFile && existing(flags.envFile, "--env-file"),
    ...accountOf(flags, scope),
  };
  if (Object.values(launch).some((value) => /\p{Cc}/u.test(String(value)))) {
    throw new Refusal("usage", "A service's paths and PATH cannot hold line breaks or other control characters.");
  }
  return launch;
}

function existing(path: string, flag: string): string {
  if (existsSync(path)) return resolve(path);
  throw new Refusal("not_found", `${resolve(path)} does not exist. Create it, or name another with ${flag}.`);
}

/** Workers inherit it, and a service manager's own would not find the agent CLIs. */
function searchPath(node: string): string {
  const addedByNpm = /node_modules\/\.bin|node-gyp-bin/;
  const own = (process.env.PATH ?? "").split(delimiter).filter((dir) => isAbsolute(dir) && !addedByNpm.test(dir));
  return [...new Set([...own, dirname(node)])].join(delimiter);
}

function accountOf({ user, group, createUser }: LaunchFlags, scope: ServiceName["scope"]) {
  if (scope === "user") {
    if (user || group || createUser) throw new Refusal("usage", "Only --scope system can run as another account.");
    return {};
  }
  const name = user ?? process.env.SUDO_USER;
  if (name) return { user: name, group };
  throw new Refusal("usage", "Name the account that the daemon and its workers run as: --user NAME [--create-user].");
}
