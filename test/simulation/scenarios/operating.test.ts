import { describe, expect, test } from "vitest";
import { BY_HAND, comment, onLabel, shell } from "../world/config.ts";
import { DAY, HOUR, MINUTE, SECOND, started } from "./scenario.ts";

const TIMEOUTS = { drainTimeoutMs: 10 * MINUTE, cancelTimeoutMs: 2 * MINUTE };

describe("stopping", () => {
  test("a drain refuses starts, waits for its runs however long they take, and exits", async () => {
    const world = started({ job: BY_HAND });
    world.jobs.job = { durationMs: 5 * HOUR };
    await world.startWorker("job");
    await world.answer(world.daemon.drain());
    await expect(world.daemon.start("job", {})).rejects.toMatchObject({ code: "run_controller_not_accepting" });
    await world.until(() => !world.isUp, DAY);
    expect(world.runs()).toMatchObject([{ status: "completed" }]);
  });

  test("a drain ends though the run that it waits for could not be stored", async () => {
    const world = started({ job: BY_HAND });
    await world.pass(SECOND);
    world.database.full = true;
    const start = world.daemon.start("job", {});
    world.once("reserving", () => queueMicrotask(() => world.lifecycle.drain(TIMEOUTS)));
    await expect(world.answer(start)).rejects.toMatchObject({ code: "storage_unavailable" });
    await world.until(() => !world.isUp, MINUTE);
  });

  test("a drain with a deadline cancels then, exits at the next, and the next daemon finishes the hook", async () => {
    const world = started({ job: { ...BY_HAND, on_cancel: [shell("undo", { timeout: "1h" })] } });
    world.jobs.job = { durationMs: HOUR };
    world.jobs.undo = { durationMs: 5 * MINUTE };
    const { id, process } = await world.startWorker("job");
    world.lifecycle.drain(TIMEOUTS);
    await world.pass(10 * MINUTE - SECOND);
    expect(process.signals).toEqual([]);
    await world.pass(2 * MINUTE);
    expect([process.signals, world.isUp]).toEqual([["SIGTERM"], true]);
    await world.pass(2 * SECOND);
    expect([world.isUp, world.run(id).status]).toEqual([false, "finalizing"]);
    await world.restart(5 * MINUTE);
    await world.pass(SECOND);
    expect(world.run(id)).toMatchObject({ status: "cancelled", lifecycleStatus: "succeeded" });
    expect(world.processes.all).toHaveLength(2);
    expect(world.daemon.readiness().ready).toBe(true);
  });

  test("cancel-all escalates a drain, kills what ignores it, and runs the hooks before it exits", async () => {
    const world = started({ coder: { ...onLabel("ready"), on_cancel: [comment("cancelled")] } });
    world.jobs.coder = { durationMs: HOUR, ignores: ["SIGTERM"] };
    const { process } = await world.startWorker("coder", world.tracker.add());
    await world.pass(SECOND);
    await world.answer(world.daemon.drain());
    await world.answer(world.daemon.cancelAll("enough"));
    await world.until(() => !world.isUp, 2 * MINUTE);
    expect(process.signals).toEqual(["SIGTERM", "SIGKILL"]);
    expect(world.runs()).toMatchObject([{ status: "cancelled", finalReason: "enough" }]);
    expect(world.tracker.comments).toHaveLength(1);
  });
});

