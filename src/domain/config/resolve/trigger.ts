import { cronProblem, timezoneProblem } from "../../cron.ts";
import type { Place } from "../place.ts";
import type { WrittenTrigger } from "../schema/workflow.ts";
import type { SourceConfig, Trigger } from "../types.ts";
import type { Context } from "./context.ts";
import { findSources } from "./sources.ts";
import { requireExactlyOne } from "./values.ts";

/** `sources` is `null` if the trigger names none, and empty when a fault hides which are meant. */
export function resolveTrigger(
  written: WrittenTrigger | undefined,
  at: Place,
  context: Context,
): { trigger: Trigger; sources: SourceConfig[] | null; hasItems: boolean } {
  if (!written) return { trigger: { type: "manual" }, sources: [], hasItems: true };
  const hasItems = written.type === "source";
  const ids = written.sources ?? (written.source === undefined ? undefined : [written.source]);
  const hasSources = hasItems || !!ids || at.key("source").damaged || at.key("sources").damaged;
  const sources = hasSources ? sourcesOf(written, at, context) : null;
  if (written.type === "source") return { trigger: { type: written.type, sources: ids ?? [] }, sources, hasItems };

  const named = ids && { sources: ids };
  if (written.type === "manual") return { trigger: { type: written.type, ...named }, sources, hasItems };
  const cron = written.cron.trim();
  const timezone = written.timezone?.trim() ?? "UTC";
  for (const [key, problem] of Object.entries({ cron: cronProblem(cron), timezone: timezoneProblem(timezone) })) {
    if (problem) at.key(key).error(problem);
  }
  const catchUp = written.catch_up ?? "none";
  return { trigger: { type: written.type, cron, timezone, catchUp, ...named }, sources, hasItems };
}

function sourcesOf(written: WrittenTrigger, at: Place, context: Context): SourceConfig[] {
  requireExactlyOne(written, ["source", "sources"], at);
  if (written.sources) return findSources(written.sources, at.key("sources"), context.sources);
  const source = written.source && context.sources.find(written.source, at.key("source"));
  return source ? [source] : [];
}
