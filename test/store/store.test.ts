import Database from "libsql";
import { expect, test } from "vitest";
import { openStore } from "../../src/adapters/store/store.ts";
import { UnwritableRow } from "../../src/domain/ports/store.ts";
import { iso } from "../../src/domain/records.ts";
import {
  action,
  actor,
  block,
  decision,
  ended,
  event,
  firing,
  notification,
  opened,
  run,
  T0,
  transition,
} from "./records.ts";

function failureOf(work) {
  try {
    work();
  } catch (error) {
    return error;
  }
}

test("what is committed is there after a restart", () => {
  const { store, dir } = opened();
  const standing = { workflowId: "w", itemKey: "s:1", backoffUntil: 5, handled: null };
  store.commit([
    actor("b"),
    actor("a"),
    actor("asleep", { awake: false }),
    actor("gone"),
    run("r1"),
    ended("r2"),
    action(2, "r1"),
    action(1, "r1"),
    block(1, ["r2"], { generation: 3 }),
    notification(1, "pending"),
    notification(2, "failed"),
    { kind: "document", runId: "r1", name: "item", content: { id: "1" } },
    { kind: "definition", hash: "h", definition: { maxLogBytes: 1 } },
    { kind: "standing", standing },
  ]);
  store.commit([actor("b", { snapshot: "not json" }), { kind: "actor_removed", actorId: "gone" }]);
  store.close();

  const again = opened(dir).store;
  expect(again.awakeActors()).toEqual([actor("b", { snapshot: "not json" }).actor, actor("a").actor]);
  expect(again.actor("asleep")).toEqual(actor("asleep", { awake: false }).actor);
  expect([again.actor("gone"), again.run("r3"), again.document("r1", "result")]).toEqual([null, null, null]);
  expect(again.activeRuns()).toEqual([run("r1").run]);
  expect(again.actionsOfRun("r1")).toEqual([again.action(1), action(2, "r1").action]);
  expect(again.document("r1", "item")).toEqual({ id: "1" });
  expect(again.definition("h")).toEqual({ maxLogBytes: 1 });
  expect(again.activeBlocks()).toEqual([again.block(1)]);
  expect([again.lastBlockGeneration("w", null), again.lastBlockGeneration("w", "s:1")]).toEqual([3, 0]);
  expect(again.pendingNotifications()).toEqual([notification(1, "pending").notification]);
  expect(again.standings()).toEqual([standing]);
  again.commit([{ kind: "standing", standing: { ...standing, backoffUntil: null } }]);
  expect(again.standings()).toEqual([]);
});

test.each([
  ["a held lock", run("r2", { lockKey: "item:s:1" })],
  ["a used cron slot", ended("r2", { scheduledFor: iso(T0) })],
  ["a value that is no JSON", event("r1", { size: 1n })],
  ["a missing key", run("r2", { workflowId: undefined })],
  ["a key that is an object", actor({})],
  ["a time that is none", run("r2", { createdAt: "soon" })],
])("a row with %s is named, and nothing of its commit is written", (_, row) => {
  const store = openStore(":memory:");
  store.commit([run("r1", { lockKey: "item:s:1", scheduledFor: iso(T0) })]);
  const error = failureOf(() => store.commit([actor("a"), event("r1"), row]));
  expect(error).toBeInstanceOf(UnwritableRow);
  expect(error.row).toBe(row);
  expect(store.actor("a")).toBeNull();
  expect(store.commit([run("r3"), event("r1")]).events).toMatchObject([{ id: 1, sequence: 1 }]);
});

test("a lock passes to the next run within one commit, and is per workflow", () => {
  const store = openStore(":memory:");
  const lockKey = "item:s:1";
  store.commit([run("r1", { lockKey }), run("other", { lockKey, workflowId: "v" })]);
  store.commit([ended("r1", { lockKey }), run("r2", { lockKey })]);
  expect(store.activeRuns().map(({ id }) => id)).toEqual(["other", "r2"]);
});

