import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Queue } from "../../src/actors/planning/queue.ts";

const byRank = (a, b) => a.rank - b.rank;

test("candidates come in order, however they arrive, leave and change rank", async () => {
  const step = fc.record({
    arriving: fc.array(fc.nat(50), { maxLength: 30, size: "max" }),
    leaving: fc.array(fc.nat()),
    flips: fc.boolean(),
  });
  await fc.assert(
    fc.property(fc.array(step), (steps) => {
      const [queue, all] = [new Queue(byRank), []];
      for (const { arriving, leaving, flips } of steps) {
        for (const rank of arriving) queue.add(all[all.push({ rank, queued: true }) - 1]);
        for (const at of all.length > 0 ? leaving : []) all[at % all.length].queued = false;
        if (flips) {
          for (const entry of all) entry.rank = 50 - entry.rank;
          queue.reorder();
        }
        const expected = all.filter(({ queued }) => queued).sort(byRank);
        expect([...queue.walk()].map(({ rank }) => rank)).toEqual(expected.map(({ rank }) => rank));
        expect(queue.isEmpty).toBe(expected.length === 0);
      }
    }),
  );
});

test("one more candidate does not have the whole backlog compared again", () => {
  let comparisons = 0;
  const queue = new Queue((a, b) => (comparisons++, byRank(a, b)));
  for (let rank = 0; rank < 10_000; rank++) queue.add({ rank, queued: true });
  queue.walk().next();
  comparisons = 0;
  queue.add({ rank: -1, queued: true });
  expect(queue.walk().next().value.rank).toBe(-1);
  expect(comparisons).toBeLessThan(20);
});
