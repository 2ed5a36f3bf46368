import { hookChainAt } from "../../../src/actors/addresses.ts";
import { watchInvariants } from "../invariants.ts";
import { Random } from "../world/random.ts";
import { NO_FAULTS, World } from "../world/world.ts";
import { whatIsAmiss } from "./end-checks.ts";
import { MISHAPS, operate, unsettle } from "./mishaps.ts";
import { drawSetup } from "./setups.ts";

const STORM_MS = 150_000;
const LONGEST_CALM_MS = 2 * 3_600_000;
const CALM_STEP_MS = 17_000;
const REMEDIES = {
  recovery_failed: ["retryRecovery"],
  lifecycle_action_failed: ["retryAction", "skipAction", "manualStart"],
  retry_block_created: ["clearBlock"],
};

export interface SeedOptions {
  onTrace?: ((line: string) => void) | undefined;
  /** Called before the daemon's first start. */
  prepare?: (world: World) => void;
}

/** A storm of faults, then calm. Gives the promises that were broken. */
export async function runSeed(seed: number, { onTrace, prepare }: SeedOptions = {}): Promise<string[]> {
  const world = new World(drawSetup(new Random(-seed)), { seed, onTrace });
  try {
    watchInvariants(world);
    prepare?.(world);
    await storm(world);
    if (world.violations.length === 0) await calm(world);
    return world.violations;
  } catch (error) {
    return [...world.violations, error.stack];
  } finally {
    world.close();
  }
}

export function describeFailure(seed: number, violations: string[]): string {
  const lines = violations.slice(0, 5).map((violation) => `  ${violation}`);
  return [`Seed ${seed} fails:`, ...lines, `Replay it: npm run simulate -- --from ${seed} --seeds 1 --trace`].join(
    "\n",
  );
}

/** Each seed has only some kinds of trouble, and so more of each: with all at once, no run would get far. */
async function storm(world: World): Promise<void> {
  const { random, timeline, tracker } = world;
  const sometimes = (probability: number) => random.pick([0, probability / 4, probability]);
  world.faults = {
    crash: sometimes(0.02),
    failedCommit: sometimes(0.1),
    failedRequest: sometimes(0.25),
    lostReply: sometimes(0.4),
    slowTurn: sometimes(0.5),
  };
  unsettle(world);
  for (let items = random.between(1, 3); items > 0; items--) {
    const first = world.setup.workflows.builder && random.chance(0.7) ? "build" : "ready";
    tracker.add(first, ...random.pick([[], [], ["new"]]));
  }

  let isStormy = true;
  const kinds = Object.keys(MISHAPS).filter(() => random.chance(0.35));
  function strike(kind = random.pick(kinds)): void {
    if (!isStormy || !kind) return;
    world.trace(() => `* ${kind}`);
    MISHAPS[kind](world);
  }
  for (let count = random.between(3, 20); count > 0; count--) timeline.after(random.between(0, STORM_MS), strike);
  // Most states last for milliseconds, so a mishap at a random time would hardly ever meet them.
  const eagerness = sometimes(0.2);
  for (const moment of ["committed", "reserving"]) {
    world.on(moment, () => random.chance(eagerness) && timeline.after(random.between(0, 3), strike));
  }
  // An operator who is told of trouble often steps in at once.
  world.on("logged", (_level, _message, fields) => {
    const kind = REMEDIES[fields?.event];
    if (kind && random.chance(0.5)) timeline.after(random.span(20_000), () => strike(random.pick(kind)));
  });
  world.on("down", () => timeline.after(random.chance(0.1) ? 100_000 : random.span(10_000), () => world.start()));

  world.start();
  await timeline.pass(STORM_MS, () => world.violations.length);
  isStormy = false;
}

async function calm(world: World): Promise<void> {
  const { timeline, tracker, processes, services, database } = world;
  world.trace(() => "the faults stop");
  world.faults = NO_FAULTS;
  Object.assign(tracker, { down: false, forbidsWrites: false, lagMs: 0, latencyMs: 20 });
  Object.assign(processes, { opaque: false, behave: () => ({ durationMs: 500 }) });
  Object.assign(services, { check: () => ({ exitCode: 0 }), receive: () => ({ delivered: true }) });
  database.full = false;
  for (const id of tracker.versions.keys()) for (const label of ["stop", "watched"]) tracker.unlabel(id, label);

  let amiss: string[] = [];
  for (const end = timeline.elapsed + LONGEST_CALM_MS; timeline.elapsed < end && world.violations.length === 0;) {
    if (world.isUp) attend(world);
    await world.pass(CALM_STEP_MS);
    amiss = world.isUp ? await whatIsAmiss(world) : ["the daemon is down"];
    if (amiss.length === 0) return;
  }
  if (world.violations.length === 0)
    for (const complaint of amiss) world.check(false, () => `in the end, ${complaint}`);
}

/** An operator does what the daemon asks a person for, and nothing that it should do by itself. */
function attend(world: World): void {
  const { database } = world;
  if (world.daemon.config().workflows.builder?.budget.perDayUsd) {
    // Rather than wait for midnight.
    delete world.setup.workflows.builder?.budget.per_day_usd;
    operate(world, (daemon) => daemon.reloadConfig());
  }
  const { global, workflows } = world.daemon.overrides();
  if (global.paused) operate(world, (daemon) => daemon.resume());
  for (const [id, { enabled }] of Object.entries(workflows)) {
    if (enabled === false) operate(world, (daemon) => daemon.overrideWorkflow(id, { enabled: null }));
  }
  for (const { id, status } of world.runs()) {
    if (status === "recovery_pending") operate(world, (daemon) => daemon.retryRecovery(id, false));
  }
  for (const { id, halted, runId, hook } of database.actions.values()) {
    const needsPerson = halted && !database.stateOf(hookChainAt(runId, hook).id).includes("byOutage");
    if (needsPerson) operate(world, (daemon) => daemon.retryAction(id));
  }
  for (const { id, active } of database.blocks.values()) {
    if (active) operate(world, (daemon) => daemon.clearBlock(id, "operator"));
  }
}
