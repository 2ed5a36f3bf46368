import type * as Api from "../domain/api/replies.ts";
import { bad, doubtful, good, type Cell } from "./output.ts";
import { roughDuration } from "./words.ts";

/** The random last part of the id. */
export function shortId(runId: string): string {
  return runId.slice(runId.lastIndexOf("-") + 1);
}

/** A completed run is shown by its result, which is what a reader wants to know. */
export function stateOf(run: Api.Run): Cell {
  if (run.status === "recovery_pending") return bad(run.status);
  if (run.active) return { text: run.status, style: "cyan" };
  if (run.outcome === "success") return good(run.outcome);
  if (run.outcome === "failure") return bad(run.outcome);
  return run.outcome === "cancelled" ? doubtful(run.status) : bad(run.status);
}

export function messageOfRun(run: Api.Run): string {
  const progress = run.progress === null ? null : `${Math.round(run.progress)}%`;
  const parts = run.active
    ? [progress, run.statusMessage]
    : [run.lifecycleFailed ? "(a hook failed)" : null, run.resultMessage ?? run.finalReason];
  return parts.filter(Boolean).join(" ");
}

export function timeTaken(run: Api.Run): string | null {
  const ms = run.active && run.startedAt ? Date.now() - Date.parse(run.startedAt) : run.durationMs;
  return ms === null ? null : roughDuration(ms);
}
