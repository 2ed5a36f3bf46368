import { messageOf } from "../../domain/errors.ts";
import { compareItems } from "../../domain/planning-order.ts";
import { iso } from "../../domain/records.ts";
import { retryBlockAt } from "../addresses.ts";
import { type Core, settingsOf } from "../core.ts";
import {
  checkFilter,
  checkItemConditions,
  checkShellFilter,
  checkTrust,
  checkWorkflowConditions,
  type Examination,
  guarded,
  hasBeenRearmed,
  sourceFor,
} from "./examine.ts";
import type { Candidate, Lane, Verdict } from "./lane.ts";
import { hasFreeSlot, itemHold, itemObstacle, obstacleTo, restVerdict, workflowObstacle } from "./obstacles.ts";
import { cuePlanning, rearm, tellDecision } from "./proposals.ts";
import { reserve } from "./reserve.ts";

interface Cursor {
  lane: Lane;
  priority: number;
  next: Candidate | undefined;
  rest: Iterator<Candidate, undefined>;
  /** The workflow's conditions are asked once in a pass. */
  conditions?: Promise<Verdict | null>;
}

/** How long one candidate's checks may keep the other workflows waiting. */
const PATIENCE_MS = 1_000;

/** Goes through all workflows' proposals in priority order, for as long as slots are free. */
export async function admitProposals(core: Core, signal: AbortSignal): Promise<void> {
  const step = { startedAt: iso(core.clock.now()), finishedAt: null, skipped: null, startedRunIds: [] as string[] };
  const lanes = [...core.lanes.values()].filter((lane) => lane.hasQueue);
  let cursors: Cursor[] = [];
  for (const lane of hasFreeSlot(core) ? lanes : []) {
    if (lane.isBeingChecked || workflowObstacle(core, lane.workflow)) continue;
    if (lane.priorityGroups.length > 0) await rankByCostlyFields(core, lane, signal);
    const rest = lane.waiting();
    const next = rest.next().value;
    if (next) cursors.push({ lane, priority: settingsOf(core, lane.workflow).priority, next, rest });
  }

  while (!signal.aborted && cursors.length > 0 && hasFreeSlot(core)) {
    const cursor = cursors.reduce((best, other) => (compareCursors(other, best) < 0 ? other : best));
    if (!canGoOn(core, cursor)) {
      // What stops one often stops them all, such as a pause.
      cursors = cursors.filter((other) => canGoOn(core, other));
      continue;
    }
    const checked = !passOverHeld(core, cursor) && considerNext(core, cursor, step.startedRunIds);
    const isSlow = checked && !(await finishesInTime(core, checked));
    if (isSlow) void goOnAlone(core, cursor, checked);
    if (isSlow || !cursor.next) cursors = cursors.filter((other) => other !== cursor);
  }
  // The pass that took over has left out the lane that this one was waiting for.
  if (signal.aborted) return cuePlanning(core);
  for (const lane of lanes) decideTheRest(core, lane);
  core.lastPlanningStep = { ...step, finishedAt: iso(core.clock.now()) };
}

function canGoOn(core: Core, { lane, next }: Cursor): boolean {
  return !!next && !lane.isBeingChecked && isCurrent(core, lane) && !workflowObstacle(core, lane.workflow);
}

/** Decides the next candidates that are locked, blocked or backing off, which takes no wait. Returns whether any were. */
function passOverHeld(core: Core, cursor: Cursor): boolean {
  const { lane, next: first } = cursor;
  for (; cursor.next?.queued; cursor.next = cursor.rest.next().value) {
    const obstacle = itemObstacle(core, lane.workflow, cursor.next.item);
    if (!obstacle) break;
    decide({ core, lane, candidate: cursor.next }, obstacle);
  }
  return cursor.next !== first;
}

async function considerNext(core: Core, cursor: Cursor, startedRunIds: string[]): Promise<void> {
  const { lane } = cursor;
  const candidate = cursor.next as Candidate;
  cursor.next = cursor.rest.next().value;
  if (!candidate.queued) return;
  lane.isBeingChecked = true;
  try {
    await consider({ core, lane, candidate, signal: lane.checks.signal }, cursor, startedRunIds);
  } finally {
    lane.isBeingChecked = false;
  }
}

function finishesInTime({ clock }: Core, work: Promise<void>): Promise<boolean> {
  return new Promise((resolve, reject) => {
    const cancel = clock.at(clock.now() + PATIENCE_MS, () => resolve(false));
    work.finally(cancel).then(() => resolve(true), reject);
  });
}

/** A workflow with slow checks finishes its pass beside the later ones, which keep a slot for it if it outranks them. */
async function goOnAlone(core: Core, cursor: Cursor, checked: Promise<void>): Promise<void> {
  const { lane } = cursor;
  core.slowLanes.add(lane);
  try {
    await checked;
    while (canGoOn(core, cursor)) if (!passOverHeld(core, cursor)) await considerNext(core, cursor, []);
  } catch (error) {
    core.logger.error(`Planning for ${lane.workflow.id} failed: ${messageOf(error)}`, { workflowId: lane.workflow.id });
  }
  core.slowLanes.delete(lane);
  // A slow condition that says no would be asked again by the very pass that its answer cues, and so on for ever.
  // It is asked again at the next poll.
  const objection = await cursor.conditions?.catch(() => null);
  if (objection)
    for (const candidate of lane.waiting()) park({ core, lane, candidate, signal: lane.checks.signal }, objection);
  cuePlanning(core);
}

