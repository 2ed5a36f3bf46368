import { type Item, type ItemChange, labelsOf, type ListQuery } from "../item.ts";
import { evaluateFilter } from "./evaluate.ts";
import { isSameLabel, matchesQuery } from "./pushdown.ts";
import type { FilterNode } from "./types.ts";

/**
 * Whether one of `changes`, oldest first, made the item stop matching. This is how a label that was taken off and put
 * back between two polls is noticed. An unknown result proves nothing. Neither does a past that begins unmatched: the
 * label that started the run may be stamped later than the `updatedAt` that the run read.
 */
export function stoppedMatching(
  filter: FilterNode | null,
  query: ListQuery,
  item: Item,
  changes: ItemChange[],
  now: number,
): boolean {
  let earlier = item;
  let wasUnmatchedLater = false;
  for (const change of changes.toReversed()) {
    earlier = { ...earlier, fields: fieldsBefore(change, earlier) };
    if (!matchesQuery(earlier, query) || evaluateFilter(filter, earlier, now) === false) wasUnmatchedLater = true;
    else if (wasUnmatchedLater) return true;
  }
  return false;
}

function fieldsBefore(change: ItemChange, item: Item): Item["fields"] {
  if ("label" in change) {
    const others = labelsOf(item).filter((label) => !isSameLabel(label, change.label));
    return { ...item.fields, labels: change.kind === "labeled" ? others : [...others, change.label] };
  }
  // The reason belongs to the later state, and the earlier one is not on record.
  const { state_reason: _later, ...fields } = item.fields;
  return { ...fields, state: change.kind === "closed" ? "open" : "closed" };
}
