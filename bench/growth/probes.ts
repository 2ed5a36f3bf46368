// Ways to look at a running daemon from outside.
import { execFile } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { cpuMs } from "../processes.ts";
import type { Daemon, Subject } from "../subject.ts";
import { median, poll, repeat, timed } from "../timing.ts";

export const medianMs = async (count: number, action: () => unknown) =>
  median(await repeat(count, () => timed(action)));

/** The times of requests for `paths`, which are asked in turn for as long as `action` takes. */
export async function latenciesDuring(subject: Subject, paths: string[], action: () => Promise<unknown>) {
  const latencies: number[] = [];
  let isOver = false;
  const done = action().finally(() => (isOver = true));
  const asking = async () => {
    while (!isOver) {
      latencies.push(await timed(() => subject.get(paths[latencies.length % paths.length])));
      await sleep(5);
    }
  };
  await Promise.all([done, asking()]);
  return latencies;
}

/** The longest that a request which needs no work had to wait. */
export async function longestStall(daemon: Daemon, action: () => Promise<unknown>): Promise<number> {
  return Math.max(...(await latenciesDuring(daemon, ["/auth/me"], action)));
}

export async function cpuDuring({ child }: Daemon, action: () => Promise<unknown>): Promise<number> {
  const before = cpuMs([child.pid]).own;
  await action();
  return cpuMs([child.pid]).own - before;
}

export const totalOf = async (daemon: Daemon, query: string) => (await daemon.get(`/runs?limit=1&${query}`)).total;

export const untilRuns = (daemon: Daemon, query: string, count: number) =>
  poll(async () => (await totalOf(daemon, query)) >= count, `${count} runs with ${query}`, 50);

/** Throws if the command fails. */
export function cli({ project }: Daemon, command: string) {
  const options = { env: project.env, cwd: project.dir, maxBuffer: 2 ** 28 };
  return promisify(execFile)(process.execPath, project.args(...command.split(" ")), options);
}

const COMMANDS = ["status", "runs", "summary", "blocks", "actions", "notifications", "workflows", "actors", "override"];

/** Of the commands that only read, with `more`, which name things of this daemon's. */
export async function slowestCommand(daemon: Daemon, more: string[]): Promise<number> {
  const times: Record<string, number> = {};
  for (const command of [...COMMANDS, ...more]) times[command] = await medianMs(3, () => cli(daemon, command));
  return slowest(times);
}

export const commandsOnRun = (id: string) => ["show", "logs", "events", "kept"].map((name) => `${name} ${id}`);

const PAGE_CALLS = "status summary activity spend runs workflows blocks actions/failed notifications actors config";

/** Of the requests that the UI's pages make. */
export async function slowestPageCall(daemon: Daemon, more: string[] = []): Promise<number> {
  const times: Record<string, number> = {};
  for (const path of [...PAGE_CALLS.split(" ").map((name) => `/${name}`), ...more]) {
    times[path] = await medianMs(3, () => daemon.get(path));
  }
  return slowest(times);
}

export function slowest(times: Record<string, number>): number {
  const ranked = Object.entries(times).sort(([, a], [, b]) => b - a);
  console.error(`  ${ranked.map(([name, ms]) => `${name} ${ms.toFixed(0)}`).join(", ")}`);
  return ranked[0][1];
}
