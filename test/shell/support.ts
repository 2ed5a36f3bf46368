import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { procTable, psTable } from "../../src/adapters/shell/processes.ts";
import { createShell } from "../../src/adapters/shell/shell.ts";
import { silentLogger as logger } from "../../src/domain/ports/logger.ts";

export const table = process.platform === "linux" ? procTable : psTable;
export const DAEMON_ENV = { PATH: process.env.PATH, HOME: "/home/daemon", LANG: "C", DAEMON_ONLY: "private" };

const shellOn = (platform?) => (deps) => createShell({ ...deps, env: DAEMON_ENV, logger }, platform);
export const create = shellOn();

/** The host's own set-up, and as much of macOS's as the host has: bash as sh, and ps in place of /proc. */
export const PLATFORMS = [
  { name: "sh", create, isBash: execFileSync("/bin/sh", ["-c", "printf %s $BASH_VERSION"]).length > 0 },
  ...(existsSync("/bin/bash") && existsSync("/bin/ps")
    ? [
        {
          name: "bash and ps",
          isBash: true,
          create: shellOn({ shell: "/bin/bash", table: { ...psTable, boot: table.boot } }),
        },
      ]
    : []),
];

export const isAlive = (pid: number) => table.startTime(pid) !== null;
export const pidIn = (file: string) => Number(readFileSync(file, "utf8"));
