import { expect, test } from "vitest";
import { simulate } from "./bundle.ts";
import { runSeed } from "./seeded/seed.ts";

const SEEDS = 300;
const PROCESSES = 2;

test(`nothing is lost, done twice or left stranded in ${SEEDS} seeds of faults`, { timeout: 600_000 }, async () => {
  const share = SEEDS / PROCESSES;
  const ranges = Array.from({ length: PROCESSES }, (_, index) => ({ from: 1 + index * share, seeds: share }));
  for (const { passed, output } of await simulate(ranges)) expect(passed, output).toBe(true);
});

test("a seed replays exactly", async () => {
  const [first, second] = [[], []];
  await runSeed(7, { onTrace: (line) => first.push(line) });
  await runSeed(8);
  await runSeed(7, { onTrace: (line) => second.push(line) });
  expect(first.length).toBeGreaterThan(100);
  expect(second).toEqual(first);
});
