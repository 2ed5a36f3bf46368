// What must hold at every moment, whatever goes wrong. Each is judged by what the outside world and the database see.
import { hookChainAt, workerAt } from "../../src/actors/addresses.ts";
import type { Job } from "../../src/domain/ports/executor.ts";
import type { Row } from "../../src/domain/ports/store.ts";
import { splitItemKey } from "../../src/domain/item.ts";
import type { RunRecord } from "../../src/domain/records.ts";
import { restraintsHold } from "./restraints.ts";
import type { World } from "./world/world.ts";

const INVARIANTS: ((world: World) => void)[] = [
  oneWorkerPerRun,
  oneRunPerSlotAndLock,
  limitsHold,
  restraintsHold,
  noCommentTwice,
  noEffectBeforeItsCommit,
  handledItemsRest,
  lateHooksYield,
  retentionSparesOpenWork,
  noActorFails,
];

export function watchInvariants(world: World): void {
  world.setMaxListeners(0);
  for (const watch of INVARIANTS) watch(world);
}

export function wasWrittenOff({ database }: World, runId: string): boolean {
  return database.events.some((event) => event.runId === runId && event.payload.assumeGone);
}

function onNewRun(world: World, listener: (run: RunRecord) => void): void {
  world.on("committed", (_rows, ids: string[]) => ids.forEach((id) => listener(world.database.runs.get(id))));
}

function onTransition(world: World, listener: (transition) => void): void {
  world.on("committed", (rows: Row[]) => rows.forEach((row) => row.kind === "transition" && listener(row.transition)));
}

function oneWorkerPerRun(world: World): void {
  const { processes, database } = world;
  world.on("spawned", (process) => {
    const { runId, step } = process.job;
    const twins = processes.all.filter(({ job }) => job.runId === runId && job.step === step);
    world.check(twins.length === 1, () => `${runId} launched ${step} twice`);
    const run = database.runs.get(runId);
    if (isScript(process.job) || !run) return;
    for (const { job } of processes.living) {
      const other = database.runs.get(job.runId);
      const isRival = !isScript(job) && job !== process.job && lockOf(other) === lockOf(run);
      world.check(!isRival || wasWrittenOff(world, other.id), () => `${runId} works beside ${other.id} on one lock`);
    }
  });
}

export const isScript = ({ step }: Job) => step.startsWith("actions/");
const lockOf = (run?: RunRecord) => `${run?.workflowId} ${run?.lockKey}`;

function oneRunPerSlotAndLock(world: World): void {
  onNewRun(world, (run) => {
    const rival = world.runs().find((other) => {
      return other !== run && lockOf(other) === lockOf(run) && (other.active || run.scheduledFor);
    });
    world.check(!rival, () => `${run.id} and ${rival.id} share ${lockOf(run)}`);
    const firing = run.scheduledFor && world.database.firings.get(`${run.workflowId} ${run.scheduledFor}`);
    world.check(!run.scheduledFor || firing?.runId === run.id, () => `${run.id} was committed without its firing`);
  });
  // The store's constraints are the second line of defence: the daemon must not need them.
  world.on("refused", (error) => world.check(false, () => `the store refused a row: ${error.message}`));
}

function limitsHold(world: World): void {
  const settingsAtReservation = new Map();
  world.on("reserving", (suffix) => {
    const { daemon } = world;
    settingsAtReservation.set(suffix, { config: daemon.config(), ...daemon.overrides(), ...daemon.readiness() });
  });
  onNewRun(world, (run) => {
    const suffix = (each: RunRecord) => each.id.slice(-8);
    const { config, global, workflows, ready } = settingsAtReservation.get(suffix(run));
    world.check(ready, () => `${run.id} was reserved by a daemon that was not ready`);
    if (run.triggerType === "manual" || run.triggerType === "unblock") return;
    const { enabled, maxConcurrent } = { ...config.workflows[run.workflowId], ...workflows[run.workflowId] };
    world.check(enabled && !global.paused, () => `${run.id} started by itself while paused or disabled`);
    const active = world.runs().filter((each) => {
      return each.active && each.status !== "waiting" && each.triggerType !== "unblock" && suffix(each) <= suffix(run);
    });
    const own = active.filter(({ workflowId }) => workflowId === run.workflowId);
    world.check(own.length <= maxConcurrent, () => `${run.id} exceeds its workflow's limit`);
    const limit = global.maxConcurrent ?? config.scheduler.maxConcurrent;
    world.check(active.length <= limit, () => `${run.id} exceeds the global limit`);
    const block = [...world.database.blocks.values()].find(({ active, workflowId, itemKey, createdAt }) => {
      return active && workflowId === run.workflowId && itemKey === run.sourceItemKey && createdAt < run.createdAt;
    });
    world.check(!block, () => `${run.id} started despite block ${block.id}`);
  });
}

function noCommentTwice(world: World): void {
  world.on("commented", ({ marker }) => {
    const copies = world.tracker.comments.filter((comment) => comment.marker === marker);
    world.check(copies.length === 1, () => `the comment ${marker} was posted twice`);
  });
}

