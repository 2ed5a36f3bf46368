import { expect, test } from "vitest";
import { BY_HAND, comment, onLabel, relabel, shell } from "../world/config.ts";
import { HOUR, MINUTE, type Scenario, SECOND, started } from "./scenario.ts";

const CODER = {
  ...onLabel("ready"),
  on_start: [relabel("ready", "coding")],
  on_success: [comment("done"), relabel("coding", "review")],
};

const closingActions = (world: Scenario) =>
  [...world.database.actions.values()].filter(({ hook }) => hook === "on_success");

async function atWork(workflows: object = {}) {
  const world = started({ coder: CODER, ...workflows });
  const item = world.tracker.add("ready");
  await world.until(() => world.processes.living.length);
  return { world, item };
}

test("a one-hour outage during the closing hook strands nothing, and is told of once", async () => {
  const { world, item } = await atWork();
  world.tracker.down = true;
  await world.pass(HOUR / 2);
  expect(world.runs()).toMatchObject([{ status: "completed", lifecycleStatus: "failed" }]);
  await world.restart();
  await world.pass(HOUR / 2);
  world.tracker.down = false;
  await world.pass(3 * MINUTE);
  expect(world.tracker.labels(item)).toEqual(["review"]);
  expect(world.tracker.comments).toHaveLength(1);
  expect(world.runs()).toMatchObject([{ lifecycleStatus: "succeeded", countedTechnicalFailure: false }]);
  expect(world.notified()).toEqual(["lifecycle_action_failed"]);
});

test.each([
  ["is halted", 5 * MINUTE],
  ["still has attempts left", 10 * SECOND],
])("a late hook never undoes the work of a run that took the item while the hook %s", async (_, waitMs) => {
  const { world, item } = await atWork({ fixer: { ...onLabel("never"), on_success: [relabel("coding", "fixed")] } });
  world.jobs.fixer = { durationMs: 20 * MINUTE };
  world.tracker.down = true;
  await world.pass(waitMs);
  world.tracker.down = false;
  await world.startWorker("fixer", item);
  world.tracker.down = true;
  await world.pass(10 * MINUTE);
  world.tracker.down = false;
  await world.restart();
  await world.pass(HOUR);
  expect(world.tracker.labels(item)).toEqual(["fixed"]);
  expect(closingActions(world)[0]).toMatchObject({ status: "failed", halted: true });
});

test("waiting out a rate limit uses no attempts", async () => {
  const { world, item } = await atWork();
  for (let window = 0; window < 5; window++) {
    world.tracker.limitedUntil = world.timeline.elapsed + 10 * MINUTE;
    await world.pass(9 * MINUTE);
  }
  await world.pass(2 * MINUTE);
  expect(world.tracker.labels(item)).toEqual(["review"]);
  expect(closingActions(world).map(({ attempts }) => attempts)).toEqual([1, 1]);
  expect(world.notified()).toEqual([]);
});

test.each([
  ["ahead", HOUR],
  ["back", -HOUR],
])("a comment that is on its way at a crash is posted once, though the clock then jumps %s", async (_, jumpMs) => {
  const { world, item } = await atWork();
  let marker: string;
  world.once("commenting", (sent) => (marker = sent));
  world.crashesAt = (moment) => moment.startsWith("before postComment");
  await world.until(() => !world.isUp);
  world.crashesAt = () => false;
  world.timeline.after(3 * SECOND, () => world.tracker.comments.push({ id: "1", itemId: item, text: "done", marker }));
  world.start();
  world.timeline.jump(jumpMs);
  await world.pass(10 * SECOND);
  expect(world.tracker.comments).toHaveLength(1);
  expect(world.tracker.labels(item)).toEqual(["review"]);
});

test("an outage before a start is not held against the item", async () => {
  const world = started({ coder: { ...CODER, retry: { max_technical_failures: 1 } } });
  world.tracker.add("ready");
  world.once("reserving", () => (world.tracker.down = true));
  await world.pass(10 * MINUTE);
  world.tracker.down = false;
  await world.pass(5 * MINUTE);
  expect(world.runs().map(({ status }) => status)).toEqual(["start_error", "completed"]);
});

