// What must come true once the faults have stopped. Each check lists what is not so yet.
import { MAIN_STEP } from "../../../src/domain/ports/executor.ts";
import type { RunRecord } from "../../../src/domain/records.ts";
import { wasWrittenOff } from "../invariants.ts";
import type { World } from "../world/world.ts";
import { START_LABELS, WORKING_LABELS } from "./setups.ts";

const NOT_CLOSING = ["on_start", "on_retry_block", "on_retry_unblock"];
const LONGEST_CRON_PERIOD_MS = 120_000;

const END_CHECKS: ((world: World) => string[] | Promise<string[]>)[] = [
  everythingEnds,
  oneClosingHook,
  commentsMatchTheJournal,
  endingsAreTrue,
  spendIsCountedOnce,
  jobsAreCleanedUp,
  noItemIsStranded,
  noSlotIsStranded,
  scheduleGoesOn,
];

export async function whatIsAmiss(world: World): Promise<string[]> {
  for (const check of END_CHECKS) {
    const amiss = await check(world);
    if (amiss.length > 0) return amiss;
  }
  return [];
}

const unless = (holds: unknown, complaint: string) => (holds ? [] : [complaint]);

function hasBegun({ database }: World, run: RunRecord): boolean {
  return database.events.some(({ runId, payload }) => runId === run.id && payload.to === "starting");
}

function everythingEnds(world: World): string[] {
  const { actions, notifications, actors } = world.database;
  return [
    ...world.runs().flatMap((run) => unless(!run.active, `${run.id} is still ${run.status}`)),
    ...[...actions.values()].flatMap(({ id, runId, hook, status, halted }) =>
      unless(!halted && !["pending", "running"].includes(status), `action ${id} (${hook} of ${runId}) is ${status}`),
    ),
    ...world.runs().flatMap((run) => unless(run.lifecycleStatus !== "running", `${run.id} claims to run a hook`)),
    ...[...actors.values()].flatMap(({ id, awake, runId }) => unless(!awake || !runId, `${id} outlives its run`)),
    ...[...notifications.values()].flatMap(({ id, deliveryState }) =>
      unless(deliveryState !== "pending", `notification ${id} is not delivered`),
    ),
    ...world.processes.living.map(({ job }) => `${job.runId}/${job.step} is still alive`),
  ];
}

function oneClosingHook(world: World): string[] {
  const actions = [...world.database.actions.values()];
  return world.runs().flatMap((run) => {
    const closing = actions.filter(({ runId, hook }) => runId === run.id && !NOT_CLOSING.includes(hook));
    const hooks = closing.filter(({ ordinal }) => ordinal === 0).map(({ hook }) => hook);
    const hasEveryHook = ["coder", "reviewer", "builder"].includes(run.workflowId);
    const expected = hasBegun(world, run) ? (hasEveryHook ? [1] : [0, 1]) : [0];
    const isRight = expected.includes(hooks.length) && hooks.every((hook) => hook === run.completionHook);
    return unless(isRight, `${run.id} ended ${run.status} with the closing hooks [${hooks}]`);
  });
}

function commentsMatchTheJournal({ database, tracker }: World): string[] {
  return [...database.actions.values()].flatMap(({ id, runId, type, status }) => {
    const isPosted = () => tracker.comments.some(({ marker }) => marker.includes(`${runId}:${id} `));
    return unless(type !== "source.comment" || status !== "succeeded" || isPosted(), `comment ${id} was never posted`);
  });
}

