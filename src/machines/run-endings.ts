// The ways in which a run ends, each worked out from what the run chart knows and has just heard.
import {
  cancelled,
  closingHookOf,
  type Ending,
  overBudgetReason,
  setupFailed,
  verifyFailed,
} from "../domain/endings.ts";
import type { RunContext, RunEvent } from "./run-context.ts";

type On<Type extends RunEvent["type"]> = { context: RunContext; event: Extract<RunEvent, { type: Type }> };

export const unblocked: Ending = { status: "completed", reason: "retry block cleared", counted: false };

export const writtenOff: Ending = {
  status: "crashed",
  reason: "worker was declared gone by an operator",
  counted: false,
};

export const itemWithdrawn = ({ event }: On<"item.withdrawn">) => cancelled(event.reason);

export const itemUnreadable = ({ event }: On<"item.unreadable">) => startError(event.problem, event);

export const startHookFailed = ({ event: { failure } }: On<"hook.finished">) =>
  startError(`on_start action '${failure?.action}' failed`, failure);

export const checkoutFailed = ({ event }: On<"checkout.failed">) =>
  startError(`checkout failed: ${event.problem}`, event);

export const asTheJobDid = ({ event }: On<"worker.gone">) => event.ending;

export const notSetUp = ({ event }: On<"worker.gone">) => setupFailed(event.ending);

export const verified = ({ context, event }: On<"worker.gone">): Ending => ({
  ...event.ending,
  ...context.workEnding,
  endedAt: event.ending.endedAt,
});

export const notVerified = ({ context, event }: On<"worker.gone">) => verifyFailed(event.ending, context.workEnding);

export const budgetSpent = ({ context, event }: On<"worker.gone">) =>
  overBudget(overBudgetReason(context.costUsd, context.budgetUsd), event.ending);

export const cancelledWithNoJob = ({ context }: { context: RunContext }) => cancelled(context.cancelReason ?? "");

/** A job may have ended by itself before the cancel, while no daemon ran. That stands only if it was the last one. */
export function afterCancel({ context, event: { ending } }: On<"worker.gone">): Ending {
  const reason = context.cancelReason ?? "";
  if (context.isOverBudget) return overBudget(reason, ending);
  const wasLast = context.step.kind === "work" && context.verifyAttempts === 0 && !ending.trouble;
  return wasLast || ending.status === "timed_out" ? ending : { ...cancelled(reason), endedAt: ending.endedAt };
}

export function closingHookFor(context: RunContext, ending: Ending): string | null {
  if (context.trigger === "unblock") return "on_retry_unblock";
  return context.began ? closingHookOf(ending, context.definedHooks) : null;
}

function startError(reason: string, cause: { outage: boolean } | null): Ending {
  return { status: "start_error", reason, counted: !cause?.outage };
}

function overBudget(reason: string, { exitCode, endedAt }: Ending): Ending {
  return { ...cancelled(reason), exitCode, endedAt, overBudget: true };
}
