import * as fc from "fast-check";
import { expect, test } from "vitest";
import { iso } from "../../src/domain/records.ts";
import { spentInAll } from "../../src/domain/summary.ts";
import { ended, opened, run, T0 } from "./records.ts";

const [MINUTE, DAY] = [60_000, 86_400_000];
const usage = (costUsd) => ({ costUsd, inputTokens: null, outputTokens: null });

test("spend from any moment on is what a plain sum of the reports gives", async () => {
  const { store, history } = opened();
  const time = fc.nat(3 * 24 * 60).map((minutes) => T0 + minutes * MINUTE);
  const [workflowId, itemKey] = [fc.constantFrom("a", "b"), fc.constantFrom("s:1", "s:2")];
  const reports = await fc.sample(fc.record({ at: time, workflowId, itemKey, costUsd: fc.nat(9) }), { numRuns: 1000 });
  store.commit(reports.map((it) => ({ kind: "spend", spend: { ...usage(0), ...it, runId: "r", at: iso(it.at) } })));

  const query = fc.record({ from: time, workflowId, itemKey }, { requiredKeys: ["from"] });
  await fc.assert(
    fc.property(query, async ({ from, ...only }) => {
      const to = T0 + 2 * DAY + 15 * MINUTE;
      const wanted = reports.filter(
        (it) => it.at >= from && it.at < to && Object.entries(only).every(([key, value]) => it[key] === value),
      );
      const sum = wanted.length > 0 ? wanted.reduce((all, { costUsd }) => all + costUsd, 0) : null;
      expect(spentInAll(await history.spend({ from, to, ...only })).costUsd).toBe(sum);
    }),
  );
});

test("a run without a cost is unknown once, and only if a worker ran", async () => {
  const { store, history } = opened();
  const worked = { startedAt: iso(T0), sourceItemKey: "s:1", usage: usage(null) };
  store.commit([run("silent", worked), ended("silent", worked), ended("silent", worked), run("busy", worked)]);
  store.commit([ended("free", { ...worked, usage: usage(0) }), ended("unstarted", { ...worked, startedAt: null })]);
  for (const only of [{}, { itemKey: "s:1" }]) {
    const spent = spentInAll(await history.spend({ from: T0, to: T0 + DAY, ...only }));
    expect(spent).toMatchObject({ costUsd: null, unknownRuns: 1 });
  }
});

test("a pull request is news from when it was opened, and a failed hook until it is repaired", async () => {
  const { store, history } = opened();
  const at = (minutes) => ({ updatedAt: iso(T0 + minutes * MINUTE) });
  const count = async (kind, minutes) => (await history.notableRuns(kind, T0 + minutes * MINUTE, 10)).total;
  store.commit([ended("r", { lifecycleStatus: "failed", ...at(0) })]);
  expect([await count("failed", 0), await count("opened", 0)]).toEqual([1, 0]);
  const delivered = { lifecycleStatus: "succeeded", pullRequest: { status: "opened" } };
  store.commit([ended("r", { ...delivered, ...at(10) }), ended("r", { ...delivered, ...at(20) })]);
  expect([await count("failed", 0), await count("opened", 10), await count("opened", 11)]).toEqual([0, 1, 0]);
});