/** A worker that the daemon left alone gets the ending that it really had, and its events are stored once. */
function endingsAreTrue(world: World): string[] {
  const { database } = world;
  return world.processes.all.flatMap(({ job, exit, signals, result = "success", pid }) => {
    const run = database.runs.get(job.runId);
    // The ending of a run with several steps is not that of one process.
    if (job.step !== MAIN_STEP || run.workflowId === "builder" || wasWrittenOff(world, run.id)) return [];
    const own = database.events.filter(({ runId }) => runId === run.id);
    const count = (type: string) => own.filter((event) => event.type === type).length;
    const wasStopped = signals.length > 0 || count("run.cancel_requested") > 0 || run.status === "timed_out";
    const truth = exit.kind === "exited" && exit.code === 0 ? `completed ${result}` : "crashed null";
    return [
      ...unless(
        wasStopped || `${run.status} ${run.businessResult}` === truth,
        `${run.id} is ${run.status}, not ${truth}`,
      ),
      ...unless(
        exit.kind !== "lost" || !run.countedTechnicalFailure || wasStopped,
        `a reboot counts against ${run.id}`,
      ),
      ...unless(run.pid === pid && count("run.spawn") === 1, `the start of the worker of ${run.id} is not on record`),
      // The place in the output is part of the worker's snapshot.
      ...unless(count("status") === 1 || database.wasDamaged(run.id), `${run.id} has ${count("status")} status events`),
    ];
  });
}

function spendIsCountedOnce(world: World): string[] {
  return world.runs().flatMap(({ id, usage }) => {
    const spent = world.processes.all.reduce((sum, { job, costUsd = 0 }) => sum + (job.runId === id ? costUsd : 0), 0);
    return unless(
      (usage.costUsd ?? 0) === spent || wasWrittenOff(world, id),
      `${id} spent ${spent}, not ${usage.costUsd}`,
    );
  });
}

function jobsAreCleanedUp({ processes, services }: World): string[] {
  return processes.all.flatMap(({ job, released, secrets }) => {
    const isRevoked = secrets.every(({ value }) => services.tokens.get(value).revocationTried);
    return unless(released && isRevoked, `${job.runId}/${job.step} has kept its raw output or its token`);
  });
}

function noItemIsStranded(world: World): string[] {
  const { tracker, database } = world;
  return [...tracker.versions.keys()].flatMap((id) => {
    const { labels, state } = tracker.latest(id);
    const stranded = labels.filter((label) => WORKING_LABELS.includes(label));
    const waiting = Object.entries(START_LABELS).filter(([workflowId, label]) => {
      if (state !== "open" || !labels.includes(label) || !world.setup.workflows[workflowId]) return false;
      const runs = world.runs(workflowId).filter((run) => run.sourceItemKey === `tracker:${id}`);
      const last = runs.findLast((run) => hasBegun(world, run));
      if (!last || !["completed", "cancelled"].includes(last.status)) return true;
      const changes = tracker.changesSince(id, database.items.get(last.id).updatedAt);
      return changes.some((change) => ("label" in change ? change.label === label : true));
    });
    return [
      ...stranded.map((label) => `item ${id} is left with the label ${label}`),
      ...waiting.map(([workflowId]) => `item ${id} waits for ${workflowId} in vain`),
    ];
  });
}

async function noSlotIsStranded(world: World): Promise<string[]> {
  const { usage, readiness } = await world.daemon.status();
  const held = usage.activeRuns + Object.values(usage.byWorkflow).filter(({ active }) => active !== 0).length;
  return [
    ...unless(readiness.ready, "the daemon is not ready"),
    ...unless(held === 0, "the daemon holds slots that no run has"),
    ...world.runs().flatMap(({ id }) => unless(!world.daemon.isRunningHooks(id), `${id} still holds its item's lock`)),
  ];
}

function scheduleGoesOn(world: World): string[] {
  const { database, timeline, setup } = world;
  const firings = [...database.firings.values()];
  const isRecent = ({ decision, scheduledFor }) =>
    decision === "started" && Date.parse(scheduledFor) >= timeline.wall - LONGEST_CRON_PERIOD_MS;
  return [
    ...unless(setup.workflows.tick?.trigger.type !== "schedule" || firings.some(isRecent), "the schedule has stopped"),
    ...firings.flatMap(({ decision, runId, scheduledFor }) => {
      const run = world.runs().find((each) => each.scheduledFor === scheduledFor);
      const agrees = decision === "started" ? run?.id === runId : !run;
      return unless(agrees, `the slot ${scheduledFor} is ${decision}, and its run is ${run?.id}`);
    }),
  ];
}
