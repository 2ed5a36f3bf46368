import { cronProblem, timezoneProblem } from "../../cron.ts";
import type { Place } from "../place.ts";
import type { WrittenTrigger } from "../schema/workflow.ts";
import type { SourceConfig, Trigger } from "../types.ts";
import type { Context } from "./context.ts";
import { findSources } from "./sources.ts";
import { requireExactlyOne } from "./values.ts";

/** `sources` is `null` for a trigger without items, and empty when a fault hides which sources are meant. */
export function resolveTrigger(
  written: WrittenTrigger | undefined,
  at: Place,
  context: Context,
): { trigger: Trigger; sources: SourceConfig[] | null } {
  if (!written) return { trigger: { type: "manual" }, sources: [] };
  if (written.type === "manual") return { trigger: { type: written.type }, sources: null };
  if (written.type === "schedule") {
    const cron = written.cron.trim();
    const timezone = written.timezone?.trim() ?? "UTC";
    for (const [key, problem] of Object.entries({ cron: cronProblem(cron), timezone: timezoneProblem(timezone) })) {
      if (problem) at.key(key).error(problem);
    }
    return { trigger: { type: written.type, cron, timezone, catchUp: written.catch_up ?? "none" }, sources: null };
  }

  requireExactlyOne(written, ["source", "sources"], at);
  if (written.sources) {
    const sources = findSources(written.sources, at.key("sources"), context.sources);
    return { trigger: { type: written.type, sources: written.sources }, sources };
  }
  const source = written.source && context.sources.find(written.source, at.key("source"));
  return { trigger: { type: written.type, sources: [written.source ?? ""] }, sources: source ? [source] : [] };
}