function noEffectBeforeItsCommit(world: World): void {
  const { database } = world;
  const committed = (holds: unknown, effect: string) => world.check(holds, () => `${effect} came before its commit`);
  world.on("launching", (job) => {
    committed(database.stateOf(workerAt(job).id).includes("launching"), `the launch of ${job.runId}/${job.step}`);
  });
  world.on("commenting", (marker) => {
    const action = database.actions.get(Number(/:(\d+) -->/.exec(marker)[1]));
    const isSending = action && database.stateOf(hookChainAt(action.runId, action.hook).id).includes("commenting");
    committed(isSending && action.status === "running", `the comment ${marker}`);
  });
  world.on("updating", (itemKey, update) => {
    const isThisUpdate = ({ status, runId, config }) =>
      status === "running" &&
      database.runs.get(runId).sourceItemKey === itemKey &&
      JSON.stringify(config.labels) === JSON.stringify(update.labels);
    committed([...database.actions.values()].some(isThisUpdate), `an update of ${itemKey}`);
  });
  world.on("usingGit", (state, runId) => {
    const actorIds = [...database.actors.keys()].filter((id) => id.includes(runId));
    committed(
      actorIds.some((id) => database.stateOf(id).includes(state)),
      `${state} of ${runId}`,
    );
  });
  world.on("delivering", (id) => committed(database.notifications.has(id), `notification ${id}`));
  world.on("tidying", (name, runId) => committed(database.runs.get(runId)?.finalStatus, `${name} of ${runId}`));
}

/** The runs that took their item, in that order. */
function onItemTaken(world: World, listener: (run: RunRecord) => void): void {
  onTransition(world, ({ event, runId }) => event === "item.confirmed" && listener(world.database.runs.get(runId)));
}

function handledItemsRest(world: World): void {
  const { database, tracker } = world;
  const lastRuns = new Map<string, string>();
  onItemTaken(world, (run) => {
    const last = database.runs.get(lastRuns.get(lockOf(run)));
    lastRuns.set(lockOf(run), run.id);
    const repeats = (each: RunRecord) => world.setup.workflows[each.workflowId]?.repeat === "always";
    if (run.triggerType !== "source" || repeats(run) || run.continues) return;
    if (!["completed", "cancelled"].includes(last?.status)) return;
    const changes = tracker.changesSince(splitItemKey(run.sourceItemKey).itemId, database.items.get(last.id).updatedAt);
    world.check(changes.length > 0, () => `${run.id} took an item that has not changed since ${last.id} handled it`);
  });
}

function lateHooksYield(world: World): void {
  /** The closing chains that are not done, each with the run that has taken its item since it began or was retried. */
  const chains = new Map<string, { itemKey: string; overtakenBy?: string }>();
  onItemTaken(world, (run) => {
    for (const chain of chains.values()) if (chain.itemKey === run.sourceItemKey) chain.overtakenBy = run.id;
  });
  onTransition(world, ({ machine, actorId, runId, event }) => {
    if (machine !== "hook-chain") return;
    const { sourceItemKey: itemKey } = world.database.runs.get(runId);
    if (["created", "retry.requested", "skip.requested"].includes(event)) chains.set(actorId, { itemKey });
    const { overtakenBy } = chains.get(actorId) ?? {};
    world.check(
      event !== "item.claimed" || !overtakenBy,
      () => `${actorId} resumed after ${overtakenBy} took its item`,
    );
  });
  onItemTaken(world, (run) => {
    if (run.triggerType !== "source") return;
    const late = [...world.database.actions.values()].find(({ runId, status, hook }) => {
      const owner = world.database.runs.get(runId);
      const isResumed = status === "running" && resumed.has(hookChainAt(runId, hook).id);
      return isResumed && !owner.active && owner.sourceItemKey === run.sourceItemKey;
    });
    world.check(
      !late,
      () => `${run.id} took its item while the resumed ${late.hook} of ${late.runId} was at work on it`,
    );
  });
  const resumed = new Set<string>();
  onTransition(world, ({ actorId, event, to }) => {
    if (event === "item.claimed") resumed.add(actorId);
    if (event === "created" || to[0].startsWith("halted")) resumed.delete(actorId);
  });
}

function retentionSparesOpenWork(world: World): void {
  const { database } = world;
  world.on("deleting", (runIds: string[]) => {
    for (const id of runIds) {
      const isOpen =
        database.runs.get(id).active ||
        [...database.actions.values()].some(({ runId, status, halted }) => {
          return runId === id && (halted || status === "running");
        }) ||
        [...database.blocks.values()].some((block) => block.active && block.affectedRunIds.includes(id));
      world.check(!isOpen, () => `retention deleted ${id}, which was still needed`);
    }
  });
}

/** Supervision would hide a bug in a binding, so only an actor whose snapshot was damaged may fail. */
function noActorFails(world: World): void {
  world.on("logged", (level, message, fields) => {
    const isFailure = level === "error" && fields?.actorId;
    const isExplained = world.database.damaged.has(fields?.actorId) && message.includes("cannot be read");
    world.check(!isFailure || isExplained, () => message);
  });
}
