// Listening on the items that a workflow has worked on, and proposing those on which something calls for another run.
import type { Workflow } from "../../domain/config/types.ts";
import { callsForFollowUp, type Listening } from "../../domain/follow-ups.ts";
import { type Item, splitItemKey } from "../../domain/item.ts";
import type { Activity } from "../../domain/ports/forge.ts";
import type { CallOptions, Source } from "../../domain/ports/source.ts";
import type { RunRecord } from "../../domain/records.ts";
import { retryBlockAt, workflowAt } from "../addresses.ts";
import type { Shelf } from "../books/shelf.ts";
import type { Core } from "../core.ts";
import type { Lane } from "./lane.ts";
import { readItem, tellDecision } from "./proposals.ts";

const KINDS: Activity["kind"][] = ["comment", "review", "check_failure"];

/** With `cuedIds`, only on the items that are, or whose pull request is, among them. */
export async function listenForFollowUps(
  core: Core,
  lane: Lane,
  shelf: Shelf,
  signal: AbortSignal,
  cuedIds?: string[],
): Promise<void> {
  const { workflow } = lane;
  if (!workflow.followUp) return;
  for (const { itemKey: key, listening } of core.ledger.standingsOf(workflow.id)) {
    const { sourceId, itemId } = splitItemKey(key);
    if (!listening || sourceId !== shelf.config.id || core.ledger.lockHolder(workflow.id, key)) continue;
    const pullRequest = core.runs.find(listening.runId)?.record.pullRequest?.number;
    if (signal.aborted || (cuedIds && !cuedIds.includes(itemId) && !cuedIds.includes(String(pullRequest)))) continue;
    // One item that cannot be read must not silence the others; the next poll tries it again.
    await listenOn(core, lane, shelf.source, key, listening, signal).catch(() => {});
  }
}

/** The pull request that belongs to a run's item, as far as the run knows. */
export function pullRequestOf(run: RunRecord | undefined, item: Item): number | null {
  const linked = typeof item.fields.work_pr === "number" ? item.fields.work_pr : null;
  return item.type === "pull_request" ? Number(item.id) : (run?.pullRequest?.number ?? linked);
}

/** What was said on the item and its pull request, and which of it calls for a follow-up. */
export async function readActivity(
  core: Core,
  workflow: Workflow,
  source: Source,
  item: Item,
  options: CallOptions,
): Promise<{ open: boolean; entries: Activity[]; calls: Activity[] }> {
  const listening = core.ledger.standing(workflow.id, item.key)?.listening;
  const previous = listening ? core.runs.find(listening.runId)?.record : undefined;
  // A worker may have opened the pull request by itself.
  const asksForLinks = listening && pullRequestOf(previous, item) === null;
  const linked = asksForLinks ? await source.resolve(item, ["links"], options) : item;
  const kinds = KINDS.filter((kind) => kind === "comment" || workflow.followUp?.on.includes(kind));
  const query = { pullRequest: pullRequestOf(previous, linked), kinds };
  const { open = true, entries = [] } = (await source.forge?.activity(item.id, query, options)) ?? {};
  const workflowOfRun = (runId: string) => core.runs.find(runId)?.record.workflowId;
  return {
    open,
    entries,
    calls: listening && open ? callsForFollowUp(workflow, listening, entries, workflowOfRun) : [],
  };
}

async function listenOn(
  core: Core,
  lane: Lane,
  source: Source,
  key: string,
  listening: Listening,
  signal: AbortSignal,
): Promise<void> {
  const { workflow } = lane;
  const address = retryBlockAt(workflow.id, key);
  // Once retention has taken the last run, there is nothing left to continue.
  const known = core.runs.find(listening.runId)?.document("item");
  const activity = known && (await readActivity(core, workflow, source, known, { signal }));
  const isUnchanged = core.ledger.standing(workflow.id, key)?.listening?.runId === listening.runId;
  if (signal.aborted || !isUnchanged || core.ledger.lockHolder(workflow.id, key)) return;
  lane.followUps.delete(key);
  if (!activity?.open) return core.host.send(address, { type: "item.closed" });
  if (activity.calls.length === 0 || !workflow.followUp) return;

  core.host.send(address, { type: "follow_up.called", max: workflow.followUp.max });
  const limit = followUpLimit(core, workflow, key);
  if (limit) return tellDecision(core, lane, key, limit);
  const item = await readItem(core, source, key, { signal });
  if (!item || signal.aborted) return;
  lane.followUps.set(key, item);
  core.host.send(workflowAt(workflow.id), { type: "items.changed", sourceId: item.sourceId, itemIds: [item.id] });
}

export function followUpLimit(core: Core, workflow: Workflow, key: string) {
  const listening = core.ledger.standing(workflow.id, key)?.listening;
  if (!listening?.exhausted) return null;
  const reason = `there is more feedback, but it has had its ${listening.count} follow-ups; start it by hand to go on`;
  return { decision: "follow_up_limit", reason } as const;
}
