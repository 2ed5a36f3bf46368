// What the workflow chart knows and hears, and how a decided slot changes it.
import type { Trigger } from "../domain/config/types.ts";
import { type CronTrigger, type Firing, startsSeries } from "../domain/cron-slots.ts";
import type { FiringDecision } from "../domain/records.ts";
import type { Allowance } from "../domain/restraints.ts";

export interface WorkflowContext {
  workflowId: string;
  schedule: CronTrigger | null;
  /** Every slot up to this instant is dealt with. It never moves back, so a clock that does repeats no slot. */
  cursor: number;
  /** Slots up to this instant passed while no daemon ran. */
  upSince: number;
  nextSlot: number | null;
  /** The slot being decided. */
  slot: number | null;
  /** The slot that `catch_up: latest` still has to run. */
  owedSlot: number | null;
  /** The sources whose run for a started slot has found no free slot yet. */
  leftovers: { slot: number; sourceIds: string[] } | null;
  lastDecision: FiringDecision | null;
  allowance: Allowance;
}

export type WorkflowEvent =
  | { type: "configured"; enabled: boolean; trigger: Trigger }
  | { type: "removed" | "slot.due" | "capacity.freed" }
  | { type: "items.listed"; sourceId: string }
  | { type: "items.changed"; sourceId: string; itemIds: string[] }
  | { type: "slot.needs_conditions" | "conditions.met" }
  | { type: "slot.decided"; decision: FiringDecision; reason: string | null; runId?: string; sourcesLeft?: string[] }
  | { type: "sources.started"; sourcesLeft: string[] }
  | { type: "allowance.judged"; allowance: Allowance }
  | { type: "allowance.due" }
  | { type: "run.dropped"; slot: number; problem: string };

interface Settlement {
  changes: Partial<WorkflowContext>;
  /** `null` if the history has nothing new to say. */
  firing: Firing | null;
  catchesUpNow: boolean;
}

export function settle(
  context: WorkflowContext,
  slot: number,
  { decision, reason, runId, sourcesLeft }: Extract<WorkflowEvent, { type: "slot.decided" }>,
): Settlement {
  const series = startsSeries(decision);
  const wasOwed = slot === context.owedSlot;
  const mayRunLater = wasOwed
    ? decision === "skipped_limit" || (series && decision !== "skipped_disabled")
    : decision === "skipped_limit" || decision === "skipped_missed";
  const owes = mayRunLater && context.schedule?.catchUp === "latest";
  const olderSlot = series && !wasOwed ? context.owedSlot : null;
  const isRepeat = (wasOwed && owes) || (series && decision === context.lastDecision);
  const note = series ? "; further slots are not recorded while this state lasts" : "";
  const recordedReason = wasOwed && decision === "started" ? "caught up" : reason && reason + note;
  return {
    changes: {
      cursor: Math.max(context.cursor, slot),
      owedSlot: owes ? slot : olderSlot,
      leftovers: sourcesLeft?.length ? { slot, sourceIds: sourcesLeft } : context.leftovers,
      lastDecision: isRepeat ? context.lastDecision : decision,
    },
    firing: isRepeat ? null : { slot, decision, reason: recordedReason, ...(runId && { runId }) },
    catchesUpNow: owes && decision === "skipped_missed",
  };
}
