// What stands in the way of an automatic start, as far as it can be told without waiting.
import type { Workflow } from "../../domain/config/types.ts";
import type { Item } from "../../domain/item.ts";
import { iso, type RunRecord } from "../../domain/records.ts";
import { pauseReason } from "../../domain/restraints.ts";
import { type Core, globalLimit, settingsOf } from "../core.ts";
import { pauseFor, restraintOn } from "./allowances.ts";
import type { Lane, Verdict } from "./lane.ts";

type Subject = Pick<Item, "key" | "sourceId">;

/** Slots that a dry run has already handed out in its mind. */
export interface Pretended {
  total: number;
  bySource: Map<string, number>;
}

const GATE_REASONS = {
  recovering: "the daemon is still recovering",
  paused: "the scheduler is paused",
  draining: "the daemon is draining",
  stopping: "the daemon is stopping",
  stopped: "the daemon is stopping",
};

export function gateReason({ system: { gate, storageError } }: Core): string | null {
  if (gate !== "running") return GATE_REASONS[gate];
  return storageError && `the database cannot be written: ${storageError}`;
}

/** What stops every candidate of the workflow alike. */
export function workflowObstacle(
  core: Core,
  workflow: Workflow,
  { pretended = 0, keepsNoSlot = false } = {},
): Verdict | null {
  if (!settingsOf(core, workflow).enabled) return { decision: "workflow_unavailable", reason: "workflow is disabled" };
  const closed = gateReason(core);
  if (closed) return { decision: "gate_closed", reason: closed };
  const obstacle = restraintOn(core, workflow) ?? limitObstacle(core, workflow, pretended);
  if (obstacle || keepsNoSlot || workflow.trigger.type !== "source") return obstacle;
  const claimants = slotClaimants(core, workflow);
  const isKept = core.ledger.slotsUsed() + pretended + claimants.length >= globalLimit(core);
  return isKept ? { decision: "global_limit", reason: `the free slot is kept for ${claimants[0]}` } : null;
}

export const hasFreeSlot = (core: Core) => core.ledger.slotsUsed() < globalLimit(core);

function limitObstacle(core: Core, workflow: Workflow, pretended: number): Verdict | null {
  const [own, ownLimit] = [core.ledger.slotsUsed(workflow.id) + pretended, settingsOf(core, workflow).maxConcurrent];
  if (own >= ownLimit)
    return { decision: "workflow_limit", reason: `workflow limit reached (${own}/${ownLimit} active)` };
  const [all, limit] = [core.ledger.slotsUsed() + pretended, globalLimit(core)];
  return all >= limit ? { decision: "global_limit", reason: `global limit reached (${all}/${limit} active)` } : null;
}

export function blockObstacle(core: Core, workflow: Workflow, itemKey: string | null): Verdict | null {
  const block = core.ledger.block(workflow.id, itemKey);
  return block ? { decision: "blocked", reason: `retry block ${block.id}: ${block.reason}`, blockId: block.id } : null;
}

/** What keeps a run in the status `waiting` from going on now. */
export function whyItWaits(core: Core, run: RunRecord): Verdict | null {
  const reserved = core.runs.get(run.id).definition.workflow;
  const pause = pauseFor(core, reserved);
  if (pause) return { decision: "usage_limit", reason: pauseReason(pause) };
  const current = core.config.workflows[run.workflowId];
  // A person asked for a manual run, so only what would make it fail or overfill the machine holds it.
  if (current && run.triggerType !== "manual") return workflowObstacle(core, current, { keepsNoSlot: true });
  const closed = gateReason(core);
  return closed ? { decision: "gate_closed", reason: closed } : limitObstacle(core, current ?? reserved, 0);
}

/** What stops this item, whether or not a slot is free. */
export function itemHold(core: Core, workflow: Workflow, { key }: Subject): Verdict | null {
  const holder = core.ledger.lockHolder(workflow.id, key);
  const wait = holder?.status === "waiting" && whyItWaits(core, holder);
  if (wait) return { ...wait, reason: `run ${holder.id} keeps this item and waits: ${wait.reason}`, runId: holder.id };
  if (holder) return { decision: "locked", reason: `run ${holder.id} is working on this item`, runId: holder.id };
  const closing = core.ledger.closingRunOn(key);
  if (closing) {
    const reason = `run ${closing.id} of ${closing.workflowId} is still finalizing on this item`;
    return { decision: "locked", reason, runId: closing.id };
  }
  const blocked = blockObstacle(core, workflow, key);
  if (blocked) return blocked;
  const standing = core.ledger.standing(workflow.id, key);
  // A resting item would not start when its backoff ends, so that is not its reason.
  if (!standing?.backoffUntil || restVerdict(core, workflow, key)) return null;
  return { decision: "backoff", reason: `waiting until ${iso(standing.backoffUntil)} after its last run` };
}

export function restVerdict(core: Core, workflow: Workflow, itemKey: string): Verdict | null {
  if (core.lanes.get(workflow.id)?.followUps.has(itemKey)) return null;
  const handled = workflow.repeat !== "always" && core.ledger.standing(workflow.id, itemKey)?.handled;
  if (!handled) return null;
  const orCommit = workflow.repeat === "on_new_commit" ? ", or has a new commit" : "";
  const reason = `already handled by run ${handled.runId}; it starts again once it has stopped matching and matches again${orCommit}`;
  return { decision: "already_handled", reason, runId: handled.runId };
}

export function obstacleTo(core: Core, workflow: Workflow, item: Subject, pretended?: Pretended): Verdict | null {
  return (
    workflowObstacle(core, workflow, { pretended: pretended?.total }) ??
    itemObstacle(core, workflow, item, pretended?.bySource.get(item.sourceId))
  );
}

/** What stops this item while the workflow's other items may start. */
export function itemObstacle(core: Core, workflow: Workflow, item: Subject, pretended = 0): Verdict | null {
  return sourceObstacle(core, workflow, item.sourceId, pretended) ?? itemHold(core, workflow, item);
}

function sourceObstacle(core: Core, workflow: Workflow, sourceId: string, pretended: number): Verdict | null {
  const [active, limit] = [core.ledger.slotsUsed(workflow.id, sourceId) + pretended, workflow.maxConcurrentPerSource];
  if (limit === null || active < limit) return null;
  return { decision: "source_limit", reason: `limit for source ${sourceId} reached (${active}/${limit} active)` };
}

/** Without this, a backlog would take every freed slot before a cron workflow or one with slow checks could. */
function slotClaimants(core: Core, asking: Workflow): string[] {
  const owing = [...core.owingWorkflows].filter((id) => {
    const workflow = core.config.workflows[id];
    return workflow && !workflowObstacle(core, workflow) && !blockObstacle(core, workflow, null);
  });
  const outranks = ({ workflow }: Lane) => settingsOf(core, workflow).priority > settingsOf(core, asking).priority;
  return [
    ...owing.map((id) => `${id}, which is catching up on a cron slot`),
    ...[...core.slowLanes].filter(outranks).map(({ workflow }) => `${workflow.id}, whose checks are still running`),
  ];
}
