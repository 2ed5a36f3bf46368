// What a seed can draw. Each happens at any moment, whether or not the daemon is up.
import { Refusal } from "../../../src/domain/errors.ts";
import type { Daemon } from "../../../src/domain/ports/daemon.ts";
import { isScript } from "../invariants.ts";
import type { Behaviour } from "../world/processes.ts";
import type { World } from "../world/world.ts";
import { drawSetup } from "./setups.ts";

const MINUTE = 60_000;
const LABELS = ["ready", "ready", "ready", "review", "new", "watched", "stop", "build"];
const DAMAGES = [
  { snapshot: '{"status":"act' },
  { snapshot: '{"status":"active","value":"no_such_state","context":{},"children":{}}' },
  { version: 99 },
];

type Mishap = (world: World) => unknown;

/** A command may be refused, but it may not fail in any other way. */
export function operate<T>(
  world: World,
  command: (daemon: Daemon) => Promise<T> | undefined,
  then?: (reply: T) => void,
) {
  const { life } = world;
  if (!life.alive) return;
  command(world.daemon)?.then(
    (reply) => life.alive && then?.(reply),
    (error) => life.alive && world.check(error instanceof Refusal, () => `a command failed: ${error.stack}`),
  );
}

/** Does `act` to one of the things, if there is any. */
function withOne<T>(things: (world: World) => T[], act: (daemon: Daemon, thing: T, world: World) => Promise<unknown>) {
  return (world: World) => {
    const thing = world.random.pick(things(world));
    if (thing) operate(world, (daemon) => act(daemon, thing, world));
  };
}

function forAWhile(world: World, part: object, flag: string, mostMs: number): void {
  part[flag] = true;
  world.timeline.after(world.random.between(1, mostMs), () => (part[flag] = false));
}

const anItem = ({ random, tracker }: World) => random.pick([...tracker.versions.keys()]);
const aWorkflow = ({ random, setup }: World) => random.pick(Object.keys(setup.workflows));
const activeRuns = (world: World) => world.runs().filter((run) => run.active);
const haltedActions = ({ database }: World) => [...database.actions.values()].filter((action) => action.halted);

function edit(world: World, change: (id: string) => unknown): void {
  const id = anItem(world);
  change(id);
  if (world.random.chance(0.5)) world.tracker.cue(id);
}

