// What the run chart knows and hears, and the endings that follow from it.
import type { Workflow } from "../domain/config/types.ts";
import { cancelled, closingHookOf, type Ending } from "../domain/endings.ts";
import type { TriggerType } from "../domain/records.ts";
import type { Step } from "../domain/steps.ts";

export interface RunContext {
  runId: string;
  trigger: TriggerType;
  hasItem: boolean;
  definedHooks: string[];
  hasCheckout: boolean;
  /** 0 without `execute.verify`. */
  verifyAttempts: number;
  budgetUsd: number | null;
  step: Step;
  failedChecks: number;
  /** How often it has waited out a usage limit. */
  waits: number;
  /** How the work ended, while it is being verified or waits. */
  workEnding: Ending | null;
  costUsd: number | null;
  isOverBudget: boolean;
  /** It reached `starting`, so it owes its item a closing hook. */
  began: boolean;
  cancelReason: string | null;
  ending: Ending | null;
  closingHook: string | null;
  raisedBlock: boolean;
  /** Why it needs a person. */
  problem: string | null;
}

export type RunInput = Pick<
  RunContext,
  "runId" | "trigger" | "hasItem" | "definedHooks" | "hasCheckout" | "verifyAttempts" | "budgetUsd" | "step"
> &
  Partial<RunContext>;

export type RunEvent =
  | { type: "item.confirmed" }
  | { type: "item.withdrawn"; reason: string }
  | { type: "item.unreadable"; problem: string; outage: boolean }
  | { type: "hook.finished"; hook: string; failure: { action: string; outage: boolean } | null }
  | { type: "checkout.made" | "worker.launched" | "slot.granted" }
  | { type: "checkout.failed"; problem: string; outage: boolean }
  | { type: "usage.reported"; costUsd: number }
  | { type: "worker.gone"; ending: Ending }
  | { type: "cancel.requested"; reason: string }
  | { type: "ending.counted"; raisedBlock: boolean }
  | { type: "files.tidied" }
  | { type: "supervision.lost"; problem: string }
  | { type: "recovery.retried"; assumeGone: boolean };

export const UNBLOCKED: Ending = { status: "completed", reason: "retry block cleared", counted: false };
export const WRITTEN_OFF: Ending = {
  status: "crashed",
  reason: "worker was declared gone by an operator",
  counted: false,
};

export function closingHookFor(context: RunContext, ending: Ending): string | null {
  if (context.trigger === "unblock") return "on_retry_unblock";
  return context.began ? closingHookOf(ending, context.definedHooks) : null;
}

export function overBudget(reason: string, { exitCode, endedAt }: Ending): Ending {
  return { ...cancelled(reason), exitCode, endedAt, overBudget: true };
}

/** A job may have ended by itself before the cancel, while no daemon ran. That stands only if it was the last one. */
export function endingAfterCancel(context: RunContext, ending: Ending): Ending {
  const reason = context.cancelReason ?? "";
  if (context.isOverBudget) return overBudget(reason, ending);
  const wasLast = context.step.kind === "work" && context.verifyAttempts === 0 && !ending.trouble;
  return wasLast || ending.status === "timed_out" ? ending : { ...cancelled(reason), endedAt: ending.endedAt };
}

/** What the run chart has to know of its workflow. */
export function chartFactsOf({ hooks, execute, budget }: Workflow): Omit<RunInput, "runId" | "trigger" | "hasItem"> {
  return {
    definedHooks: Object.keys(hooks),
    hasCheckout: !!execute.checkout,
    verifyAttempts: execute.verify?.attempts ?? 0,
    budgetUsd: budget.perRunUsd,
    step: execute.setup ? { kind: "setup", round: 0 } : { kind: "work", round: 1 },
  };
}