test("any text comes back as it went in, and odd keys stay distinct", async () => {
  const { store, history } = opened();
  const texts = ["a", "a\0b", "a\0c", "a\ud800", "a\ud801", "a😀", "42", "42.0", "'; --", "__proto__"];
  const runs = texts.map((text) =>
    run(text, { sourceItemKey: text, itemTitle: text, workflowId: text, startedAt: iso(T0) }),
  );
  store.commit([...runs, ...texts.map((text) => actor(text, { snapshot: JSON.stringify(text) }))]);
  for (const { run: record } of runs) {
    expect(store.run(record.id)).toEqual(record);
    expect(JSON.parse(store.actor(record.id).snapshot)).toBe(record.id);
    expect((await history.runs({ workflowIds: [record.id], limit: 9, offset: 0 })).runs).toEqual([record]);
    expect((await history.lastRuns([record.id])).get(record.id)).toEqual(record);
  }
});

test("bytes that are no text in one snapshot do not bring the process down", () => {
  const { store, path } = opened();
  store.commit([actor("a"), actor("b")]);
  new Database(path).exec("update actors set snapshot = cast(x'ff00fe' as text) where id = 'a'");
  expect(store.awakeActors().map(({ snapshot }) => snapshot)).toEqual(["\ufffd\0\ufffd", "{}"]);
});

test("no id is given out twice, even after its row is deleted and the daemon restarted", async () => {
  const { store, dir } = opened();
  const first = action(store.nextId("action"), "r1", { attemptsDetail: [{ id: 7 }] });
  const { events } = store.commit([ended("r1"), first, event("r1"), event("r2"), event("r1"), event("r1")]);
  expect(events.map(({ id, sequence }) => [id, sequence])).toEqual([
    [1, 1],
    [2, 1],
    [3, 2],
    [4, 3],
  ]);
  store.nextId("block");
  expect(() => store.commit([actor(null)])).toThrow(UnwritableRow);
  store.commit([transition("run:r1", "r1")]);
  store.deleteRuns(["r1"]);
  store.close();

  const again = opened(dir);
  expect(["action", "attempt", "block", "notification"].map(again.store.nextId)).toEqual([2, 8, 2, 1]);
  expect(await again.history.lastEventId()).toBe(4);
  expect(again.store.commit([event("r2"), transition("a")])).toMatchObject({
    events: [{ id: 5, sequence: 2 }],
    transitions: [{ id: 2 }],
  });
});

test("a database locked by someone else fails the commit, and works again once it is free", () => {
  const { store, path } = opened();
  store.commit([run("r0")]);
  store.run("r0");
  const rival = new Database(path);
  rival.exec("begin immediate; insert into counters values ('rival', 1)");
  const error = failureOf(() => store.commit([run("r1")]));
  expect(error.message).toMatch(/locked/);
  expect(error).not.toBeInstanceOf(UnwritableRow);
  expect(store.run("r0")).not.toBeNull();
  rival.exec("commit");
  store.commit([run("r1")]);
  expect(store.run("r1")).not.toBeNull();
});

test("a closed store throws instead of aborting the process", () => {
  const { store } = opened();
  store.close();
  expect(() => store.commit([run("r1")])).toThrow(/closed/);
  expect(() => store.run("r1")).toThrow(/closed/);
});

test("retention goes by kind, and spares what someone still needs", () => {
  const store = openStore(":memory:");
  const crashed = { status: "crashed", businessResult: null };
  store.commit([
    run("active"),
    ended("ok"),
    ended("young", { finishedAt: iso(T0 + 10) }),
    ended("failure", { businessResult: "failure" }),
    ended("halted"),
    action(1, "halted", { status: "failed", halted: true }),
    ended("retrying"),
    action(2, "retrying", { status: "running" }),
    ended("between"),
    actor("chain", { runId: "between" }),
    ended("held", crashed),
    block(1, ["held"]),
    ended("counted", crashed),
    block(2, ["counted", "raiser"], { active: false }),
    ended("raiser", crashed),
  ]);
  const due = (cutoffs, limit = 99) => store.expiredRuns(cutoffs, limit).map(({ run, kind }) => `${run.id} ${kind}`);
  const all = { successful: T0 + 10, failed: T0 + 10, blocked: T0 + 10 };
  expect(due(all)).toEqual(["ok successful", "failure failed", "counted blocked", "raiser blocked"]);
  expect(due({ ...all, blocked: null, successful: null })).toEqual(["failure failed"]);
  expect(due(all, 1)).toEqual(["ok successful"]);
});