test("a failing store stops starts, says so, harms no worker, and heals by itself", async () => {
  const world = started({ coder: { ...CODER, max_concurrent: 2 }, job: BY_HAND });
  world.jobs.coder = { durationMs: 2 * MINUTE };
  const first = world.tracker.add("ready");
  await world.pass(SECOND);
  world.database.full = true;
  const second = world.tracker.add("ready");
  await expect(world.answer(world.daemon.start("job", {}))).rejects.toMatchObject({ code: "storage_unavailable" });
  await world.pass(5 * MINUTE);
  expect(world.daemon.readiness()).toMatchObject({ ready: false, checks: { database: false } });
  expect((await world.daemon.status()).storage).toEqual({ writable: false, error: "database or disk is full" });
  expect(world.processes.all).toMatchObject([{ signals: [], exit: { code: 0 } }]);
  expect(world.tracker.labels(first)).toEqual(["coding"]);

  world.database.full = false;
  await world.pass(3 * MINUTE);
  expect(world.daemon.readiness().ready).toBe(true);
  expect([first, second].map((item) => world.tracker.labels(item))).toEqual([["review"], ["review"]]);
  expect(world.runs("job")).toEqual([]);
});

test("a timeout stops its worker though the store fails", async () => {
  const world = started({ job: { ...BY_HAND, execute: shell("job", { timeout: { max_duration: "1m" } }) } });
  world.jobs.job = { durationMs: HOUR, ignores: ["SIGTERM"] };
  const { process } = await world.startWorker("job");
  world.database.full = true;
  await world.pass(5 * MINUTE);
  expect(process.exit).toMatchObject({ signal: "SIGKILL" });
});

test("a notification is tried six times, 5 s, 30 s, 2 min, 10 min and 30 min apart, across a restart", async () => {
  const channels = [{ type: "webhook", url: "https://chat.example/hook" }];
  const world = started({ job: { ...BY_HAND, retry: { max_technical_failures: 1 } } }, { notifications: { channels } });
  world.jobs.job = { durationMs: SECOND, exitCode: 1 };
  world.services.receive = () => ({ delivered: false, error: "502", retryable: true });
  await world.startWorker("job");
  await world.pass(5 * MINUTE);
  await world.restart();
  await world.pass(3 * HOUR);
  const times = world.services.deliveries.map(({ at }) => at);
  expect(times.slice(1).map((at, index) => Math.round((at - times[index]) / SECOND))).toEqual([5, 30, 120, 600, 1800]);
  expect(world.database.notifications.get(1).deliveryState).toBe("failed");

  world.services.receive = () => ({ delivered: true });
  await world.answer(world.daemon.retryNotification(1));
  await world.pass(SECOND);
  expect(world.database.notifications.get(1).deliveryState).toBe("delivered");
});

test("a token file has ten minutes left all through a 90-minute run, across a restart and an outage", async () => {
  const secrets = { GH_TOKEN: { identity: "bot", delivery: "file" } };
  const world = started({ job: { ...BY_HAND, execute: shell("job", { secrets }) } });
  world.jobs.job = { durationMs: 90 * MINUTE };
  const { process } = await world.startWorker("job");
  for (let minute = 0; minute < 90; minute++) {
    expect(process.secrets.at(-1).expiresAt - world.timeline.wall).toBeGreaterThan(10 * MINUTE);
    world.tracker.down = minute >= 44 && minute < 47;
    await (minute === 30 || minute === 60 ? world.restart(MINUTE) : world.pass(MINUTE));
  }
  await world.pass(MINUTE);
  expect(process.secrets).toHaveLength(2);
  expect(world.services.tokens.get(process.secrets[1].value).revoked).toBe(true);
});

test.each([
  [10 * MINUTE, "cancelled", []],
  [2 * HOUR, "recovery_pending", ["recovery_failed"]],
])("a cancel of a job that is out of reach for %i ms leaves its run %s", async (outageMs, status, notified) => {
  const world = started({ long: BY_HAND });
  world.jobs.long = { durationMs: 5 * HOUR };
  const { id } = await world.startWorker("long");
  world.processes.outOfReachUntil = world.timeline.wall + outageMs;
  await world.answer(world.daemon.cancel(id, null));
  await world.pass(5 * MINUTE);
  await world.restart();
  await world.until(() => world.run(id).status === status, 2 * HOUR);
  expect(world.notified()).toEqual(notified);
});
