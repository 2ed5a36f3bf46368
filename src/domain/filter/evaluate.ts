// Every poll evaluates every item under every workflow, so each node is turned into a closure once.
import type { FieldValue, Item, Scalar } from "../item.ts";
import { parseDate, parseFilterDate } from "./dates.ts";
import { builtInTypeOf, fieldValue } from "./fields.ts";
import type { FilterNode, Predicate, Truth } from "./types.ts";

type Test<Subject> = (subject: Subject, now: number) => Truth;

const compiled = new WeakMap<FilterNode, Test<Item>>();

/** No filter is true. A field that is absent, or holds a value of another type, is unknown. */
export function evaluateFilter(node: FilterNode | null, item: Item, now: number): Truth {
  return node === null || compile(node)(item, now);
}

function compile(node: FilterNode): Test<Item> {
  return compiled.getOrInsertComputed(node, compileNode);
}

function compileNode(node: FilterNode): Test<Item> {
  if ("all" in node) return combine(node.all.map(compile), false);
  if ("any" in node) return combine(node.any.map(compile), true);
  return "not" in node ? negate(compile(node.not)) : compilePredicate(node);
}

function combine(tests: Test<Item>[], decisive: boolean): Test<Item> {
  return (item, now) => {
    let result: Truth = !decisive;
    for (const test of tests) {
      const truth = test(item, now);
      if (truth === decisive) return decisive;
      if (truth === "unknown") result = truth;
    }
    return result;
  };
}

function negate<Subject>(test: Test<Subject>): Test<Subject> {
  return (subject, now) => {
    const truth = test(subject, now);
    return truth === "unknown" ? truth : !truth;
  };
}

function compilePredicate(predicate: Predicate): Test<Item> {
  const test = comparison(predicate);
  return (item, now) => {
    const actual = fieldValue(item, predicate.field);
    return actual === undefined ? "unknown" : test(actual, now);
  };
}

function comparison({ field, operator, value }: Predicate): Test<FieldValue> {
  switch (operator) {
    case "equals":
      return equals(field, value);
    case "not_equals":
      return negate(equals(field, value));
    case "contains":
      return contains(field, value);
    case "in":
      return isIn(field, Array.isArray(value) ? value : []);
    case "greater_than":
      return ordered(value, 1);
    case "less_than":
      return ordered(value, -1);
  }
}

function equals(field: string, value: Predicate["value"]): Test<FieldValue> {
  if (value === null) return (actual) => actual === null;
  const type = builtInTypeOf(field);
  const date = typeof value === "string" && type !== "string" ? parseFilterDate(value) : null;
  return (actual, now) => {
    if (actual === null) return false;
    if (typeof actual !== typeof value) return "unknown";
    if (!date) return actual === value;
    // A declared field counts as a date when both sides read as one.
    const instant = parseDate(String(actual));
    if (instant !== null) return instant === date(now);
    return type === "date" ? "unknown" : actual === value;
  };
}

function contains(field: string, value: Predicate["value"]): Test<FieldValue> {
  if (typeof value !== "string") return () => "unknown";
  const hasElement = sharesElement(field, [value]);
  return (actual) => {
    if (actual === null) return false;
    if (typeof actual === "string") return actual.includes(value);
    return Array.isArray(actual) ? hasElement(actual) : "unknown";
  };
}

function isIn(field: string, values: Scalar[]): Test<FieldValue> {
  const allowed = new Set(values);
  const hasElement = sharesElement(field, values);
  return (actual) => {
    if (actual === null) return false;
    if (Array.isArray(actual)) return hasElement(actual);
    return typeof actual === typeof values[0] ? allowed.has(actual) : "unknown";
  };
}

function sharesElement(field: string, values: Scalar[]): (elements: unknown[]) => Truth {
  if (values.some((value) => typeof value !== "string")) return () => "unknown";
  const ignoresCase = field === "labels";
  const wanted = new Set(ignoresCase ? values.map((value) => String(value).toLowerCase()) : values);
  return (elements) => {
    for (const element of elements) {
      if (typeof element !== "string") return "unknown";
      if (wanted.has(ignoresCase ? element.toLowerCase() : element)) return true;
    }
    return false;
  };
}

function ordered(value: Predicate["value"], sign: 1 | -1): Test<FieldValue> {
  if (typeof value === "number") {
    return (actual) => (typeof actual === "number" ? sign * (actual - value) > 0 : "unknown");
  }
  const date = typeof value === "string" ? parseFilterDate(value) : null;
  return (actual, now) => {
    const instant = typeof actual === "string" ? parseDate(actual) : null;
    return date && instant !== null ? sign * (instant - date(now)) > 0 : "unknown";
  };
}
