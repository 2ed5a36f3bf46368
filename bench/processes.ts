// What a process and its descendants use, from Linux's /proc.
import { readdirSync, readFileSync } from "node:fs";

const MS_PER_TICK = 10;

/** Empty for a process that has just ended. */
function read(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return "";
  }
}

/** From the third field on, since the second is a name that may hold anything. */
const statOf = (pid: number) => read(pid, "stat").split(") ").at(-1).split(" ").map(Number);
const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

export function familyOf(pid: number): number[] {
  const parents = readdirSync("/proc")
    .map(Number)
    .filter(Boolean)
    .map((each) => [each, statOf(each)[1]]);
  const family = new Set([pid]);
  for (const member of family) for (const [each, parent] of parents) if (parent === member) family.add(each);
  return [...family];
}

/** Proportional set size: a page that several processes share counts once in all. */
export function pssMib(pids: number[]): number {
  return sum(pids.map((pid) => Number(/^Pss: +(\d+)/m.exec(read(pid, "smaps_rollup"))?.[1] ?? 0))) / 1024;
}

/** Processor time of these processes themselves, and of the children that they have waited for. */
export function cpuMs(pids: number[]): { own: number; children: number } {
  const ms = (from: number) => MS_PER_TICK * sum(pids.flatMap((pid) => statOf(pid).slice(from, from + 2)));
  return { own: ms(11), children: ms(13) };
}
