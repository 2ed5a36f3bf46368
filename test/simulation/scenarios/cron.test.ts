import { describe, expect, test } from "vitest";
import { BY_HAND, onLabel, onSchedule, shell } from "../world/config.ts";
import { DAY, HOUR, MINUTE, SECOND, started } from "./scenario.ts";

const EVERY_MINUTE = onSchedule("* * * * *");
const ONE_AT_A_TIME = { scheduler: { max_concurrent: 1 } };

describe("a slot's decision", () => {
  test("each slot starts one run, wherever the daemon dies", async () => {
    for (const moment of ["before commit", "after commit", "before launch", "after launch"]) {
      for (const nth of moment.endsWith("commit") ? [1, 2, 3] : [1]) {
        const world = started({ tick: EVERY_MINUTE });
        await world.pass(49 * SECOND);
        let seen = 0;
        world.crashesAt = (each) => each.startsWith(moment) && ++seen === nth;
        await world.until(() => !world.isUp);
        await world.restart();
        await world.pass(30 * SECOND);
        expect(world.slots("tick")).toEqual(["12:01 started"]);
        expect(world.runs().map(({ status }) => status)).toEqual(["completed"]);
        expect(world.processes.all).toHaveLength(1);
      }
    }
  });

  test("a run that lasts past the next slot makes it skipped_limit, and it is not made up", async () => {
    const world = started({ tick: EVERY_MINUTE });
    world.jobs.tick = { durationMs: 70 * SECOND };
    await world.pass(3 * MINUTE);
    expect(world.slots("tick")).toEqual(["12:01 started", "12:02 skipped_limit", "12:03 started"]);
  });

  test("a manual start leaves no firing, but counts towards the limit", async () => {
    const world = started({ tick: EVERY_MINUTE });
    world.jobs.tick = { durationMs: MINUTE };
    await world.startWorker("tick");
    await world.pass(MINUTE);
    expect(world.slots("tick")).toEqual(["12:01 skipped_limit"]);
  });

  test("conditions are asked for each slot", async () => {
    const world = started({ tick: { ...EVERY_MINUTE, conditions: { workflow: [shell("quiet")] } } });
    const answers = [1, 2, 0];
    world.services.check = () => ({ exitCode: answers.shift() });
    await world.pass(3 * MINUTE);
    expect(world.slots("tick")).toEqual([
      "12:01 skipped_condition",
      "12:02 skipped_condition_unknown",
      "12:03 started",
    ]);
  });

  test("a cached answer spares the condition", async () => {
    const world = started({ tick: { ...EVERY_MINUTE, conditions: { workflow: [shell("quiet", { cache: "90s" })] } } });
    const answers = [1, 0];
    world.services.check = () => ({ exitCode: answers.shift() });
    await world.pass(3 * MINUTE);
    expect(world.slots("tick")).toEqual(["12:01 skipped_condition", "12:02 skipped_condition", "12:03 started"]);
  });

  test("a block skips every slot until it is cleared", async () => {
    const world = started({ tick: { ...EVERY_MINUTE, retry: { max_technical_failures: 1 } } });
    world.jobs.tick = { durationMs: SECOND, exitCode: 1 };
    await world.pass(3 * MINUTE);
    await world.answer(world.daemon.clearBlock(1, "operator"));
    await world.pass(MINUTE);
    expect(world.slots("tick")).toEqual([
      "12:01 started",
      "12:02 skipped_blocked",
      "12:03 skipped_blocked",
      "12:04 started",
    ]);
  });

  test("a drain skips slots", async () => {
    const world = started({ tick: EVERY_MINUTE, job: BY_HAND });
    world.jobs.job = { durationMs: HOUR };
    await world.startWorker("job");
    await world.answer(world.daemon.drain());
    await world.pass(3 * MINUTE);
    expect(world.slots("tick")).toEqual(["12:01 skipped_draining"]);
  });

  test("a run that cannot be stored is start_failed and never runs; the next slot starts", async () => {
    const world = started({ tick: EVERY_MINUTE });
    world.once("reserving", () => (world.database.full = true));
    await world.pass(MINUTE);
    world.database.full = false;
    await world.pass(MINUTE);
    expect(world.slots("tick")).toEqual(["12:01 start_failed", "12:02 started"]);
    expect(world.firings("tick")[0].reason).toContain("disk is full");
    expect(world.processes.all).toHaveLength(1);
  });

  test("a slot that falls into a short failure of the store still starts", async () => {
    const world = started({ tick: EVERY_MINUTE });
    await world.pass(40 * SECOND);
    world.database.full = true;
    await world.pass(30 * SECOND);
    world.database.full = false;
    await world.pass(10 * SECOND);
    expect(world.slots("tick")).toEqual(["12:01 started"]);
  });

  test.each([
    ["without", {}],
    ["with", { conditions: { workflow: [shell("quiet")] } }],
  ])("of two workflows on one slot, the higher priority gets the last place, %s a condition", async (_, more) => {
    const world = started({ a: EVERY_MINUTE, b: { ...EVERY_MINUTE, priority: 5, ...more } }, ONE_AT_A_TIME);
    await world.pass(MINUTE);
    expect([world.slots("a"), world.slots("b")]).toEqual([["12:01 skipped_limit"], ["12:01 started"]]);
  });

  test("a higher priority whose condition says no leaves the place to the other", async () => {
    const b = { ...EVERY_MINUTE, priority: 5, conditions: { workflow: [shell("quiet")] } };
    const world = started({ a: EVERY_MINUTE, b }, ONE_AT_A_TIME);
    world.services.check = () => ({ exitCode: 1 });
    await world.pass(MINUTE);
    expect([world.slots("a"), world.slots("b")]).toEqual([["12:01 started"], ["12:01 skipped_condition"]]);
  });
});

