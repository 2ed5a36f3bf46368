import type { SortKey } from "../config/types.ts";
import { parseDate } from "../filter/dates.ts";
import { type FieldInfo, fieldValue } from "../filter/fields.ts";
import type { Item } from "../item.ts";
import { compareNatural } from "../natural-order.ts";

/** A lower tier comes first in either direction. */
interface Rank {
  tier: number;
  value: number | string;
  sign: number;
}

const LISTED = 0;
const UNLISTED = 1;
const EMPTY: Rank = { tier: 2, value: 0, sign: 1 };

export function sortItems(items: Item[], keys: SortKey[], fields: Map<string, FieldInfo>): Item[] {
  return items
    .map((item) => ({ item, ranks: keys.map((key) => rank(item, key, fields.get(key.field)?.type === "date")) }))
    .sort((a, b) => compareRanks(a.ranks, b.ranks) || compareNatural(a.item.key, b.item.key))
    .map(({ item }) => item);
}

function rank(item: Item, { field, direction, order }: SortKey, isDate: boolean): Rank {
  const value = fieldValue(item, field) ?? "";
  const text = String(value);
  const sign = direction === "desc" ? -1 : 1;
  if (text === "") return EMPTY;
  if (order) {
    const position = order.indexOf(text);
    return position >= 0 ? { tier: LISTED, value: position, sign } : { tier: UNLISTED, value: text, sign: 1 };
  }
  const comparable = isDate ? parseDate(text) : typeof value === "number" ? value : text.toLowerCase();
  return comparable === null ? EMPTY : { tier: UNLISTED, value: comparable, sign };
}

function compareRanks(ranks: Rank[], others: Rank[]): number {
  for (const [index, a] of ranks.entries()) {
    const b = others[index] ?? EMPTY;
    const difference = a.tier - b.tier || a.sign * compareValues(a.value, b.value);
    if (difference !== 0) return difference;
  }
  return 0;
}

function compareValues(a: Rank["value"], b: Rank["value"]): number {
  return typeof a === "number" && typeof b === "number" ? a - b : compareNatural(String(a), String(b));
}
