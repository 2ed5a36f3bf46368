import { existsSync } from "node:fs";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { openHistory } from "../../src/adapters/store/history.ts";
import { databasePath } from "../../src/adapters/store/paths.ts";
import { iso } from "../../src/domain/records.ts";
import {
  action,
  block,
  decision,
  ended,
  event,
  firing,
  notification,
  opened,
  run,
  scratch,
  T0,
  transition,
} from "./records.ts";

test("every mix of filters gives the page and total that a plain scan gives", async () => {
  const { store, history } = opened();
  const time = fc
    .tuple(fc.constantFrom(1, 2 ** 16, 2 ** 22, 2 ** 28), fc.nat(20))
    .map(([step, n]) => iso(T0 + step * n));
  const workflow = fc.constantFrom("a", "b", "c");
  const trigger = fc.constantFrom("manual", "source");
  const status = fc.constantFrom("running", "finalizing", "completed", "crashed");
  const item = fc.constantFrom("s:1", "s:2");
  const result = fc.constantFrom("success", "failure");
  const born = fc.record({
    workflowId: workflow,
    triggerType: trigger,
    createdAt: time,
    sourceItemKey: fc.option(item),
  });
  const state = fc
    .record({ status, businessResult: fc.option(result) })
    .map((now) => ({ ...now, active: ["running", "finalizing"].includes(now.status) }));
  const lives = await fc.sample(fc.tuple(born, state, state), { numRuns: 500, seed: 1 });
  store.commit(lives.map(([fixed, first], n) => run(`r${n}`, { ...fixed, ...first })));
  const rows = lives.map(([fixed, , last], n) => run(`r${n}`, { ...fixed, ...last }));
  store.commit(rows);
  store.deleteRuns(rows.splice(100, 100).map((row) => row.run.id));
  const newestFirst = rows
    .map((row) => row.run)
    .reverse()
    .sort((a, b) => b.createdAt.localeCompare(a.createdAt));

  const queries = fc.record(
    {
      workflowIds: fc.array(workflow, { maxLength: 3 }),
      statuses: fc.array(status, { maxLength: 4 }),
      trigger,
      itemKey: item,
      result,
      active: fc.boolean(),
      before: fc.oneof(time, fc.constantFrom(iso(-5), iso(T0 * 2))),
      limit: fc.integer({ min: 1, max: 30 }),
      offset: fc.nat(20),
    },
    { requiredKeys: ["limit", "offset"] },
  );
  const sparse = fc.tuple(queries, fc.iterator(fc.boolean())).map(([query, keep]) => ({
    ...Object.fromEntries(Object.entries(query).filter(() => keep.next().value)),
    limit: query.limit,
    offset: query.offset,
  }));
  await fc.assert(
    fc.property(sparse, async (query) => {
      const matching = newestFirst.filter(
        (r) =>
          (query.workflowIds?.includes(r.workflowId) ?? true) &&
          (query.statuses?.includes(r.status) ?? true) &&
          (query.trigger ?? r.triggerType) === r.triggerType &&
          (query.itemKey ?? r.sourceItemKey) === r.sourceItemKey &&
          (query.result ?? r.businessResult) === r.businessResult &&
          (query.active ?? r.active) === r.active &&
          r.createdAt < (query.before ?? "9"),
      );
      const runs = matching.slice(query.offset, query.offset + query.limit);
      expect(await history.runs(query)).toEqual({ runs, total: matching.length });
    }),
    { numRuns: 400 },
  );
});

test("an item's last run is its newest that started a worker", async () => {
  const { store, history } = opened();
  const keys = Array.from({ length: 450 }, (_, n) => `s:${n}`);
  const of = (key, name, age, startedAt) =>
    ended(`${name}-${key}`, { sourceItemKey: key, createdAt: iso(T0 - age), startedAt });
  store.commit(
    keys.flatMap((key) => [of(key, "last", 1, iso(T0)), of(key, "old", 2, iso(T0)), of(key, "unstarted", 0, null)]),
  );
  const found = await history.lastRuns([...keys, "s:none"]);
  expect(new Map([...found].map(([key, { id }]) => [key, id]))).toEqual(
    new Map(keys.map((key) => [key, `last-${key}`])),
  );
});

