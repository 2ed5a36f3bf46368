// Admission for cron slots.
import type { Workflow } from "../../domain/config/types.ts";
import { missedReason, SLOT_TOLERANCE_MS } from "../../domain/cron-slots.ts";
import { messageOf } from "../../domain/errors.ts";
import type { FiringDecision } from "../../domain/records.ts";
import type { SlotInput } from "../../machines/workflow.ts";
import { workflowAt } from "../addresses.ts";
import { type Core, globalLimit, settingsOf, sourceIdsOf } from "../core.ts";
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

interface Proposal {
  slot: SlotInput;
  task: Task<"workflow">;
  workflow: Workflow;
  priority: number;
}

/** Collects the slots that one commit lets through, and decides them by priority. */
export function slotAdmission(core: Core) {
  const proposals: Proposal[] = [];
  /** The priority of each workflow that is asking its conditions about a slot. */
  const asking = new Map<string, number>();

  /** Otherwise a workflow with conditions would always lose the last free place to one without. */
  function mustWait({ workflow, priority }: Proposal): boolean {
    const ahead = [...asking].filter(([id, theirs]) => id !== workflow.id && theirs > priority).length;
    return ahead > 0 && !slotObstacle(core, workflow) && core.ledger.slotsUsed() + ahead >= globalLimit(core);
  }

  async function decideAll(): Promise<void> {
    // Lets the other proposals of the same commit come in first.
    await Promise.resolve();
    const inOrder = proposals
      .splice(0)
      .sort((a, b) => b.priority - a.priority || (a.workflow.id < b.workflow.id ? -1 : 1));
    for (const each of inOrder) {
      // A reload may have replaced it while the proposal waited.
      const workflow = core.config.workflows[each.workflow.id];
      if (each.task.signal.aborted || !workflow) continue;
      if (mustWait({ ...each, workflow })) proposals.push(each);
      // The answer is sent in the same turn, so that the firing and its run are committed together.
      else each.task.send(decide(core, workflow, each.slot));
    }
  }

  return {
    async propose(slot: SlotInput, task: Task<"workflow">): Promise<EventOf<"workflow"> | void> {
      const workflow = core.config.workflows[slot.workflowId];
      if (!workflow) return;
      // The proposal waited for a commit, which a failing disk can hold up for long.
      if (!slot.owed && !slot.conditionsMet && core.clock.now() - slot.slot > SLOT_TOLERANCE_MS) {
        return { type: "slot.decided", decision: "skipped_missed", reason: missedReason(false) };
      }
      proposals.push({ slot, task, workflow, priority: settingsOf(core, workflow).priority });
      return decideAll();
    },

    noteAsking(workflowId: string, isAsking: boolean): void {
      const workflow = core.config.workflows[workflowId];
      if (isAsking && workflow) asking.set(workflowId, settingsOf(core, workflow).priority);
      else if (asking.delete(workflowId)) void decideAll();
    },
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

function decide(core: Core, workflow: Workflow, { slot, conditionsMet }: SlotInput): EventOf<"workflow"> {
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
