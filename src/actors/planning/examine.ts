// The checks on a candidate that take time: costly fields, trust, its past, and scripts.
import type { SourceConfig, Workflow } from "../../domain/config/types.ts";
import { messageOf } from "../../domain/errors.ts";
import { evaluateFilter } from "../../domain/filter/evaluate.ts";
import { stoppedMatching } from "../../domain/filter/past.ts";
import { explainFilter } from "../../domain/filter/trace.ts";
import type { Item } from "../../domain/item.ts";
import type { Source } from "../../domain/ports/source.ts";
import type { Core } from "../core.ts";
import { type CheckOutcome, runChecks } from "./checks.ts";
import type { Candidate, Lane, Verdict } from "./lane.ts";
import { followUpTrustVerdict, trustVerdict } from "./trust.ts";

/** A source's times may be whole seconds and its events lag, so a past that was read sooner than this is read again. */
const SETTLING_MS = 5_000;

export interface Examination {
  core: Core;
  lane: Lane;
  candidate: Candidate;
  signal: AbortSignal;
}

export function sourceFor(core: Core, lane: Lane, item: Item): { config: SourceConfig; source: Source } {
  const config = lane.sources.find(({ id }) => id === item.sourceId) as SourceConfig;
  return { config, source: core.shelves.get(config.id)?.source ?? core.openSource(config, core.config.identities) };
}

/** Why the filter turns the item down, by the fields that it has; `null` if it does not. */
export function filterVerdict(lane: Lane, item: Item, now: number): Verdict | null {
  const truth = lane.matches(item, now);
  if (truth === true) return withdrawalVerdict(lane, item, now);
  const { filter } = lane.workflow;
  const isOutsideQuery = lane.query.state !== "all" && item.fields.state !== lane.query.state;
  const reason =
    isOutsideQuery || !filter
      ? `it is ${String(item.fields.state)}, and the workflow takes only ${lane.query.state} items`
      : explainFilter(filter, item, now);
  return { decision: truth === false ? "filtered" : "filter_unknown", reason };
}

/** Starting an item only to cancel its run would repeat at every poll. */
export function withdrawalVerdict({ workflow }: Lane, item: Item, now: number): Verdict | null {
  const reason = withdrawalReason(workflow, item, now);
  return reason === null ? null : { decision: "filtered", reason };
}

export function withdrawalReason({ cancelWhen }: Workflow, item: Item, now: number): string | null {
  if (!cancelWhen || evaluateFilter(cancelWhen, item, now) !== true) return null;
  return `cancel_when matched: ${explainFilter(cancelWhen, item, now)}`;
}

/** With `fresh`, costly fields are read anew and from nothing that lags. */
export async function checkFilter(
  { core, lane, candidate, signal }: Examination,
  fresh = false,
): Promise<Verdict | null> {
  if (candidate.isFollowUp) return withdrawalVerdict(lane, candidate.item, core.clock.now());
  const isOpen = fresh || lane.matches(candidate.resolved, core.clock.now()) === "unknown";
  const groups = [...new Set([...(isOpen ? lane.filterGroups : []), ...lane.withdrawalGroups])];
  if (groups.length > 0) {
    const { source } = sourceFor(core, lane, candidate.item);
    candidate.resolved = await source.resolve(candidate.resolved, groups, { signal, fresh });
  }
  return filterVerdict(lane, candidate.resolved, core.clock.now());
}

export function checkTrust({ core, lane, candidate, signal }: Examination): Promise<Verdict | null> {
  const { source } = sourceFor(core, lane, candidate.item);
  const judge = candidate.isFollowUp ? followUpTrustVerdict : trustVerdict;
  return judge(core, lane.workflow, source, candidate.resolved, { signal });
}

export async function checkShellFilter(examination: Examination): Promise<Verdict | null> {
  if (examination.candidate.isFollowUp) return null;
  const { checks, objection } = await runItemChecks(examination, "shell_filter");
  examination.candidate.shellFilter = checks[0] ?? null;
  if (!objection) return null;
  const decision = objection.value === "unknown" ? "shell_filter_unknown" : "shell_filter_rejected";
  return { decision, reason: objection.reason };
}

export async function checkItemConditions(examination: Examination): Promise<Verdict | null> {
  const { checks, objection } = await runItemChecks(examination, "item");
  examination.candidate.itemConditions = checks;
  return conditionVerdict(objection);
}

export async function checkWorkflowConditions({ core, lane, signal }: Examination): Promise<Verdict | null> {
  const { objection } = await runChecks(core, lane.workflow, "workflow", undefined, signal);
  return conditionVerdict(objection);
}

function conditionVerdict(objection: CheckOutcome["objection"]): Verdict | null {
  if (!objection) return null;
  return {
    decision: objection.value === "unknown" ? "condition_unknown" : "condition_failed",
    reason: objection.reason,
  };
}

/** Whether a resting item has a new commit, or did not match at some moment that no poll saw. */
export async function hasBeenRearmed({ core, lane, candidate, signal }: Examination): Promise<boolean> {
  const { workflow, query } = lane;
  const { item } = candidate;
  const handled = core.ledger.standing(workflow.id, item.key)?.handled;
  if (!handled) return true;
  const { source } = sourceFor(core, lane, item);

  if (workflow.repeat === "on_new_commit" && handled.headSha) {
    const hasMoved = async (fresh: boolean) => {
      const { head_sha: head } = (await source.resolve(item, ["pull_request"], { signal, fresh })).fields;
      return !!head && head !== handled.headSha;
    };
    // A list that lags shows an older head, which differs too.
    if ((await hasMoved(false)) && (await hasMoved(true))) return true;
  }
  if (!handled.updatedAt || [handled.updatedAt, lane.reviewed.get(item.key)].includes(item.updatedAt)) return false;
  const isSettled = core.clock.now() - Date.parse(item.updatedAt ?? "") > SETTLING_MS;
  const changes = await source.changesSince(item.id, handled.updatedAt, { signal });
  if (stoppedMatching(workflow.filter, query, item, changes, core.clock.now())) return true;
  if (isSettled) lane.reviewed.set(item.key, item.updatedAt);
  return false;
}

/** A check that throws leaves the item's answer unknown, and holds up no other. */
export async function guarded(check: () => Promise<Verdict | null>): Promise<Verdict | null> {
  try {
    return await check();
  } catch (error) {
    return { decision: "filter_unknown", reason: messageOf(error) };
  }
}

function runItemChecks({ core, lane, candidate, signal }: Examination, kind: "item" | "shell_filter") {
  const subject = { source: sourceFor(core, lane, candidate.item).config, item: candidate.resolved };
  return runChecks(core, lane.workflow, kind, subject, signal);
}