describe("a series", () => {
  test("has one firing, and any other decision ends it", async () => {
    const world = started({ tick: EVERY_MINUTE });
    for (const command of ["pause", "resume", "pause"]) {
      await world.answer(world.daemon[command]());
      await world.pass(2 * MINUTE);
    }
    expect(world.slots("tick")).toEqual([
      "12:01 skipped_paused",
      "12:03 started",
      "12:04 started",
      "12:05 skipped_paused",
    ]);
    expect(world.firings("tick")[0].reason).toMatch(/further slots are not recorded while this state lasts$/);
  });

  test("is not taken for downtime after a restart", async () => {
    const world = started({ tick: { ...EVERY_MINUTE, enabled: false } });
    await world.pass(10 * MINUTE);
    await world.restart();
    await world.pass(2 * MINUTE);
    expect(world.slots("tick")).toEqual(["12:01 skipped_disabled"]);
  });
});

describe("missed slots", () => {
  test.each([
    [59 * SECOND, "14:00 started"],
    [61 * SECOND, "14:00 skipped_missed"],
  ])("a slot that is reached %i ms late is: %s", async (lateMs, expected) => {
    const world = started({ tick: onSchedule("0 * * * *") });
    await world.pass(HOUR);
    await world.restart(HOUR - 10 * SECOND + lateMs);
    await world.pass(MINUTE);
    expect(world.slots("tick")).toEqual(["13:00 started", expected]);
  });

  test("after downtime only the newest slot starts", async () => {
    const world = started({ tick: EVERY_MINUTE });
    await world.pass(MINUTE);
    await world.restart(3 * MINUTE);
    await world.pass(SECOND);
    expect(world.slots("tick").slice(1)).toEqual(["12:02 skipped_missed", "12:03 skipped_missed", "12:04 started"]);
    expect(world.firings("tick")[1].reason).toBe("slot passed while the orchestrator was not running");
  });

  test.each([
    ["* * * * *", 150 * MINUTE, 49, "started"],
    ["0 * * * *", 150 * HOUR + 5 * MINUTE, 50, "skipped_missed"],
    ["* * * * * *", 365 * DAY, 365 * 86_400 - 101, "started"],
  ])("%s records 100 of a long downtime's slots, and counts the older ones", async (cron, downMs, older, newest) => {
    const world = started({ tick: onSchedule(cron) });
    world.jobs.tick = { durationMs: 10 };
    await world.until(() => world.runs()[0]?.active === false, 2 * HOUR);
    await world.restart(downMs);
    await world.pass(100);
    const missed = world.firings("tick").filter(({ decision }) => decision === "skipped_missed");
    expect(missed).toHaveLength(100);
    expect(missed[0].reason).toContain(`(+${older} older missed slot(s) not recorded)`);
    expect(missed[1].reason).not.toContain("older");
    expect(world.firings("tick").at(-1).decision).toBe(newest);
  });

  test("a workflow that has no firing yet begins at the present", async () => {
    const world = started({ tick: EVERY_MINUTE });
    await world.pass(SECOND);
    await world.restart(5 * MINUTE);
    await world.pass(MINUTE);
    expect(world.slots("tick")).toEqual(["12:06 started"]);
  });

  test.each(["a reload", "downtime"])("a pattern that changed during %s begins at the present", async (when) => {
    const world = started({ tick: onSchedule("1 * * * *") });
    await world.pass(5 * MINUTE);
    world.setup = { workflows: { tick: EVERY_MINUTE } };
    if (when === "a reload") await world.answer(world.daemon.reloadConfig());
    else await world.restart(2 * HOUR);
    await world.pass(MINUTE);
    expect(world.slots("tick")).toEqual(["12:01 started", when === "a reload" ? "12:06 started" : "14:06 started"]);
  });

  test("a clock that jumps ahead misses slots, and one that jumps back repeats none", async () => {
    const world = started({ tick: EVERY_MINUTE });
    await world.pass(SECOND);
    world.timeline.jump(2 * MINUTE);
    await world.pass(20 * SECOND);
    world.timeline.jump(-2 * MINUTE);
    await world.pass(3 * MINUTE);
    expect(world.slots("tick")).toEqual(["12:01 skipped_missed", "12:02 started", "12:03 started"]);
    expect(world.firings("tick")[0].reason).toContain("clock change");
  });
});

