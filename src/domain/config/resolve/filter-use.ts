// Checks a filter against the fields of the place where it is used.
import { predicateProblem } from "../../filter/check.ts";
import { type FieldInfo, predicatesOf, VIEW_FIELDS } from "../../filter/fields.ts";
import { misplacedStatePredicates } from "../../filter/pushdown.ts";
import type { FilterNode, Predicate } from "../../filter/types.ts";
import { didYouMean } from "../../suggest.ts";
import type { Place } from "../place.ts";
import type { WrittenFilter } from "../schema/filter.ts";
import type { KnownFields } from "./context.ts";
import type { Filters } from "./filters.ts";

interface Problem {
  key: keyof Predicate;
  message: string;
}

interface FilterUse {
  filters: Filters;
  fields: KnownFields;
  /** It decides what the source is asked for, which limits how it may use `state`. */
  narrowsListing?: boolean;
  alsoCheck?(predicate: Predicate): Problem | null;
}

export function resolveFilter(written: WrittenFilter, at: Place, use: FilterUse): FilterNode {
  const node = use.filters.build(written, at);
  const report = (predicate: Predicate, { key, message }: Problem) => {
    const origin = use.filters.placeOf(predicate)?.key(key) ?? at;
    if (origin.document === at.document) return origin.error(message);
    const { file, line } = origin.problem(message);
    at.error(`through ${file}:${line}: ${message}`);
  };

  const faulty = new Set<Predicate>();
  for (const predicate of predicatesOf(node)) {
    const problem = (use.fields && fieldProblem(predicate, use.fields)) ?? use.alsoCheck?.(predicate);
    if (!problem) continue;
    faulty.add(predicate);
    report(predicate, problem);
  }
  for (const { predicate, message } of use.narrowsListing ? misplacedStatePredicates(node) : []) {
    if (!faulty.has(predicate)) report(predicate, { key: "field", message });
  }
  return node;
}

export function unknownField(name: string, fields: Map<string, FieldInfo>): string {
  if (VIEW_FIELDS.has(name)) return `field "${name}" can only be used in views.`;
  const fix = didYouMean(name, fields.keys()) || ` The fields here are: ${[...fields.keys()].join(", ")}.`;
  return `unknown field "${name}".${fix}`;
}

function fieldProblem(predicate: Predicate, fields: Map<string, FieldInfo>): Problem | null {
  const field = fields.get(predicate.field);
  if (!field) return { key: "field", message: unknownField(predicate.field, fields) };
  return predicateProblem(predicate, field.type);
}
