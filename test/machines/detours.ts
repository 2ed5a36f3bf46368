// Ways into the states that seeds seldom meet. The daemon may crash at any commit, and is then started again at once.
import { watchInvariants } from "../simulation/invariants.ts";
import { comment, onLabel, onSchedule, shell } from "../simulation/world/config.ts";
import { World } from "../simulation/world/world.ts";

type Detour = (world: World) => Promise<void>;

const WORKFLOWS = {
  coder: { ...onLabel("ready"), on_start: [shell("prepare", { timeout: "1h" })], on_cancel: [comment("cancelled")] },
  builder: { ...onLabel("build"), follow_up: { max: 1 } },
  tick: { ...onSchedule("0 * * * *"), retry: { max_technical_failures: 1 } },
  costly: { ...onSchedule("0 * * * *"), budget: { per_day_usd: 1 } },
  off: { ...onSchedule("0 * * * *"), enabled: false },
};

async function inStartHook(world: World): Promise<string> {
  world.processes.behave = () => ({ durationMs: 600_000, ignores: ["SIGTERM"] });
  world.tracker.add("ready");
  await world.timeline.pass(120_000, () => world.processes.living.length);
  world.processes.behave = () => ({ durationMs: 1000 });
  await world.pass(1000);
  return world.runs()[0].id;
}

async function recoverFromDamage(world: World, runId: string, assumeGone: boolean): Promise<void> {
  world.crash();
  world.database.damage(`run:${runId}`, { snapshot: "" });
  await world.pass(100);
  void world.daemon.retryRecovery(runId, assumeGone);
}

export const DETOURS: Record<string, Detour> = {
  async writtenOffInItsStartHook(world) {
    await recoverFromDamage(world, await inStartHook(world), true);
  },

  async cancelledInItsStartHookAndRecovered(world) {
    const runId = await inStartHook(world);
    void world.daemon.cancel(runId, null);
    await world.pass(100);
    await recoverFromDamage(world, runId, false);
    world.tracker.limitedUntil = world.timeline.elapsed + 30_000;
  },

  async moreFeedbackThanFollowUps(world) {
    const item = world.tracker.add("build");
    for (let replies = 0; replies < 3; replies++) {
      await world.pass(70_000);
      world.repository.reply(item);
    }
  },

  async slotsOfABlockedAndAnOverspentWorkflow(world) {
    world.processes.behave = () => ({ durationMs: 1000, exitCode: 1, costUsd: 2 });
    for (const id of ["tick", "costly"]) {
      await world.pass(5000);
      void world.daemon.start(id, {});
    }
    await world.pass(5000);
    world.timeline.jump(3_570_000);
  },

  async reservingThrows(world) {
    await world.pass(1000);
    world.once("reserving", () => {
      throw new Error("no random bytes");
    });
    world.timeline.jump(3_580_000);
  },
};

/** Gives the promises that were broken. */
export async function takeDetour(detour: Detour, prepare: (world: World) => void): Promise<string[]> {
  const world = new World({ workflows: WORKFLOWS });
  try {
    watchInvariants(world);
    prepare(world);
    world.on("down", () => world.timeline.after(1, () => world.start()));
    world.start();
    await detour(world);
    await world.pass(60_000);
    for (const { id, active } of world.runs()) world.check(!active, () => `${id} has not ended`);
    return world.violations;
  } finally {
    world.close();
  }
}