describe("catch_up: latest", () => {
  const HOURLY = onSchedule("0 * * * *", { catch_up: "latest" });

  test("hours of downtime lead to one run, for the newest slot", async () => {
    const world = started({ tick: HOURLY });
    await world.pass(10 * MINUTE);
    await world.restart(3 * HOUR);
    await world.pass(MINUTE);
    expect(world.slots("tick")).toEqual(["13:00 skipped_missed", "14:00 skipped_missed", "15:00 started"]);
  });

  test("hours of suspend lead to one run, for the newest slot", async () => {
    const world = started({ tick: HOURLY });
    await world.pass(10 * MINUTE);
    world.timeline.jump(3 * HOUR);
    await world.pass(MINUTE);
    expect(world.slots("tick")).toEqual(["13:00 skipped_missed", "14:00 skipped_missed", "15:00 started"]);
    expect(world.runs()).toHaveLength(1);
  });

  test("a slot that was owed before the downtime is replaced, not run as well", async () => {
    const world = started({ tick: HOURLY, job: BY_HAND }, ONE_AT_A_TIME);
    world.jobs.job = { durationMs: 90 * MINUTE };
    await world.startWorker("job");
    await world.pass(70 * MINUTE);
    world.setup = { ...world.setup, settings: {} };
    await world.restart(HOUR);
    await world.pass(MINUTE);
    expect(world.slots("tick")).toEqual(["13:00 skipped_limit", "14:00 started"]);
  });

  test("the slot goes ahead of a busy backlog, also across a restart", async () => {
    const world = started(
      { tick: HOURLY, coder: { ...onLabel("ready"), priority: 50 } },
      { scheduler: { max_concurrent: 1, polling_interval: "5m" } },
    );
    world.jobs.coder = { durationMs: 25 * MINUTE };
    for (let count = 0; count < 6; count++) world.tracker.add("ready");
    await world.pass(65 * MINUTE);
    expect(world.slots("tick")).toEqual(["13:00 skipped_limit"]);
    await world.restart();
    await world.pass(20 * MINUTE);
    expect(world.slots("tick")).toEqual(["13:00 started"]);
    expect(world.runs().map(({ workflowId }) => workflowId)).toEqual(["coder", "coder", "coder", "tick", "coder"]);
  });

  test("a slot that a pause skipped is not made up", async () => {
    const world = started({ tick: HOURLY });
    await world.answer(world.daemon.pause());
    await world.pass(70 * MINUTE);
    await world.answer(world.daemon.resume());
    await world.pass(MINUTE);
    expect(world.slots("tick")).toEqual(["13:00 skipped_paused"]);
  });
});
