import { setTimeout as sleep } from "node:timers/promises";

const PATIENCE_MS = 180_000;

/** `Date.now()` has whole milliseconds, so the fine clock is set at the moment when it ticks. */
function wallClockOffset(): number {
  const before = Date.now();
  while (Date.now() === before);
  return Date.now() - performance.now();
}
const offset = wallClockOffset();

/** Milliseconds on the clock that the workers stamp with. */
export const now = () => performance.now() + offset;

/** At a steady pace, so that the wait adds as little to a long measurement as to a short one. */
export async function poll<T>(probe: () => T | Promise<T>, what: string, everyMs = 1): Promise<T> {
  for (const deadline = now() + PATIENCE_MS; now() < deadline; await sleep(everyMs)) {
    const value = await probe();
    if (value) return value;
  }
  throw new Error(`Gave up waiting for ${what}.`);
}

export async function timed(action: () => unknown): Promise<number> {
  const startedAt = now();
  await action();
  return now() - startedAt;
}

export function percentile(values: number[], percent: number): number {
  return values.toSorted((a, b) => a - b)[Math.max(0, Math.ceil((values.length * percent) / 100) - 1)];
}

export const median = (values: number[]) => percentile(values, 50);

/** One after another. */
export async function repeat<T>(count: number, action: (index: number) => Promise<T>): Promise<T[]> {
  const results = [];
  for (let index = 0; index < count; index++) results.push(await action(index));
  return results;
}

/** Each client sends its next request when its last is answered. */
export async function byClients(clients: number, count: number, action: () => Promise<unknown>) {
  let left = count;
  const client = async () => {
    while (left-- > 0) await action();
  };
  await Promise.all(Array.from({ length: clients }, client));
}

type Figures = Record<string, number>;

/** The sides take turns, so that a busy spell hits them alike. Gives the median of each figure of each side. */
export async function alternate<Side extends string>(rounds: number, sides: Record<Side, () => Promise<Figures>>) {
  const seen: Record<string, Figures[]> = {};
  for (let round = 0; round < rounds; round++) {
    for (const [side, measure] of Object.entries<() => Promise<Figures>>(sides)) {
      const figures = await measure();
      (seen[side] ??= []).push(figures);
      const shown = Object.entries(figures).map(([name, value]) => `${name} ${value.toFixed(2)}`);
      console.error(`  ${side}: ${shown.join(", ")}`);
    }
  }
  const mediansOf = (all: Figures[]) =>
    Object.fromEntries(Object.keys(all[0]).map((name) => [name, median(all.map((figures) => figures[name]))]));
  return Object.fromEntries(Object.entries(seen).map(([side, all]) => [side, mediansOf(all)])) as Record<Side, Figures>;
}
