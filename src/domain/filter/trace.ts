import { clip } from "../clip.ts";
import type { FieldValue, Item } from "../item.ts";
import { evaluateFilter } from "./evaluate.ts";
import { fieldValue } from "./fields.ts";
import type { FilterNode, Predicate, Truth } from "./types.ts";

export type FilterTrace = { result: Truth } & (
  | { all: FilterTrace[] }
  | { any: FilterTrace[] }
  | { not: FilterTrace }
  /** `actual` is `null` for an unknown field too; `reason` says why a result is unknown. */
  | (Predicate & { actual: FieldValue; reason?: string })
);

/** A field may be a whole file's body. */
const MAX_SHOWN_LENGTH = 200;
const MAX_EXPLAINED_CLAUSES = 5;

export function traceFilter(node: FilterNode | null, item: Item, now: number): FilterTrace | null {
  return node && trace(node, item, now);
}

/** The clauses that decide the result, each with the item's value. */
export function explainFilter(node: FilterNode, item: Item, now: number): string {
  const clauses = decidingClauses(trace(node, item, now), false);
  const more = clauses.length - MAX_EXPLAINED_CLAUSES;
  return clauses.slice(0, MAX_EXPLAINED_CLAUSES).join("; ") + (more > 0 ? `; and ${more} more` : "");
}

function trace(node: FilterNode, item: Item, now: number): FilterTrace {
  const result = evaluateFilter(node, item, now);
  if ("all" in node) return { all: node.all.map((child) => trace(child, item, now)), result };
  if ("any" in node) return { any: node.any.map((child) => trace(child, item, now)), result };
  if ("not" in node) return { not: trace(node.not, item, now), result };
  const value = fieldValue(item, node.field) ?? null;
  const actual = typeof value === "string" ? clip(value, MAX_SHOWN_LENGTH) : value;
  return { ...node, actual, result, ...(result === "unknown" && { reason: whyUnknown(item, node.field) }) };
}

function whyUnknown(item: Item, field: string): string {
  const value = fieldValue(item, field);
  if (value === null) return `${field} is empty, so it is neither greater nor less`;
  if (value !== undefined) return `${field} is ${show(value)}, which is of another type`;
  const cause = item.unknown && Object.hasOwn(item.unknown, field) ? item.unknown[field] : undefined;
  return cause ?? `${field} has not been read`;
}

function decidingClauses(node: FilterTrace, negated: boolean): string[] {
  if ("not" in node) return decidingClauses(node.not, !negated);
  if ("field" in node) {
    const clause = `${node.field} ${node.operator} ${show(node.value)}`;
    const written = negated ? `not (${clause})` : clause;
    if (node.result === "unknown") return [`${written} is unknown: ${node.reason}`];
    return [`${written} is ${node.result !== negated}: ${node.field} is ${show(node.actual)}`];
  }
  const [kind, children] = "all" in node ? ["all", node.all] : ["any", node.any];
  if (children.length === 0) return [`an empty "${kind}" is always ${node.result}`];
  const agreeing = children.filter((child) => child.result === node.result);
  const takesEveryChild = node.result === (kind === "all");
  return (takesEveryChild ? agreeing : agreeing.slice(0, 1)).flatMap((child) => decidingClauses(child, negated));
}

function show(value: unknown): string {
  return clip(JSON.stringify(value), MAX_SHOWN_LENGTH);
}
