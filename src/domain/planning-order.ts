import type { Workflow } from "./config/types.ts";
import { evaluateFilter } from "./filter/evaluate.ts";
import type { Item } from "./item.ts";
import { compareNatural } from "./natural-order.ts";

export interface Ranked {
  item: Item;
  itemPriority: number;
  /** The source's position in the workflow's `sources`. */
  sourceRank: number;
}

export function itemPriorityOf(
  { itemPriority }: Workflow,
  item: Item,
  now: number,
): { itemPriority: number; matchedRule: number | null } {
  const index = itemPriority.rules.findIndex((rule) => evaluateFilter(rule.when, item, now) === true);
  const rule = itemPriority.rules[index];
  return rule
    ? { itemPriority: rule.value, matchedRule: index }
    : { itemPriority: itemPriority.default, matchedRule: null };
}

/** The order among workflows of equal priority. An item without a date comes after those that have one. */
export function compareItems(a: Ranked, b: Ranked): number {
  if (a.itemPriority !== b.itemPriority) return b.itemPriority - a.itemPriority;
  if (a.sourceRank !== b.sourceRank) return a.sourceRank - b.sourceRank;
  const [createdA, createdB] = [a.item.createdAt ?? "~", b.item.createdAt ?? "~"];
  if (createdA !== createdB) return createdA < createdB ? -1 : 1;
  return compareNatural(a.item.key, b.item.key);
}
