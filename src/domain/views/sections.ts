import type { View } from "../config/types.ts";
import { evaluateFilter } from "../filter/evaluate.ts";
import type { Truth } from "../filter/types.ts";
import type { Item } from "../item.ts";

/** For each section, whether the item is in it. An item that may belong to one is never passed on as if it did not. */
export function placeInSections(view: Pick<View, "sections" | "exclusive">, item: Item, now: number): Truth[] {
  let claimed = false;
  const places = view.sections.map(({ filter }) => {
    if (filter === null || (claimed && view.exclusive)) return false;
    const place = evaluateFilter(filter, item, now);
    claimed ||= place !== false;
    return place;
  });
  return claimed ? places : view.sections.map(({ filter }) => filter === null);
}