test("deleting a run leaves nothing of it, and all of the others", () => {
  const { store, path } = opened();
  for (const [index, id] of ["doomed", "kept"].entries()) {
    store.commit([
      ended(id),
      actor(id, { runId: id }),
      action(index + 1, id),
      event(id),
      transition(id, id),
      { kind: "document", runId: id, name: "item", content: {} },
    ]);
  }
  store.deleteRuns(["doomed"]);
  const db = new Database(path);
  for (const table of ["runs", "actors", "actions", "events", "transitions", "documents"]) {
    expect(
      db
        .prepare(`select * from ${table}`)
        .all()
        .map((row) => row.run_id ?? row.id),
    ).toEqual(["kept"]);
  }
});

test("trimming removes old rows in steps, and keeps what is in use", async () => {
  const { store, history } = opened();
  const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));
  store.commit([
    ...many(600, (n) => transition("system", null, T0 + n)),
    transition("run:r1", "r1"),
    run("r1"),
    ...many(600, (n) => actor(`old${n}`, { awake: false, expiresAt: T0 })),
    actor("later", { awake: false, expiresAt: T0 + 9999 }),
    ...many(2000, (n) => firing("busy", T0 + 1000 + n)),
    firing("nightly", T0),
    firing("nightly", T0 + 900),
    ...many(50, (n) => firing(`w${n}`, T0)),
    { kind: "definition", hash: "h", definition: {} },
    { kind: "definition", hash: "unused", definition: {} },
    notification(1, "pending"),
    notification(2, "delivered"),
    notification(3, "failed"),
    decision("filtered"),
    block(1, ["r0"], { active: false, generation: 4 }),
    block(2, ["r1"], { workflowId: "v" }),
  ]);
  let steps = 1;
  while (store.trim(T0 + 1, T0 + 590)) steps++;
  expect(steps).toBeGreaterThan(3);
  expect(await history.transitions({ actorId: "system" }, 999)).toHaveLength(10);
  expect(await history.transitions({ runId: "r1" }, 999)).toHaveLength(1);
  expect([store.actor("old599"), store.definition("unused"), store.block(1)]).toEqual([null, null, null]);
  expect([store.actor("later"), store.definition("h"), store.block(2)]).not.toContain(null);
  expect(store.lastBlockGeneration("w", null)).toBe(4);
  const firings = await Promise.all(["busy", "nightly", "w9"].map((id) => history.firings(id, 9999)));
  expect(firings.map((list) => list.length)).toEqual([1000, 1, 0]);
  expect((await history.counts()).notifications).toEqual({ pending: 1, delivered: 0, failed: 0 });
  expect(await history.decisions("s:1", 9)).toEqual([]);
});

test("logs are capped even when they are kept for ever", async () => {
  const { store, history } = opened();
  store.commit(Array.from({ length: 10_300 }, (_, index) => notification(index + 1, "delivered")));
  while (store.trim(T0, null));
  expect((await history.counts()).notifications.delivered).toBe(10_000);
  expect([store.notification(300), store.notification(301)?.id]).toEqual([null, 301]);
});

test("the transitions of no run stay capped between sweeps, and a run keeps all of its own", async () => {
  const { store, history } = opened();
  store.commit([transition("run:r1", "r1")]);
  for (let part = 0; part < 21; part++) store.commit(Array.from({ length: 1000 }, () => transition("system")));
  const [kept] = await history.transitions({ actorId: "system" }, 30_000);
  expect(kept.id).toBe(1002);
  expect(await history.transitions({ runId: "r1" }, 9)).toHaveLength(1);
});