describe("a restart", () => {
  test("keeps a pause and the overrides", async () => {
    const world = started({ coder: onLabel("ready") });
    await world.answer(world.daemon.pause());
    await world.answer(world.daemon.overrideMaxConcurrent(7));
    await world.answer(world.daemon.overrideWorkflow("coder", { maxConcurrent: 3 }));
    for (let count = 0; count < 5; count++) world.tracker.add("ready");
    await world.restart();
    await world.pass(5 * MINUTE);
    expect(world.daemon.overrides()).toEqual({
      global: { paused: true, maxConcurrent: 7 },
      workflows: { coder: { maxConcurrent: 3 } },
    });
    expect(world.runs()).toEqual([]);
    await world.answer(world.daemon.resume());
    await world.pass(SECOND / 2);
    expect(world.processes.living).toHaveLength(3);
  });

  test("gives a worker that ended meanwhile its true ending and end time, though its timeout has passed", async () => {
    const world = started({ job: { ...BY_HAND, execute: shell("job", { timeout: { max_duration: "10m" } }) } });
    world.jobs.job = { durationMs: 5 * MINUTE, result: "failure" };
    const { id, process } = await world.startWorker("job");
    await world.restart(HOUR);
    await world.pass(SECOND);
    expect(world.run(id)).toMatchObject({ status: "completed", businessResult: "failure" });
    expect(Date.parse(world.run(id).finishedAt)).toBe(process.exit.endedAt);
  });

  test.each(["max_duration", "idle_timeout"])("does not put off %s, nor the SIGKILL after it", async (timeout) => {
    const execute = shell("job", { timeout: { [timeout]: "10m" }, cancel_grace: "2m" });
    const world = started({ job: { ...BY_HAND, execute } });
    world.jobs.job = { durationMs: HOUR, silent: true, ignores: ["SIGTERM"] };
    const { id, process } = await world.startWorker("job");
    await world.pass(4 * MINUTE);
    await world.restart(4 * MINUTE);
    await world.pass(2 * MINUTE - SECOND);
    expect(process.signals).toEqual([]);
    await world.pass(2 * SECOND);
    expect(process.signals).toEqual(["SIGTERM"]);
    await world.restart(MINUTE);
    await world.until(() => !world.run(id).active);
    expect(world.run(id).status).toBe("timed_out");
    expect((process.exit.endedAt - process.startedAt) / SECOND).toBeCloseTo(12 * 60, 0);
  });

  test("makes up at once for a timeout that passed while no daemon ran", async () => {
    const world = started({ job: { ...BY_HAND, execute: shell("job", { timeout: { max_duration: "10m" } }) } });
    world.jobs.job = { durationMs: DAY };
    const { id } = await world.startWorker("job");
    await world.restart(HOUR);
    await world.pass(SECOND);
    expect(world.run(id)).toMatchObject({ status: "timed_out", finalReason: "max duration exceeded" });
  });

  test("does not put off the timeout of a hook's script", async () => {
    const script = shell("report", { timeout: "10m", retry: { max_attempts: 1 } });
    const world = started({ job: { ...BY_HAND, on_success: [script] } });
    world.jobs.report = { durationMs: HOUR };
    await world.startWorker("job");
    await world.pass(4 * MINUTE);
    await world.restart(4 * MINUTE);
    await world.until(() => world.processes.living.length === 0);
    const [, { startedAt, exit }] = world.processes.all;
    expect((exit.endedAt - startedAt) / SECOND).toBeCloseTo(10 * 60, 0);
  });

  test("after a reboot ends the run as crashed, runs its hook and does not count it", async () => {
    const world = started({ coder: { ...onLabel("ready"), on_crash: [comment("crashed")] } });
    const { id } = await world.startWorker("coder", world.tracker.add());
    world.reboot();
    await world.restart();
    await world.pass(SECOND);
    expect(world.run(id)).toMatchObject({ status: "crashed", countedTechnicalFailure: false });
    expect(world.tracker.comments).toHaveLength(1);
  });
});

describe("retention", () => {
  const retention = { completed_runs: "1d", failed_runs: "3d", blocked_runs: "5d", cleanup_interval: "6h" };
  const SETTINGS = { retention, scheduler: { polling_interval: "1d" } };

  test("deletes successful runs first and other runs later, files included", async () => {
    const world = started({ good: BY_HAND, bad: BY_HAND }, SETTINGS);
    world.jobs.bad = { durationMs: SECOND, result: "failure" };
    const [good, bad] = [await world.startWorker("good"), await world.startWorker("bad")];
    for (const [ms, gone] of [
      [23 * HOUR, []],
      [DAY, [good.id]],
      [2 * DAY, [good.id, bad.id]],
    ] as const) {
      await world.pass(ms);
      expect([...world.database.deletedRuns]).toEqual(gone);
      expect([...world.processes.removedRuns]).toEqual(gone);
    }
    expect((await world.database.history.runs({ limit: 10, offset: 0 })).total).toBe(0);
  });

  test("spares an active run, a halted hook and the runs of a block, each until it is over", async () => {
    const blocked = { ...BY_HAND, retry: { max_technical_failures: 1 } };
    const world = started({ long: BY_HAND, halted: { ...BY_HAND, on_success: [shell("report")] }, blocked }, SETTINGS);
    world.jobs.long = { durationMs: 9 * DAY };
    world.jobs.report = world.jobs.blocked = { durationMs: SECOND, exitCode: 1 };
    for (const id of ["long", "halted", "blocked"]) await world.startWorker(id);
    await world.pass(8 * DAY);
    expect(world.database.deletedRuns.size).toBe(0);
    await world.answer(world.daemon.skipAction(1));
    await world.answer(world.daemon.clearBlock(1, "operator"));
    await world.pass(3 * DAY);
    expect(world.database.deletedRuns.size).toBe(3);
  });

  test("does not make a handled item run again", async () => {
    const world = started({ coder: onLabel("ready") }, SETTINGS);
    world.tracker.add("ready");
    await world.pass(4 * DAY);
    await world.restart();
    await world.pass(2 * DAY);
    expect([world.runs().length, world.database.deletedRuns.size]).toEqual([1, 1]);
  });
});

test("a daemon that has lost its pause and overrides comes up paused, and says so", async () => {
  const world = started({ coder: onLabel("ready") });
  await world.pass(MINUTE);
  world.crash();
  world.database.damage("system", { snapshot: "{" });
  world.tracker.add("ready");
  await world.restart();
  await world.pass(5 * MINUTE);
  expect([world.runs(), world.notified()]).toEqual([[], ["recovery_failed"]]);
  await world.answer(world.daemon.resume());
  await world.until(() => world.runs().length === 1);
});
