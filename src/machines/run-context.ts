// What the run chart knows and hears.
import type { Workflow } from "../domain/config/types.ts";
import type { Ending } from "../domain/endings.ts";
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
