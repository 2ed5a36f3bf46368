import { describe, expect, onTestFinished, test } from "vitest";
import { snapshotMigrations } from "../../src/machines/migrations.ts";
import { HOUR, MINUTE, SECOND, started } from "../simulation/scenarios/scenario.ts";
import { comment, onLabel, onSchedule, relabel, shell } from "../simulation/world/config.ts";

const CODER = { ...onLabel("ready"), on_success: [comment("done")], on_error: [comment("broke")] };

async function downWithAWorker() {
  const world = started({ coder: { ...CODER, max_concurrent: 2 } });
  world.jobs.coder = { durationMs: 10 * MINUTE };
  const bystander = await world.startWorker("coder", world.tracker.add());
  const run = await world.startWorker("coder", world.tracker.add("ready"));
  await world.pass(SECOND);
  world.crash();
  return { world, bystander, ...run };
}

test("an older snapshot goes through each later migration in order, and is stored with the new version", async () => {
  const { world, id } = await downWithAWorker();
  const actorId = `run:${id}`;
  const { version, snapshot } = world.database.actors.get(actorId);
  world.database.damage(actorId, { snapshot: JSON.stringify({ ...JSON.parse(snapshot), value: "oldest" }) });
  const rename = (from, to) => (raw) => (raw.value === from ? { ...raw, value: to } : raw);
  snapshotMigrations.run.push(rename("oldest", "older"), rename("older", "running"));
  onTestFinished(() => void snapshotMigrations.run.splice(-2));

  await world.restart();
  await world.pass(HOUR / 4);
  expect(world.run(id).status).toBe("completed");
  expect(world.database.actors.get(actorId).version).toBe(version + 2);
  expect(world.notified()).toEqual([]);
});

describe.each([
  ["run", "is from a newer version", () => ({ version: 99 }), "newer adispatchd"],
  ["run", "is cut short", () => ({ snapshot: '{"status":' }), "cannot be read"],
  ["run", "is empty", () => ({ snapshot: "null" }), "no state"],
  [
    "run",
    "names no state of its chart",
    (raw) => ({ snapshot: JSON.stringify({ ...raw, value: "dozing" }) }),
    "dozing",
  ],
  ["worker", "lacks an effect", (raw) => ({ snapshot: JSON.stringify({ ...raw, children: {} }) }), "is missing"],
])("a %s snapshot that %s", (machine, _, damage, cause) => {
  async function pending() {
    const found = await downWithAWorker();
    const { database } = found.world;
    const actorId = `${machine}:${found.id}`;
    database.damage(actorId, damage(JSON.parse(database.actors.get(actorId).snapshot)));
    await found.world.restart();
    await found.world.pass(MINUTE);
    return { ...found, actorId };
  }

  test("makes the run wait for a person, with its lock, and harms no other", async () => {
    const { world, id, bystander, actorId } = await pending();
    await world.restart();
    await world.pass(HOUR / 4);
    expect(world.run(id)).toMatchObject({ status: "recovery_pending", error: expect.stringContaining(cause) });
    expect(world.notified()).toEqual(["recovery_failed"]);
    expect(await world.database.history.document(id, "unreadable")).toHaveProperty([actorId]);
    expect(world.run(bystander.id).status).toBe("completed");
    expect(world.processes.all).toHaveLength(2);
  });

  test("lets a retry adopt the worker", async () => {
    const { world, id, process } = await pending();
    await world.answer(world.daemon.retryRecovery(id, false));
    await world.pass(HOUR / 4);
    expect(world.run(id)).toMatchObject({ status: "completed", completionHook: "on_success", error: null });
    expect([process.signals, world.processes.all.length]).toEqual([[], 2]);
  });

  test("lets a retry with assumeGone end the run, uncounted, and kill what is left", async () => {
    const { world, id, process } = await pending();
    await world.answer(world.daemon.retryRecovery(id, true));
    await world.pass(SECOND);
    expect(world.run(id)).toMatchObject({ status: "crashed", countedTechnicalFailure: false });
    expect(world.tracker.comments.map(({ text }) => text)).toEqual(["broke"]);
    expect(process).toMatchObject({ signals: ["SIGKILL"], released: true });
  });
});

test.each(["run:%", "hook-chain:%:on_start"])(
  "a run that is written off after losing %s ends its start hook before its closing hook begins",
  async (pattern) => {
    const on_start = [shell("prepare", { timeout: "1h" }), relabel("ready", "coding")];
    const world = started({ coder: { ...CODER, on_start } });
    world.jobs.prepare = { durationMs: HOUR, ignores: ["SIGTERM"] };
    world.tracker.add("ready");
    await world.pass(5 * SECOND);
    const [{ id }] = world.runs();
    world.crash();
    world.database.damage(pattern.replace("%", id), { snapshot: "" });
    await world.restart();
    await world.answer(world.daemon.retryRecovery(id, true));
    await world.until(() => world.tracker.comments.length);
    expect(world.processes.living).toEqual([]);
    expect([...world.database.actions.values()].map(({ status }) => status)).toEqual(["skipped", "skipped", "running"]);
  },
);

test("an item whose record is lost during its run is tried again when that run crashes", async () => {
  const { world, id, process } = await downWithAWorker();
  world.database.damage(`retry-block:coder:${world.run(id).sourceItemKey}`, { snapshot: "" });
  world.processes.end(process, { kind: "exited", code: 1 });
  await world.restart();
  await world.pass(2 * MINUTE);
  expect(world.runs().at(-1)).toMatchObject({ triggerType: "source", status: "running" });
});

test("a worker whose snapshot is lost while it is written off is still killed and released", async () => {
  const { world, id, process } = await downWithAWorker();
  world.database.damage(`run:${id}`, { snapshot: "" });
  await world.restart();
  world.crashesAt = (moment) => moment.startsWith("before SIGKILL");
  await world.answer(world.daemon.retryRecovery(id, true));
  await world.until(() => !world.isUp);
  world.crashesAt = () => false;
  world.database.damage(`worker:${id}`, { snapshot: "" });
  await world.restart();
  await world.pass(10 * SECOND);
  expect(process).toMatchObject({ signals: ["SIGKILL"], released: true });
  expect(world.run(id).status).toBe("crashed");
});

test("a workflow that loses its place in the schedule repeats no slot, even on a clock that was set back", async () => {
  const world = started({ tick: onSchedule("* * * * *") });
  await world.pass(2 * MINUTE);
  world.crash();
  world.database.damage("workflow:tick", { snapshot: "" });
  world.timeline.jump(-2 * MINUTE);
  await world.restart();
  await world.pass(3 * MINUTE);
  expect(world.slots("tick")).toEqual(["12:01 started", "12:02 started", "12:03 started"]);
});
