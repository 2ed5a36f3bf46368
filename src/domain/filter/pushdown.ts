import type { SourceConfig } from "../config/types.ts";
import { type Item, labelsOf, type ListQuery } from "../item.ts";
import { predicatesOf } from "./fields.ts";
import type { FilterNode, Predicate } from "./types.ts";

/** How far a source may narrow its listing, and the predicates that allow it. The whole filter still applies. */
export function pushdownOf(
  filter: FilterNode | null,
  sourceType: SourceConfig["type"],
): { query: ListQuery; node: FilterNode | null } {
  const pushed = topConjunction(filter).filter(
    (predicate) => narrowsState(predicate) || (sourceType === "github" && narrowsLabels(predicate)),
  );
  const states = pushed.filter(narrowsState).map(({ value }) => [value].flat());
  const allows = (state: string) => states.length > 0 && states.every((allowed) => allowed.includes(state));
  return {
    query: {
      state: !allows("closed") ? "open" : allows("open") ? "all" : "closed",
      labels: [...new Set(pushed.filter(narrowsLabels).map(({ value }) => String(value)))],
    },
    node: pushed.length > 1 ? { all: pushed } : (pushed[0] ?? null),
  };
}

export function matchesQuery(item: Item, query: ListQuery): boolean {
  if (query.state !== "all" && item.fields.state !== query.state) return false;
  const labels = labelsOf(item);
  return query.labels.every((wanted) => labels.some((label) => isSameLabel(label, wanted)));
}

/** A `state` that the listing cannot follow would silently see open items only. */
export function misplacedStatePredicates(filter: FilterNode): { predicate: Predicate; message: string }[] {
  if ("all" in filter) return filter.all.flatMap(misplacedStatePredicates);
  return predicatesOf(filter).flatMap((predicate) => {
    const message = predicate.field === "state" ? stateProblem(predicate, predicate === filter) : null;
    return message === null ? [] : { predicate, message };
  });
}

export function isSameLabel(a: string, b: string): boolean {
  return a === b || a.toLowerCase() === b.toLowerCase();
}

function stateProblem({ operator, value }: Predicate, atTop: boolean): string | null {
  if (!atTop) {
    return '"state" decides which items are listed, so it cannot be under "any" or "not". Move it to the top "all".';
  }
  if (operator !== "equals" && operator !== "in") {
    return '"state" decides which items are listed, so it takes only "equals" or "in".';
  }
  const wrong = [value].flat().find((state) => state !== "open" && state !== "closed");
  return wrong === undefined ? null : `"state" is "open" or "closed", never ${JSON.stringify(wrong)}.`;
}

function topConjunction(node: FilterNode | null): Predicate[] {
  if (node && "all" in node) return node.all.flatMap(topConjunction);
  return node && "field" in node ? [node] : [];
}

function narrowsState(predicate: Predicate): boolean {
  return predicate.field === "state" && stateProblem(predicate, true) === null;
}

/** GitHub takes labels as a comma-separated list. */
function narrowsLabels({ field, operator, value }: Predicate): boolean {
  return field === "labels" && operator === "contains" && typeof value === "string" && /^[^,]+$/.test(value);
}