/** Priority rules on costly fields need them for every candidate, before any can be said to be first. */
export async function rankByCostlyFields(core: Core, lane: Lane, signal: AbortSignal): Promise<void> {
  for (const candidate of lane.waiting()) {
    if (candidate.resolved !== candidate.item || signal.aborted) continue;
    const { source } = sourceFor(core, lane, candidate.item);
    const resolved = await source.resolve(candidate.item, lane.priorityGroups, { signal }).catch(() => candidate.item);
    lane.rerank(candidate, resolved, core.clock.now());
  }
}

/** The candidate's verdict as things stand, for one that the last pass may not have reached. */
export function standingVerdict(core: Core, { workflow }: Lane, { item, queued, verdict }: Candidate): Verdict | null {
  if (!queued) return verdict;
  const resting = !itemHold(core, workflow, item) && restVerdict(core, workflow, item.key);
  return resting || obstacleTo(core, workflow, item);
}

async function consider(examination: Examination, cursor: Cursor, startedRunIds: string[]): Promise<void> {
  const { core, lane, candidate, signal } = examination;
  const { workflow } = lane;
  const { item } = candidate;
  const resting = restVerdict(core, workflow, item.key);
  const stillResting = resting && (await guarded(() => reviewRest(examination, resting)));
  if (stillResting) return park(examination, stillResting);

  const objection = await (cursor.conditions ??= checkWorkflowConditions(examination));
  if (objection) return decide(examination, objection);
  const rejection = await guarded(
    async () =>
      (await checkFilter(examination)) ??
      (await checkTrust(examination)) ??
      (await checkShellFilter(examination)) ??
      (await checkItemConditions(examination)),
  );
  if (signal.aborted || !isCurrent(core, lane)) return;
  if (rejection) return park(examination, rejection);

  // The checks took time, in which the item may have changed and anything else may have happened.
  const latest = lane.candidates.get(item.key);
  if (latest !== candidate && latest?.item.updatedAt !== item.updatedAt) return;
  const verdict = admit(examination);
  if (verdict.decision === "started" && verdict.runId) startedRunIds.push(verdict.runId);
  decide(examination, verdict);
}

/** Checks gate, limits, lock and block, and reserves, in one synchronous step. */
function admit({ core, lane, candidate }: Examination): Verdict {
  const { workflow } = lane;
  const { item } = candidate;
  const inTheWay = () => obstacleTo(core, workflow, item) ?? restVerdict(core, workflow, item.key);
  if (!inTheWay() && workflow.repeat !== "always") {
    const maxRuns = workflow.retry.maxRunsPerItem;
    core.host.send(retryBlockAt(workflow.id, item.key), { type: "start.proposed", maxRuns });
  }
  const obstacle = inTheWay();
  if (obstacle) return obstacle;
  const listening = candidate.isFollowUp ? core.ledger.standing(workflow.id, item.key)?.listening : null;
  const continues = listening ? core.runs.find(listening.runId)?.record : undefined;
  const runId = reserve(core, { workflow, trigger: continues ? "follow_up" : "source", item, continues }).id;
  if (lane.followUps.delete(item.key)) lane.propose(item.key, item, core.clock.now());
  return { decision: "started", reason: `run ${runId} started`, runId };
}

/** Re-arms an item that has stopped matching in a way that its listing does not show. */
async function reviewRest(examination: Examination, resting: Verdict): Promise<Verdict | null> {
  const { core, lane, candidate, signal } = examination;
  const rearmIfUnchanged = () => {
    const isSameRest = core.ledger.standing(lane.workflow.id, candidate.item.key)?.handled?.runId === resting.runId;
    if (isSameRest && !signal.aborted) rearm(core, lane, candidate.item.key);
  };
  if (await hasBeenRearmed(examination)) {
    rearmIfUnchanged();
    return null;
  }
  // Costly fields may come from a list that lags, and a wrong "no" would have the item run twice.
  const suspected = await checkFilter(examination);
  const rejection =
    (suspected?.decision === "filtered" ? await checkFilter(examination, true) : suspected) ??
    (lane.workflow.shellFilter && ((await checkTrust(examination)) ?? (await checkShellFilter(examination))));
  if (rejection?.decision !== "filtered" && rejection?.decision !== "shell_filter_rejected") return resting;
  rearmIfUnchanged();
  return rejection;
}

function decide({ core, lane, candidate }: Omit<Examination, "signal">, verdict: Verdict): void {
  const { key } = candidate.item;
  candidate.verdict = verdict;
  if (verdict.decision === "started") lane.started.set(key, { ...candidate });
  const isOwnRun = verdict.decision === "locked" && core.ledger.lockHolder(lane.workflow.id, key);
  if (!isOwnRun) tellDecision(core, lane, key, verdict);
}

/** Such a verdict holds until the item is read again, so a run's end does not repeat its requests and scripts. */
function park(examination: Examination, verdict: Verdict): void {
  if (examination.signal.aborted) return;
  examination.candidate.queued = false;
  decide(examination, verdict);
}

function decideTheRest(core: Core, lane: Lane): void {
  for (const candidate of lane.undecided) {
    lane.undecided.delete(candidate);
    const verdict = !candidate.verdict && standingVerdict(core, lane, candidate);
    if (verdict) decide({ core, lane, candidate }, verdict);
  }
}

function isCurrent(core: Core, lane: Lane): boolean {
  return !lane.checks.signal.aborted && core.lanes.get(lane.workflow.id) === lane;
}

function compareCursors(a: Cursor, b: Cursor): number {
  return (
    b.priority - a.priority ||
    compareItems(a.next as Candidate, b.next as Candidate) ||
    (a.lane.workflow.id < b.lane.workflow.id ? -1 : 1)
  );
}
