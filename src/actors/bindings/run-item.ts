// A run's looks at its item: once before it starts, and while it runs if the workflow has `cancel_when`.
import type { Workflow } from "../../domain/config/types.ts";
import { messageOf } from "../../domain/errors.ts";
import { evaluateFilter } from "../../domain/filter/evaluate.ts";
import { fieldNamesOf } from "../../domain/filter/fields.ts";
import { commentsText, cursorAfter } from "../../domain/follow-ups.ts";
import type { Item } from "../../domain/item.ts";
import { iso } from "../../domain/records.ts";
import { fieldsInTemplates, templatesOfWorkflow, unknownFieldProblem } from "../../domain/template-values.ts";
import { placeholdersOf } from "../../domain/template.ts";
import type { RunEntry } from "../books/run-book.ts";
import type { Core } from "../core.ts";
import type { EventOf } from "../durable/binding.ts";
import { filterVerdict, withdrawalReason, withdrawalVerdict } from "../planning/examine.ts";
import { readActivity } from "../planning/follow-ups.ts";
import { Lane } from "../planning/lane.ts";
import { followUpTrustVerdict, trustVerdict } from "../planning/trust.ts";
import { freshItem, isSourceTrouble, openSubject } from "./subject.ts";

interface Needs {
  /** Fields that templates put in. */
  templates: string[];
  /** Judges by the filter that the run was reserved with. */
  lane: Lane;
}

const needsByWorkflow = new WeakMap<Workflow, Needs>();

export function needsOf({ definition: { workflow, sources } }: RunEntry): Needs {
  return needsByWorkflow.getOrInsertComputed(workflow, () => ({
    templates: fieldsInTemplates(templatesOfWorkflow(workflow)),
    lane: new Lane(workflow, Object.values(sources)),
  }));
}

/** The last look before a start. The worker gets the item exactly as it is judged here. */
export async function rereadItem(core: Core, run: RunEntry, signal: AbortSignal): Promise<EventOf<"run"> | undefined> {
  const readAt = iso(core.clock.now());
  const isAutomatic = run.record.triggerType !== "manual";
  let item: Item | null;
  let objection: string | null;
  try {
    item = await freshItem(core, run, fieldsToRead(run, isAutomatic), signal);
    if (item) await noteActivity(core, run, item, signal);
    objection = item && isAutomatic ? await objectionTo(core, run, item, signal) : null;
  } catch (error) {
    return {
      type: "item.unreadable",
      problem: `item could not be read: ${messageOf(error)}`,
      outage: isSourceTrouble(error),
    };
  }
  if (signal.aborted) return undefined;
  run.note("run.item_reread", { found: item !== null, updatedAt: item?.updatedAt ?? null });
  if (!item) return { type: "item.withdrawn", reason: "item no longer exists, or was moved" };
  if (objection) return { type: "item.withdrawn", reason: objection };
  const problem = unknownFieldProblem(item, needsOf(run).templates);
  if (problem) return { type: "item.unreadable", problem, outage: false };

  const isApproved = !isAutomatic || run.definition.workflow.trust !== "anyone";
  run.attach("item", item);
  run.patch({ itemTitle: item.title, sourceUrl: item.url, approvedAt: isApproved ? readAt : null });
  if ("linked_branches" in item.fields) {
    const { work_branch, work_pr, work_pr_url } = item.fields;
    run.note("run.linked_resolved", { work_branch, work_pr, work_pr_url });
  }
  return { type: "item.confirmed" };
}

function fieldsToRead(run: RunEntry, isAutomatic: boolean): string[] {
  const { filter, cancelWhen } = run.definition.workflow;
  return [
    ...needsOf(run).templates,
    // A manual start ignores the filter, but its worker is still handed the linked branches that the filter uses.
    ...fieldNamesOf(filter).filter((field) => isAutomatic || !field.includes(".")),
    ...(isAutomatic ? fieldNamesOf(cancelWhen) : []),
    ...(run.document("item")?.type === "pull_request" ? ["head_sha"] : []),
  ];
}

/** Read together with the item, so that whatever is said later is news to this run. */
async function noteActivity(core: Core, run: RunEntry, item: Item, signal: AbortSignal): Promise<void> {
  const { workflow } = run.definition;
  if (!workflow.followUp && !placeholdersOf(workflow.execute.agent?.prompt ?? "").includes("item.comments")) return;
  const { entries, calls } = await readActivity(core, workflow, openSubject(core, run).tracker, item, {
    signal,
    urgent: true,
  });
  signal.throwIfAborted();
  const followUp = run.record.triggerType === "follow_up" ? calls : [];
  run.attach("activity", { comments: commentsText(workflow, item, entries), followUp, cursor: cursorAfter(entries) });
}

async function objectionTo(core: Core, run: RunEntry, item: Item, signal: AbortSignal): Promise<string | null> {
  const { workflow } = run.definition;
  const isFollowUp = run.record.triggerType === "follow_up";
  if (isFollowUp && !run.document("activity")?.followUp.length) return "nothing calls for a follow-up any more";
  const rejection = (isFollowUp ? withdrawalVerdict : filterVerdict)(needsOf(run).lane, item, core.clock.now());
  if (rejection) return `item no longer matches: ${rejection.reason}`;
  const options = { signal, urgent: true, fresh: true };
  const distrust = await (isFollowUp ? followUpTrustVerdict : trustVerdict)(
    core,
    workflow,
    openSubject(core, run).tracker,
    item,
    options,
  );
  return distrust && `item is no longer trusted: ${distrust.reason}`;
}

/** Reads the item once a polling interval, and at once when anything else has read a version that may match. */
export async function watchForWithdrawal(
  core: Core,
  run: RunEntry,
  signal: AbortSignal,
): Promise<EventOf<"run"> | undefined> {
  const { workflow, pollingIntervalMs } = run.definition;
  const { cancelWhen } = workflow;
  if (!cancelWhen || run.record.sourceItemKey === null) return undefined;
  const { source, item: subject, tracker } = openSubject(core, run);
  const { key, id } = subject;
  const groups = needsOf(run).lane.withdrawalGroups;
  const asShelved = () => {
    const item = core.shelves.get(source.id)?.items.get(id);
    return !!item && evaluateFilter(cancelWhen, item, core.clock.now());
  };
  // A change during the start hook, or during a look, is not left for the next interval.
  let isDue = asShelved() === true;
  let wake = () => {};
  const watcher = () => {
    isDue ||= asShelved() !== false;
    if (isDue) wake();
  };
  const watchers = core.itemWatchers.getOrInsert(key, new Set()).add(watcher);
  signal.addEventListener("abort", () => {
    watchers.delete(watcher);
    if (watchers.size === 0) core.itemWatchers.delete(key);
    wake();
  });

  while (!signal.aborted) {
    if (!isDue) {
      await new Promise<void>((resolve) => {
        const cancel = core.clock.at(core.clock.now() + pollingIntervalMs, resolve);
        wake = () => (cancel(), resolve());
      });
    }
    isDue = false;
    if (signal.aborted) break;
    try {
      const read = await tracker.get(id, { signal });
      const item = read && groups.length > 0 ? await tracker.resolve(read, groups, { signal, fresh: true }) : read;
      const reason = item && withdrawalReason(workflow, item, core.clock.now());
      if (reason) return { type: "cancel.requested", reason };
    } catch {
      // A failed read never cancels.
    }
  }
  return undefined;
}
