import { expect, test } from "vitest";
import { comment, onLabel, relabel } from "../world/config.ts";
import { DAY, HOUR, MINUTE, type Scenario, SECOND, started } from "./scenario.ts";

const READY = onLabel("ready");

async function putBack(world: Scenario, item: string): Promise<void> {
  world.tracker.unlabel(item, "ready");
  world.tracker.label(item, "ready");
  await world.pass(MINUTE);
}

test("a workflow with no hooks runs an item once, also across a restart", async () => {
  const world = started({ coder: READY });
  const item = world.tracker.add("ready");
  await world.pass(10 * MINUTE);
  await world.restart();
  await world.pass(10 * MINUTE);
  expect(world.runs()).toHaveLength(1);
  expect(await world.decisionOn("coder", item)).toBe("already_handled");
});

test("a label taken off and put back while the daemon is down starts the item again; another edit does not", async () => {
  const world = started({ coder: READY });
  const item = world.tracker.add("ready");
  await world.pass(MINUTE);
  world.tracker.label(item, "urgent");
  await world.pass(MINUTE);
  expect(world.runs()).toHaveLength(1);
  world.crash();
  await putBack(world, item);
  await world.restart();
  await world.pass(5 * MINUTE);
  expect(world.runs()).toHaveLength(2);
});

test("repeat: always runs an item once in each polling interval, with no block", async () => {
  const world = started({ coder: { ...READY, repeat: "always" } });
  world.tracker.add("ready");
  await world.pass(6 * MINUTE);
  expect(world.runs()).toHaveLength(12);
  expect(world.notified()).toEqual([]);
});

test("the wait after a failure doubles up to ten minutes, and a restart does not shorten it", async () => {
  const world = started({ coder: { ...READY, retry: { max_technical_failures: 9 } } });
  world.jobs.coder = { durationMs: SECOND, exitCode: 1 };
  const item = world.tracker.add("ready");
  for (const [index, seconds] of [30, 60, 120, 240, 480, 600, 600].entries()) {
    await world.until(() => world.runs()[index]?.active === false);
    await world.restart();
    await world.pass(5 * SECOND);
    expect(await world.decisionOn("coder", item)).toBe("backoff");
    await world.until(() => world.runs()[index + 1]);
    const [failed, next] = world.runs().slice(index);
    expect((Date.parse(next.createdAt) - Date.parse(failed.finalizingAt)) / SECOND).toBeCloseTo(seconds, 0);
  }
});

test("three crashes make one block, across restarts, and clearing it runs its hook and the item", async () => {
  const hooks = { on_retry_block: [comment("blocked")], on_retry_unblock: [comment("unblocked")] };
  const world = started({ coder: { ...READY, ...hooks } });
  world.jobs.coder = { durationMs: SECOND, exitCode: 1 };
  world.tracker.add("ready");
  for (let restarts = 0; restarts < 10; restarts++) {
    await world.pass(40 * SECOND);
    await world.restart();
  }
  expect([...world.database.blocks.values()]).toMatchObject([
    { affectedRunIds: world.runs().map(({ id }) => id), failureCount: 3 },
  ]);
  expect(world.notified()).toEqual(["retry_block_created"]);

  delete world.jobs.coder;
  await world.answer(world.daemon.clearBlock(1, "operator"));
  await world.pass(5 * SECOND);
  expect(world.tracker.comments.map(({ text }) => text)).toEqual(["blocked", "unblocked"]);
  expect(world.runs().at(-1)).toMatchObject({ triggerType: "source", status: "completed" });
});

test("max_runs_per_item counts successes across restarts, and a clear resets it", async () => {
  const world = started({ coder: { ...READY, retry: { max_runs_per_item: 2 } } });
  const item = world.tracker.add("ready");
  for (let round = 0; round < 4; round++) {
    await world.restart();
    await putBack(world, item);
  }
  expect(world.runs()).toHaveLength(2);
  expect(await world.decisionOn("coder", item)).toBe("blocked");
  await world.answer(world.daemon.clearBlock(1, "operator"));
  await world.pass(MINUTE);
  await putBack(world, item);
  expect(world.runs()).toHaveLength(4);
});

test("max_runs_per_item forgets a run after 24 hours", async () => {
  const world = started({ coder: { ...READY, retry: { max_runs_per_item: 1 } } });
  const item = world.tracker.add("ready");
  await world.pass(MINUTE);
  await world.restart(DAY);
  await putBack(world, item);
  expect(world.runs()).toHaveLength(2);
});

test("a coder and a reviewer that trade an item are stopped, with one notification", async () => {
  const world = started({
    coder: { ...READY, on_success: [relabel("ready", "review")], on_retry_block: [comment("going in circles")] },
    reviewer: { ...onLabel("review"), on_failure: [relabel("review", "ready")] },
  });
  world.jobs.reviewer = { durationMs: SECOND, result: "failure" };
  world.tracker.add("ready");
  await world.until(() => world.runs().length === 9);
  await world.restart();
  await world.pass(HOUR);
  expect([world.runs("coder").length, world.runs("reviewer").length]).toEqual([10, 10]);
  expect(world.notified()).toEqual(["retry_block_created"]);
  expect(world.tracker.comments).toHaveLength(1);
});
