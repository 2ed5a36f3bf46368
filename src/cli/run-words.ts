import type * as Api from "../domain/api/replies.ts";
import { Refusal } from "../domain/errors.ts";
import type { Client } from "./client.ts";
import { bad, doubtful, good, type Cell } from "./output.ts";
import { roughDuration } from "./words.ts";

const FULL_ID = /^run-\d{8}T\d{9}Z-\w{8}$/;

/** The random last part of the id. */
export function shortId(runId: string): string {
  return runId.slice(runId.lastIndexOf("-") + 1);
}

export async function resolveRunId(client: Client, prefix: string): Promise<string> {
  if (FULL_ID.test(prefix)) return prefix;
  if (prefix === "") throw new Refusal("usage", "The run's id is empty.");
  const { runs } = await client.get<Api.RunList>("/runs", { idPrefix: prefix, limit: 5 });
  const ids = runs.map(({ id }) => id);
  const [id, another] = ids;
  if (id === undefined) throw new Refusal("not_found", `No run's id begins with "${prefix}".`);
  if (another === undefined) return id;
  throw new Refusal("ambiguous_id", [`"${prefix}" fits several runs. Give more of the id:`, ...ids].join("\n  "));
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