export const MISHAPS: Record<string, Mishap> = {
  crash: (world) => world.crash(),
  reboot: (world) => world.reboot(),
  damagedSnapshot(world) {
    const { random, database } = world;
    world.crash();
    const actor = random.pick(
      [...database.actors.values()].filter(({ awake, machine }) => awake || machine === "retry-block"),
    );
    if (actor) database.damage(actor.id, random.pick(DAMAGES));
  },
  fullDisk: (world) => forAWhile(world, world.database, "full", 1.5 * MINUTE),
  outage: (world) => forAWhile(world, world.tracker, "down", 2 * MINUTE),
  lostAccess: (world) => forAWhile(world, world.tracker, "forbidsWrites", MINUTE / 2),
  opaqueProcesses: (world) => forAWhile(world, world.processes, "opaque", MINUTE / 2),
  rateLimit: ({ tracker, timeline, random }) => (tracker.limitedUntil = timeline.elapsed + random.between(1, MINUTE)),
  laggingLists: ({ tracker, random }) => (tracker.lagMs = random.between(0, MINUTE)),
  clockJumpsAhead: ({ timeline, random }) => timeline.jump(random.between(1, 10 * MINUTE)),
  clockJumpsBack: ({ timeline, random }) => timeline.jump(-random.between(1, 3 * MINUTE)),

  labelAdded: (world) => edit(world, (id) => world.tracker.label(id, world.random.pick(LABELS))),
  labelRemoved: (world) => edit(world, (id) => world.tracker.unlabel(id, world.random.pick(LABELS))),
  labelPutBack: (world) => edit(world, (id) => world.tracker.unlabel(id, "new") && world.tracker.label(id, "new")),
  reply: (world) => edit(world, (id) => world.repository.reply(id)),
  closedOrReopened: (world) => edit(world, (id) => world.tracker.setState(id, world.random.pick(["open", "closed"]))),

  reload(world) {
    world.setup = drawSetup(world.random);
    operate(world, (daemon) => daemon.reloadConfig());
  },
  pause(world) {
    operate(world, (daemon) => daemon.pause());
    world.timeline.after(world.random.between(1, MINUTE), () => operate(world, (daemon) => daemon.resume()));
  },
  override(world) {
    const patch = world.random.pick([{ enabled: false }, { enabled: null }, { maxConcurrent: 3 }, { priority: 20 }]);
    operate(world, (daemon) => daemon.overrideWorkflow(aWorkflow(world), patch));
  },
  overrideLimit: (world) => operate(world, (daemon) => daemon.overrideMaxConcurrent(world.random.pick([1, 4, null]))),
  drain: (world) => world.isUp && world.lifecycle.drain({ drainTimeoutMs: 20_000, cancelTimeoutMs: 15_000 }),
  drainWithoutDeadline: (world) => operate(world, (daemon) => daemon.drain()),
  cancelAll: (world) => operate(world, (daemon) => daemon.cancelAll(null)),
  handOver: (world) => world.isUp && world.lifecycle.handOver(),
  manualStart(world) {
    const id = aWorkflow(world);
    const request = id === "tick" ? {} : { item: `tracker:${anItem(world)}` };
    operate(
      world,
      (daemon) => daemon.start(id, request),
      (run) => world.check(world.database.runs.has(run.id), () => `${run.id} was confirmed before it was stored`),
    );
  },
  cancel: withOne(activeRuns, (daemon, run) => daemon.cancel(run.id, null)),
  retryRecovery: withOne(
    (world) => activeRuns(world).filter((run) => run.status === "recovery_pending"),
    (daemon, run, { random }) => daemon.retryRecovery(run.id, random.chance(0.5)),
  ),
  retryAction: withOne(haltedActions, (daemon, action) => daemon.retryAction(action.id)),
  // Whoever skips an update leaves its label on purpose.
  skipAction: withOne(
    (world) => haltedActions(world).filter((action) => action.type !== "source.update"),
    (daemon, action) => daemon.skipAction(action.id),
  ),
  clearBlock: withOne(
    ({ database }) => [...database.blocks.values()].filter((block) => block.active),
    (daemon, block) => daemon.clearBlock(block.id, "operator"),
  ),
  lookAround: (world) =>
    operate(world, (daemon) => Promise.all([daemon.status(), daemon.workflows(), daemon.dryRun(aWorkflow(world))])),
};

/** Makes processes, check scripts and the receiver of notifications unreliable too. */
export function unsettle(world: World): void {
  const { random, processes, services, tracker } = world;
  tracker.latencyMs = random.pick([20, 300, 2000]);
  processes.behave = (job, { args }): Behaviour => ({
    durationMs: random.chance(0.15) ? 2 * MINUTE : random.span(isScript(job) ? 5000 : 40_000),
    ...random.pick([
      {},
      {},
      { result: "success" },
      { result: "success", outcome: "split" },
      { result: "failure" },
      { exitCode: 1 },
      { exitCode: 1, cannotStart: random.chance(0.5) },
    ] as const),
    ...(args[0] === "builder" && { costUsd: random.pick([0, 0.5, 1.5, 3]) }),
    ...(args[0] === "builder" && random.chance(0.3) && { result: "failure", limitedForMs: random.between(1, MINUTE) }),
    ...(args[0] === "--print" && { loginRejected: random.chance(0.4) }),
    silent: random.chance(0.3),
    ignores: random.pick([[], [], ["SIGTERM"], ["SIGTERM", "SIGKILL"]]),
  });
  services.check = () => ({ exitCode: random.pick([0, 0, 0, 0, 1, 2]), mostMs: 5000 });
  services.receive = () =>
    random.chance(0.7) ? { delivered: true } : { delivered: false, error: "502", retryable: true };
}
