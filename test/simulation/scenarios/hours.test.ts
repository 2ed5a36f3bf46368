// Timers count elapsed time, so for some seconds after a suspend or a clock step they have not rung yet.
import { expect, test } from "vitest";
import { onLabel } from "../world/config.ts";
import { HOUR, MINUTE, SECOND, started } from "./scenario.ts";

async function afterJump(active_hours: object, jumpMs: number) {
  const world = started({ coder: onLabel("ready") }, { active_hours });
  await world.pass(MINUTE + SECOND);
  world.timeline.jump(jumpMs);
  const item = world.tracker.add("ready");
  world.tracker.cue(item);
  return { world, item };
}

test.each([
  ["wakes after", 3 * HOUR],
  ["is set back to before", -3 * HOUR],
])("a machine that %s the active hours starts nothing", async (_, jumpMs) => {
  const { world, item } = await afterJump({ from: "11:00", to: "13:00" }, jumpMs);
  await world.pass(MINUTE);
  expect([world.runs(), await world.decisionOn("coder", item)]).toEqual([[], "outside_hours"]);
});

test("a machine that wakes within the active hours is not held back", async () => {
  const { world } = await afterJump({ from: "14:00", to: "16:00" }, 3 * HOUR);
  await world.pass(SECOND);
  expect(world.runs()).toHaveLength(1);
});
