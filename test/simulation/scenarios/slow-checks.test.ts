import { expect, test } from "vitest";
import { onLabel, shell } from "../world/config.ts";
import { HOUR, MINUTE, started } from "./scenario.ts";

function withSlowCondition(exitCode: number, maxConcurrent: number) {
  const slow = { ...onLabel("slow"), priority: 10, conditions: { workflow: [shell("ponder", { timeout: "3h" })] } };
  const world = started({ slow, quick: onLabel("quick") }, { scheduler: { max_concurrent: maxConcurrent } });
  // Everything takes as long as it may, so the condition answers after two hours: there and back.
  world.random.span = (mostMs) => mostMs;
  const asked: number[] = [];
  world.services.check = () => (asked.push(world.timeline.wall), { exitCode, mostMs: HOUR });
  world.tracker.add("slow");
  world.tracker.add("quick");
  return { world, asked, startedIds: () => world.runs().map((run) => run.workflowId) };
}

test("a slow condition holds up no other workflow, and is not asked again while it runs", async () => {
  const { world, asked, startedIds } = withSlowCondition(0, 2);
  await world.pass(MINUTE);
  expect(startedIds()).toEqual(["quick"]);
  await world.until(() => startedIds().includes("slow"), 3 * HOUR);
  expect(asked).toHaveLength(1);
});

test("the status calls a planning step finished only once its slow checks are", async () => {
  const { world, startedIds } = withSlowCondition(0, 2);
  const finishedAt = async () => (await world.answer(world.daemon.status())).scheduler.lastPlanningStep.finishedAt;
  await world.pass(MINUTE);
  expect(await finishedAt()).toBeNull();
  await world.until(() => startedIds().includes("slow"), 3 * HOUR);
  await world.pass(MINUTE);
  expect(await finishedAt()).toEqual(expect.any(String));
});

test("the last free slot is kept for a workflow of higher priority until its checks have answered", async () => {
  const { world, startedIds } = withSlowCondition(1, 1);
  await world.pass(MINUTE);
  expect(startedIds()).toEqual([]);
  await world.until(() => startedIds().length > 0, 3 * HOUR);
  expect(startedIds()).toEqual(["quick"]);
});
