import type { Workflow } from "../../domain/config/types.ts";
import type { Item } from "../../domain/item.ts";
import type { ReadOptions, Source } from "../../domain/ports/source.ts";
import type { RunRecord } from "../../domain/records.ts";
import {
  decideFollowUpTrust,
  decideTrust,
  type HookLabel,
  isTrustedAuthor,
  type OwnDoings,
} from "../../domain/trust.ts";
import type { Core } from "../core.ts";
import type { Verdict } from "./lane.ts";

const RUNS_SEARCHED = 50;

/** Why the item's text needs an approval that it does not have; `null` if it may start by itself. */
export async function trustVerdict(
  core: Core,
  workflow: Workflow,
  source: Source,
  item: Item,
  options: ReadOptions,
): Promise<Verdict | null> {
  if (workflow.trust === "anyone" || !source.trustFacts) return null;
  const { authors } = workflow.trust;
  const facts = await source.trustFacts(item, authors, options);
  const needsLabels = "author" in facts && !isTrustedAuthor(facts.author, authors);
  const own = needsLabels ? await ownDoingsOn(core, item.key) : { hookLabels: [], tokenSpans: [] };
  const decision = decideTrust(workflow, item, facts, own, core.clock.now());
  return decision.trusted ? null : { decision: "untrusted", reason: decision.reason };
}

export async function followUpTrustVerdict(
  core: Core,
  workflow: Workflow,
  source: Source,
  item: Item,
  options: ReadOptions,
): Promise<Verdict | null> {
  if (workflow.trust === "anyone" || !source.trustFacts) return null;
  const listening = core.ledger.standing(workflow.id, item.key)?.listening;
  const approvedAt = listening && core.runs.find(listening.runId)?.record.approvedAt;
  const facts = await source.trustFacts(item, workflow.trust.authors, options);
  const decision = decideFollowUpTrust(workflow.trust.authors, facts, Date.parse(approvedAt ?? "") || 0);
  return decision.trusted ? null : { decision: "untrusted", reason: decision.reason };
}

async function ownDoingsOn(core: Core, itemKey: string): Promise<OwnDoings> {
  const { history, config } = core;
  const page = { limit: RUNS_SEARCHED, offset: 0 };
  const { runs } = await history.runs({ itemKey, ...page });
  const workflowIds = Object.values(config.workflows).flatMap(({ id, trust }) => (trust === "anyone" ? id : []));
  const unvetted = workflowIds.length > 0 ? (await history.runs({ workflowIds, ...page })).runs : [];
  const hookLabels = await Promise.all(runs.map((run) => labelsAddedBy(core, run)));
  return { hookLabels: hookLabels.flat(), tokenSpans: [...runs, ...unvetted].flatMap((run) => tokenSpanOf(core, run)) };
}

async function labelsAddedBy({ history }: Core, { id, approvedAt }: RunRecord): Promise<HookLabel[]> {
  const itemReadAt = approvedAt ? Date.parse(approvedAt) : null;
  return (await history.actions(id)).flatMap(({ config, attemptsDetail }) => {
    // Any attempt may be the one that wrote the label, since a reply can be lost.
    const times = attemptsDetail.flatMap(({ startedAt, finishedAt }) => [startedAt, finishedAt ?? startedAt]);
    const labels = config.type === "source.update" ? config.labels.add : [];
    return labels.flatMap((label) => times.map((time) => ({ label, addedAt: Date.parse(time), itemReadAt })));
  });
}

function tokenSpanOf(core: Core, run: RunRecord): OwnDoings["tokenSpans"] {
  const { execute, hooks } = core.runs.definition(run.definitionHash).workflow;
  const programs = [
    execute,
    ...Object.values(hooks)
      .flat()
      .filter((action) => action.type === "shell"),
  ];
  // A secret from a variable or a file may be that same token.
  const mayHoldToken = programs.some(({ secrets }) => Object.keys(secrets).length > 0) || execute.checkout;
  const onlyReads = execute.agent?.access === "read_only" && programs.length === 1;
  return mayHoldToken && !onlyReads
    ? [[Date.parse(run.createdAt), run.active ? Infinity : Date.parse(run.updatedAt)]]
    : [];
}