test("events and transitions are read as the commit reported them", async () => {
  const { store, history } = opened();
  expect(await history.lastEventId()).toBe(0);
  const { events, transitions } = store.commit([
    event("a"),
    event("b"),
    event("a"),
    event("a"),
    transition("run", "a"),
    transition("worker", "a"),
    transition("system"),
    transition("run", "a"),
  ]);
  expect(await history.events("a", 1, 1)).toEqual([events[2]]);
  expect(await history.eventsAfter(1, null, 2)).toEqual([events[1], events[2]]);
  expect(await history.eventsAfter(1, "a", 9)).toEqual([events[2], events[3]]);
  expect(await history.transitions({ runId: "a" }, 2)).toEqual([transitions[1], transitions[3]]);
  expect(await history.transitions({ actorId: "system" }, 9)).toEqual([transitions[2]]);
});

test("what needs attention is listed and counted as it changes", async () => {
  const { store, history } = opened();
  const halted = Array.from({ length: 250 }, (_, n) => action(n + 1, "r", { status: "failed", halted: true }));
  store.commit([
    ended("r"),
    ...halted,
    block(1, ["r"]),
    block(2, ["r"], { workflowId: "v" }),
    notification(1, "pending"),
    notification(2, "pending"),
  ]);
  store.commit([
    action(1, "r"),
    block(1, ["r"], { active: false }),
    notification(1, "failed"),
    notification(2, "pending"),
  ]);
  expect(await history.counts()).toEqual({
    activeBlocks: 1,
    failedActions: 249,
    notifications: { pending: 1, delivered: 0, failed: 1 },
  });
  expect(await history.failedActions()).toEqual(halted.slice(1).map(({ action }) => ({ action, run: ended("r").run })));
  expect(await history.activeBlocks("w")).toEqual([]);
  expect(await history.activeBlocks(null)).toEqual([await history.block(2)]);
  expect(await history.notifications({ limit: 9, offset: 0 })).toMatchObject([{ id: 2 }, { id: 1 }]);
  expect(await history.notifications({ state: "failed", limit: 9, offset: 0 })).toMatchObject([{ id: 1 }]);
});

test("a repeated decision is stored once, and a slot has one firing", async () => {
  const { store, history } = opened();
  store.commit([
    decision("locked"),
    decision("locked", { workflowId: "v" }),
    decision("locked"),
    decision("started"),
    decision("locked"),
  ]);
  store.commit([firing("w", T0), firing("w", T0 + 1), firing("w", T0, "start_failed")]);
  expect((await history.decisions("s:1", 9)).map((row) => `${row.workflowId} ${row.decision}`)).toEqual([
    "w locked",
    "w started",
    "v locked",
    "w locked",
  ]);
  expect((await history.firings("w", 9)).map((row) => row.decision)).toEqual(["started", "start_failed"]);
});

test("reading never creates a database, and works once there is one", async () => {
  const dir = scratch();
  const history = openHistory(databasePath(dir));
  await expect(history.run("r")).rejects.toMatchObject({ code: "database_missing" });
  expect(existsSync(databasePath(dir))).toBe(false);
  opened(dir).store.commit([run("r")]);
  expect(await history.run("r")).toEqual(run("r").run);
  history.close();
});

test("a run is found by the start of its id, or of its last part", async () => {
  const { store, history } = opened();
  const ids = ["run-20260101T000000000Z-ab12cd34", "run-20260102T000000000Z-ab99cd34"];
  store.commit([ended(ids[0]), run(ids[1])]);
  const found = async (idPrefix, more = {}) =>
    (await history.runs({ idPrefix, limit: 9, offset: 0, ...more })).runs.map(({ id }) => id);
  expect(await found("ab")).toEqual([ids[1], ids[0]]);
  expect(await found("ab", { active: false })).toEqual([ids[0]]);
  expect(await found("ab99cd34")).toEqual([ids[1]]);
  expect(await found("run-20260101")).toEqual([ids[0]]);
  expect([await found("cd34"), await found("%")]).toEqual([[], []]);
});
