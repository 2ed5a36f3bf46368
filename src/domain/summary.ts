// What a person who was away needs to know: which runs failed, and what was spent.
import type { SpentInAll, WorkflowSpent } from "./api/summary-replies.ts";
import type { ActionRecord, RunRecord } from "./records.ts";
import { addUsage, UNKNOWN_USAGE } from "./usage.ts";

/** How far back spend is kept, and so how far a summary reaches. */
export const SPEND_DAYS = 35;

/** A question is no failure, and neither is a cancel, unless it blocked the item, as a budget stop does. */
function workFailed({ status, businessResult, question, blockId }: RunRecord): boolean {
  if (status === "cancelled") return blockId !== null;
  return status !== "completed" || (businessResult === "failure" && !question);
}

/** A failed hook counts, since good work that was never delivered is not done. */
export function hasFailed(run: RunRecord): boolean {
  return !run.active && (workFailed(run) || run.lifecycleStatus === "failed");
}

export function failureReason(run: RunRecord, actions: ActionRecord[]): string {
  const said = run.resultMessage?.trim();
  // The ordinary reason for a reported failure only says that it was reported.
  const reason = said && run.finalReason?.startsWith("exit code 0") ? null : run.finalReason;
  const ofWork = workFailed(run) ? [[reason, said].filter(Boolean).join(": ")] : [];
  const ofHooks = actions
    .filter(({ status }) => status === "failed")
    .map(({ hook, name, lastError }) => `${hook} action '${name}' failed: ${lastError?.message}`);
  return [...ofWork, ...ofHooks].join("; ");
}

/** A workflow may have any number of parts. */
export function spentInAll(parts: WorkflowSpent[]): SpentInAll {
  const workflows = [...Map.groupBy(parts, ({ workflowId }) => workflowId)]
    .map(([workflowId, own]) => ({ workflowId, ...sumOf(own) }))
    .sort((a, b) => (b.costUsd ?? -1) - (a.costUsd ?? -1) || (a.workflowId < b.workflowId ? -1 : 1));
  return { ...sumOf(parts), workflows };
}

function sumOf(parts: WorkflowSpent[]) {
  const { costUsd, inputTokens, outputTokens } = parts.reduce(
    (sum, part) => addUsage(sum, { ...UNKNOWN_USAGE, ...part }),
    UNKNOWN_USAGE,
  );
  return { costUsd, inputTokens, outputTokens, unknownRuns: parts.reduce((sum, part) => sum + part.unknownRuns, 0) };
}
