// What the retry-block chart knows and hears, and how it counts runs and failures.
import { backoffMs } from "../domain/backoff.ts";
import type { Workflow } from "../domain/config/types.ts";
import { DAY } from "../domain/duration.ts";
import type { Ending } from "../domain/endings.ts";
import type { Listening } from "../domain/follow-ups.ts";
import type { FinalStatus, Standing } from "../domain/records.ts";

export const RUN_WINDOW_MS = DAY;
const MOST_RUNS_REMEMBERED = 100;

export interface RetryBlockContext extends Omit<Standing, "itemKey"> {
  /** `null`: the whole workflow, which has no items. */
  itemKey: string | null;
  failures: number;
  failedRunIds: string[];
  /** The automatic runs of the last 24 hours. */
  recentRuns: { runId: string; at: number }[];
  last: { runId: string; status: FinalStatus; reason: string } | null;
  blocked: boolean;
}

export type BlockCause = "failures" | "runs" | "budget";

export type RetryBlockEvent =
  | { type: "start.proposed"; maxRuns: number }
  | { type: "run.began"; runId: string; counts: boolean; handled: Standing["handled"]; isFollowUp: boolean }
  | { type: "follow_up.called"; max: number }
  | {
      type: "run.ended";
      runId: string;
      ending: Ending;
      maxFailures: number;
      repeat: Workflow["repeat"];
      pollingIntervalMs: number;
      /** From where to listen for follow-ups, if the workflow has them. */
      heard: Omit<Listening, "count" | "exhausted"> | null;
    }
  | { type: "item.unmatched" | "item.closed" | "backoff.over" | "block.cleared" };

export function recentAt(context: RetryBlockContext, now: number): RetryBlockContext["recentRuns"] {
  return context.recentRuns.filter((run) => run.at > now - RUN_WINDOW_MS);
}

export function tally(context: RetryBlockContext, runId: string, ending: Ending): Partial<RetryBlockContext> {
  const last = { runId, status: ending.status, reason: ending.reason };
  if (ending.businessResult === "success") return { last, failures: 0, failedRunIds: [] };
  if (!ending.counted) return { last };
  const failedRunIds = [...context.failedRunIds, runId].slice(-MOST_RUNS_REMEMBERED);
  return { last, failures: context.failures + 1, failedRunIds };
}

/** How long the item rests after a run whose ending is already tallied. */
export function restMs(
  context: RetryBlockContext,
  { ending, repeat, pollingIntervalMs }: Extract<RetryBlockEvent, { type: "run.ended" }>,
): number {
  const failures = ending.status === "completed" ? 0 : context.failures;
  return failures === 0 && repeat === "always" ? pollingIntervalMs : backoffMs(pollingIntervalMs, failures);
}
