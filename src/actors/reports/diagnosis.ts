import type * as Api from "../../domain/api/replies.ts";
import type { Workflow } from "../../domain/config/types.ts";
import { matchesQuery } from "../../domain/filter/pushdown.ts";
import { traceFilter } from "../../domain/filter/trace.ts";
import type { Item } from "../../domain/item.ts";
import { compareItems, itemPriorityOf } from "../../domain/planning-order.ts";
import { iso } from "../../domain/records.ts";
import { type Core, settingsOf } from "../core.ts";
import { filterVerdict } from "../planning/examine.ts";
import type { Candidate, Lane, Verdict } from "../planning/lane.ts";
import { standingVerdict } from "../planning/pass.ts";

export const MOST_CANDIDATES_SHOWN = 500;

const LINK_FIELDS = ["linked_branches", "closing_prs", "work_branch", "work_pr", "work_pr_url"];
const UNDECIDED: Verdict = { decision: "pending_checks", reason: "its checks have not finished yet" };

type Summary = NonNullable<Api.Workflow["lastPlanning"]>;

/** `null` until one of the workflow's sources was listed for it. */
export function planningSummary(core: Core, workflow: Workflow): Summary | null {
  const lane = core.lanes.get(workflow.id);
  if (!lane) return null;
  const { enabled } = settingsOf(core, workflow);
  if (enabled && lane.polled.size === 0) return null;
  const listings = [...lane.polled].map(([sourceId, polled]) => ({
    sourceId,
    polled,
    ...core.shelves.get(sourceId)?.listing,
  }));
  const sources = listings.map(({ sourceId, polled, error }) => sourcePoll(lane, sourceId, polled, error ?? null));
  const { error, polled } = totalsOf(sources);
  return {
    at: iso(enabled ? Math.max(...listings.map(({ at }) => at ?? 0)) : core.clock.now()),
    status: !enabled ? "disabled" : error ? "source_error" : "ok",
    error,
    polled,
    candidates: lane.candidates.size,
    started: lane.started.size,
    sources,
  };
}

export function diagnose(core: Core, workflow: Workflow): Api.Diagnosis | null {
  const summary = planningSummary(core, workflow);
  const lane = core.lanes.get(workflow.id);
  if (!summary || !lane) return null;

  // An item that was started since the last poll is shown as such, unless it has been judged anew since its run ended.
  const isJustStarted = ([key, { verdict }]: [string, Candidate]) =>
    !lane.candidates.has(key) || core.ledger.activeRuns.has(verdict?.runId ?? "");
  const started = new Map([...lane.started].filter(isJustStarted));
  const candidates = new Map([...lane.candidates, ...started]);
  const listed = summary.sources
    .filter(({ error }) => !error)
    .flatMap(({ sourceId }) => [...(core.shelves.get(sourceId)?.items.values() ?? [])]);
  const rejects = listed.filter((item) => !candidates.has(item.key) && matchesQuery(item, lane.query));

  const shown = [...candidates.values()]
    .sort(compareItems)
    .slice(0, MOST_CANDIDATES_SHOWN)
    .map((candidate) => {
      const verdict = started.has(candidate.item.key)
        ? candidate.verdict
        : (standingVerdict(core, lane, candidate) ?? candidate.verdict);
      return describeCandidate(core, lane, candidate, verdict ?? UNDECIDED);
    });
  shown.push(...describeRejects(core, lane, rejects.slice(0, MOST_CANDIDATES_SHOWN - shown.length)));
  const { at, status, error, polled, sources } = summary;
  return {
    workflowId: workflow.id,
    at,
    status,
    error,
    sourceId: lane.sources[0]?.id ?? null,
    polled,
    pushdown: lane.pushdown,
    sources,
    conditions: core.lastConditions.get(workflow.id) ?? [],
    candidates: shown,
    omittedCandidates: candidates.size + rejects.length - shown.length,
    startedRunIds: [...lane.started.values()].flatMap(({ verdict }) => verdict?.runId ?? []),
  };
}

export function sourcePoll(lane: Lane, sourceId: string, polled: number, error: string | null): Api.SourcePoll {
  return { sourceId, status: error ? "source_error" : "ok", error, polled, pushdown: lane.pushdown };
}

export function totalsOf(sources: Api.SourcePoll[]): { error: string | null; polled: number } {
  const errors = sources.flatMap(({ sourceId, error }) =>
    error && sources.length > 1 ? `${sourceId}: ${error}` : (error ?? []),
  );
  return { error: errors.join("; ") || null, polled: sources.reduce((sum, { polled }) => sum + polled, 0) };
}

/** Items that the cheap part of the filter turned down. */
export function describeRejects(core: Core, lane: Lane, items: Item[]): Api.Candidate[] {
  const now = core.clock.now();
  return items.map((item) => {
    const reject = {
      resolved: item,
      ...itemPriorityOf(lane.workflow, item, now),
      shellFilter: null,
      itemConditions: [],
    };
    return describeCandidate(core, lane, reject, filterVerdict(lane, item, now) ?? UNDECIDED);
  });
}

export function describeCandidate(
  core: Core,
  { workflow }: Lane,
  candidate: Pick<Candidate, "resolved" | "itemPriority" | "matchedRule" | "shellFilter" | "itemConditions">,
  verdict: Verdict,
): Api.Candidate {
  const { resolved: item } = candidate;
  const fields = Object.entries(item.fields);
  const project = fields.flatMap(([name, value]) =>
    name.startsWith("project.") ? [[name.slice("project.".length), value]] : [],
  );
  const links = "linked_branches" in item.fields ? fields.filter(([name]) => LINK_FIELDS.includes(name)) : [];
  return {
    workflowId: workflow.id,
    sourceId: item.sourceId,
    itemId: item.id,
    itemKey: item.key,
    url: item.url,
    title: item.title,
    createdAt: item.createdAt,
    workflowPriority: settingsOf(core, workflow).priority,
    itemPriority: candidate.itemPriority,
    matchedPriorityRule: candidate.matchedRule,
    decision: verdict.decision,
    reason: verdict.reason,
    filter: traceFilter(workflow.filter, item, core.clock.now()),
    shellFilter: candidate.shellFilter,
    itemConditions: candidate.itemConditions,
    runId: verdict.runId ?? null,
    blockId: verdict.blockId ?? null,
    ...(project.length > 0 && { projectFields: Object.fromEntries(project) }),
    ...(links.length > 0 && { linkedFields: Object.fromEntries(links) }),
  };
}
