import type { Workflow } from "../../domain/config/types.ts";
import type { Item } from "../../domain/item.ts";
import type { ReadOptions, Source } from "../../domain/ports/source.ts";
import { decideFollowUpTrust, decideTrust, type HookLabel, isTrustedAuthor } from "../../domain/trust.ts";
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
  const hookLabels = needsLabels ? await labelsAddedByApprovedRuns(core, item.key) : [];
  const decision = decideTrust(workflow, item, facts, hookLabels, core.clock.now());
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

async function labelsAddedByApprovedRuns({ history }: Core, itemKey: string): Promise<HookLabel[]> {
  const { runs } = await history.runs({ itemKey, limit: RUNS_SEARCHED, offset: 0 });
  const labels: HookLabel[] = [];
  for (const { id, approvedAt } of runs) {
    if (!approvedAt) continue;
    for (const { config, attemptsDetail } of await history.actions(id)) {
      if (config.type !== "source.update") continue;
      // Any attempt may be the one that wrote the label, since a reply can be lost.
      const times = attemptsDetail.flatMap(({ startedAt, finishedAt }) => [startedAt, finishedAt ?? startedAt]);
      for (const label of config.labels.add) {
        labels.push(...times.map((time) => ({ label, addedAt: Date.parse(time), itemReadAt: Date.parse(approvedAt) })));
      }
    }
  }
  return labels;
}
