// How what is known of the items becomes each workflow's proposals.
import { isDeepStrictEqual } from "node:util";
import type { Workflow } from "../../domain/config/types.ts";
import { matchesQuery } from "../../domain/filter/pushdown.ts";
import { type Item, itemKey, splitItemKey } from "../../domain/item.ts";
import type { CallOptions, Source } from "../../domain/ports/source.ts";
import { iso } from "../../domain/records.ts";
import { retryBlockAt, SYSTEM, workflowAt } from "../addresses.ts";
import type { Shelf } from "../books/shelf.ts";
import { type Core, sourcesOf } from "../core.ts";
import { filterVerdict } from "./examine.ts";
import { Lane, type Verdict } from "./lane.ts";

/** Items that never passed the filter get a stored decision only while a workflow has told of fewer than this. */
const MOST_REJECTS_TOLD = 500;
/** With many workflows each gets its share of this, or their rejects would push all other decisions out of the store. */
const MOST_REJECTS_TOLD_IN_ALL = 10_000;

export function newLane(core: Core, workflow: Workflow): Lane {
  return new Lane(workflow, sourcesOf(core, workflow));
}

export function lanesOn(core: Core, sourceId: string): Lane[] {
  return [...core.lanes.values()].filter((lane) => lane.sources.some(({ id }) => id === sourceId));
}

export function cuePlanning(core: Core): void {
  for (const lane of core.lanes.values()) if (lane.hasQueue) return core.host.send(SYSTEM, { type: "planning.cued" });
}

/** Reads one item by itself, and lets every workflow on its source know. */
export async function readItem(core: Core, source: Source, key: string, options: CallOptions): Promise<Item | null> {
  const { sourceId, itemId } = splitItemKey(key);
  const ticket = core.shelves.get(sourceId)?.ticket();
  const item = await source.get(itemId, options);
  observeItem(core, source, key, item, ticket);
  return item;
}

/** Takes in an item that was read by itself or just written. Only this, never a listing, re-arms a handled item. */
export function observeItem(core: Core, source: Source, key: string, item: Item | null, ticket?: number): void {
  const { sourceId, itemId } = splitItemKey(key);
  const shelf = core.shelves.get(sourceId);
  const now = core.clock.now();
  const isUnchanged = isDeepStrictEqual(shelf?.items.get(itemId), item);
  // A run keeps the source that it was reserved with, which a reload may have replaced.
  if (shelf?.source !== source || !shelf.put(itemId, item, ticket ?? shelf.ticket(), now)) return;
  for (const lane of lanesOn(core, sourceId)) {
    const { id } = lane.workflow;
    const isRejected = lane.matches(item, now) === false;
    if (isRejected && core.ledger.standing(id, key)?.handled) rearm(core, lane, key);
    if (isRejected && isUnchanged && !lane.hasTakenInterestIn(key)) continue;
    core.host.send(workflowAt(id), { type: "items.changed", sourceId, itemIds: [itemId] });
  }
  for (const watcher of core.itemWatchers.get(key) ?? []) watcher();
}

export function rearm(core: Core, lane: Lane, key: string): void {
  lane.reviewed.delete(key);
  core.host.send(retryBlockAt(lane.workflow.id, key), { type: "item.unmatched" });
}

export function proposeListing(core: Core, lane: Lane, shelf: Shelf): void {
  const sourceId = shelf.config.id;
  lane.withdrawSource(sourceId);
  const items = shelf.listing?.error ? [] : [...shelf.items.values()].filter((item) => matchesQuery(item, lane.query));
  lane.polled.set(sourceId, items.length);
  for (const item of items) propose(core, lane, item.key, item);
  if (shelf.listing?.error) return;
  for (const [key, item] of lane.followUps) if (item.sourceId === sourceId) lane.propose(key, item, core.clock.now());
  for (const memory of [lane.told, lane.reviewed]) {
    for (const key of memory.keys()) {
      const at = splitItemKey(key);
      if (at.sourceId === sourceId && !shelf.items.has(at.itemId)) memory.delete(key);
    }
  }
}

export function proposeChanges(core: Core, lane: Lane, shelf: Shelf, itemIds: string[]): void {
  for (const itemId of itemIds) {
    const key = itemKey(shelf.config.id, itemId);
    const isCandidate = propose(core, lane, key, shelf.items.get(itemId));
    // While a run holds it, that run's end cues the planner.
    if (isCandidate && !core.ledger.lockHolder(lane.workflow.id, key)) cuePlanning(core);
  }
}

/** Stores a decision that differs from the last one, so that last night's reason can still be read. */
export function tellDecision(core: Core, lane: Lane, key: string, { decision, reason }: Verdict): void {
  const text = `${decision} ${reason}`;
  if (lane.told.get(key) === text) return;
  lane.told.set(key, text);
  const record = { workflowId: lane.workflow.id, itemKey: key, decision, reason, at: iso(core.clock.now()) };
  core.journal.append(SYSTEM, { kind: "decision", decision: record });
}

function propose(core: Core, lane: Lane, key: string, item: Item | undefined): boolean {
  const now = core.clock.now();
  if (lane.propose(key, item, now)) return true;
  const hasRoom = lane.told.size < Math.min(MOST_REJECTS_TOLD, MOST_REJECTS_TOLD_IN_ALL / core.lanes.size);
  const isWorthTelling = item && (lane.told.has(key) || (hasRoom && matchesQuery(item, lane.query)));
  const verdict = isWorthTelling && !core.ledger.lockHolder(lane.workflow.id, key) && filterVerdict(lane, item, now);
  if (verdict) tellDecision(core, lane, key, verdict);
  return false;
}
