import { once } from "node:events";
import { accessSync, constants, existsSync, statfsSync, statSync } from "node:fs";
import { createServer } from "node:net";
import { dirname } from "node:path";
import { databasePath } from "../../adapters/store/paths.ts";
import { checking, fine, type Finding, problem, warning } from "../../domain/checkup.ts";
import type { Config } from "../../domain/config/types.ts";
import { MINUTE } from "../../domain/duration.ts";
import { notedDaemon } from "../address.ts";
import { roughDuration } from "../words.ts";

const MIB = 1024 * 1024;
const TOO_LITTLE_BYTES = 100 * MIB;
const LITTLE_BYTES = 2048 * MIB;
const MAX_CLOCK_STEP_MS = MINUTE;

export async function checkMachine({ server, webhooks, workspace }: Config, dataDir: string): Promise<Finding[]> {
  const running = notedDaemon(dataDir);
  const checks = [
    ...(running ? [] : [checkPort(server, "server"), webhooks ? checkPort(webhooks, "webhooks") : []]),
    checkDisk(dataDir, "--data-dir"),
    workspace.baseDir.startsWith(`${dataDir}/`) ? [] : checkDisk(workspace.baseDir, "workspace.base_dir"),
  ];
  return [
    ...(running ? [fine("port", `The daemon is running at ${running.url}.`)] : []),
    ...(await Promise.all(checks)).flat(),
    ...checkClock(dataDir),
  ];
}

function checkPort({ host, port }: { host: string; port: number }, setting: string): Promise<Finding[]> {
  return checking("port", `Stop what listens there, or change ${setting}.host or ${setting}.port.`, async () => {
    const server = createServer().listen(port, host);
    await once(server, "listening");
    await once(server.close(), "close");
    return [fine("port", `${port} is free on ${host}.`)];
  });
}

function checkDisk(dir: string, setting: string): Promise<Finding[]> {
  return checking("disk", `Give the daemon's user the folder, or change ${setting}.`, async () => {
    let nearest = dir;
    while (!existsSync(nearest)) nearest = dirname(nearest);
    if (!statSync(nearest).isDirectory()) throw new Error(`${nearest} is not a folder.`);
    accessSync(nearest, constants.W_OK | constants.X_OK);
    const { bavail, bsize } = statfsSync(nearest);
    const free = bavail * bsize;
    const message = `${dir} has ${(free / 1024 / MIB).toFixed(1)} GiB free.`;
    if (free >= LITTLE_BYTES) return [fine("disk", message)];
    return [(free < TOO_LITTLE_BYTES ? problem : warning)("disk", message, "Free some space, or shorten `retention`.")];
  });
}

/** Without a source to ask for the time, only a clock that went back can be noticed. */
function checkClock(dataDir: string): Finding[] {
  if (!existsSync(databasePath(dataDir))) return [];
  const aheadMs = statSync(databasePath(dataDir)).mtimeMs - Date.now();
  if (aheadMs < MAX_CLOCK_STEP_MS) return [fine("clock", "It has not gone back since the database was written.")];
  const message = `It is ${roughDuration(aheadMs)} behind the database's last write. Cron slots before then do not fire again.`;
  return [warning("clock", message, "Set the time, and turn on time synchronisation (NTP).")];
}
