// Admission for cron slots.
import type { Workflow } from "../../domain/config/types.ts";
import { missedReason, SLOT_TOLERANCE_MS } from "../../domain/cron-slots.ts";
import { messageOf } from "../../domain/errors.ts";
import type { FiringDecision } from "../../domain/records.ts";
import type { SlotInput } from "../../machines/workflow.ts";
import { workflowAt } from "../addresses.ts";
import { type Core, settingsOf, sourceIdsOf } from "../core.ts";
import type { EventOf, Task } from "../durable/binding.ts";
import { blockObstacle, workflowObstacle } from "./obstacles.ts";
import { reserve } from "./reserve.ts";

export interface SlotObstacle {
  decision: FiringDecision;
  reason: string | null;
}

const GATE_DECISIONS = {
  recovering: "skipped_not_ready",
  running: "skipped_not_ready",
  paused: "skipped_paused",
  draining: "skipped_draining",
  stopping: "skipped_draining",
  stopped: "skipped_draining",
} as const;

export function slotObstacle(core: Core, workflow: Workflow): SlotObstacle | null {
  const obstacle = workflowObstacle(core, workflow) ?? blockObstacle(core, workflow, null);
  if (!obstacle) return null;
  const { decision, reason } = obstacle;
  if (decision === "workflow_unavailable") return { decision: "skipped_disabled", reason };
  if (decision === "gate_closed") return { decision: GATE_DECISIONS[core.system.gate], reason };
  if (decision === "budget" || decision === "usage_limit" || decision === "outside_hours")
    return { decision: `skipped_${decision}`, reason };
  return { decision: decision === "blocked" ? "skipped_blocked" : "skipped_limit", reason };
}

/** Collects the slots that one commit lets through, and decides them by priority. */
export function slotAdmission(core: Core): (slot: SlotInput, task: Task<"workflow">) => Promise<void> {
  const proposals: { slot: SlotInput; task: Task<"workflow">; workflow: Workflow; priority: number }[] = [];
  return async (slot, task) => {
    const workflow = core.config.workflows[slot.workflowId];
    if (!workflow) return;
    const isFirst = proposals.push({ slot, task, workflow, priority: settingsOf(core, workflow).priority }) === 1;
    if (!isFirst) return;
    await Promise.resolve();
    const inOrder = proposals
      .splice(0)
      .sort((a, b) => b.priority - a.priority || (a.workflow.id < b.workflow.id ? -1 : 1));
    // The answer is sent in the same turn, so that the firing and its run are committed together.
    for (const each of inOrder) if (!each.task.signal.aborted) each.task.send(decide(core, each.workflow, each.slot));
  };
}

/** Lets the workflows that owe a slot try again, unless they would only be told to wait. */
export function offerCatchUp(core: Core): void {
  for (const id of core.owingWorkflows) {
    const workflow = core.config.workflows[id];
    const decision = workflow && slotObstacle(core, workflow)?.decision;
    if (!decision || endsTheWait(decision)) core.host.send(workflowAt(id), { type: "capacity.freed" });
  }
}

/** Starts the slot's run for as many of the sources as the limits allow, and returns those that have to wait. */
export function startSources(core: Core, workflow: Workflow, slot: number, sourceIds: string[]): string[] {
  const left = sourceIds.filter((id) => sourceIdsOf(workflow).includes(id));
  while (left.length > 0) {
    const obstacle = slotObstacle(core, workflow);
    if (!obstacle) {
      reserve(core, { workflow, trigger: "schedule", slot, sourceId: left.shift() });
    } else if (endsTheWait(obstacle.decision)) {
      core.logger.info(`${workflow.id} skipped ${left.splice(0).join(", ")}: ${obstacle.reason}`, {
        workflowId: workflow.id,
      });
    } else break;
  }
  return left;
}

function endsTheWait(decision: FiringDecision): boolean {
  return decision === "skipped_blocked" || decision === "skipped_disabled";
}

function decide(core: Core, workflow: Workflow, { slot, owed, conditionsMet }: SlotInput): EventOf<"workflow"> {
  // The proposal waited for a commit, which a failing disk can hold up for long.
  if (!owed && !conditionsMet && core.clock.now() - slot > SLOT_TOLERANCE_MS) {
    return { type: "slot.decided", decision: "skipped_missed", reason: missedReason(false) };
  }
  const obstacle = slotObstacle(core, workflow);
  if (obstacle) return { type: "slot.decided", ...obstacle };
  if (!conditionsMet && workflow.conditions.workflow.length > 0) return { type: "slot.needs_conditions" };
  try {
    const [sourceId, ...others] = sourceIdsOf(workflow);
    const runId = reserve(core, { workflow, trigger: "schedule", slot, sourceId }).id;
    return {
      type: "slot.decided",
      decision: "started",
      reason: null,
      runId,
      sourcesLeft: startSources(core, workflow, slot, others),
    };
  } catch (error) {
    return { type: "slot.decided", decision: "start_failed", reason: messageOf(error) };
  }
}
