import { didYouMean } from "../suggest.ts";
import { parseFilterDate } from "./dates.ts";
import type { FieldType, Operator, Predicate } from "./types.ts";

const OPERATORS: Record<FieldType, Operator[]> = {
  string: ["equals", "not_equals", "contains", "in"],
  number: ["equals", "not_equals", "in", "greater_than", "less_than"],
  boolean: ["equals", "not_equals"],
  date: ["equals", "not_equals", "greater_than", "less_than"],
  "string[]": ["contains", "in"],
  "object[]": [],
};

/** What is wrong with a predicate on a field of this type, and at which of its keys. */
export function predicateProblem(
  predicate: Predicate,
  type: FieldType,
): { key: "operator" | "value"; message: string } | null {
  const { field, operator } = predicate;
  const operators = OPERATORS[type];
  if (operators.length === 0) {
    return { key: "operator", message: `"${field}" can be a column of a view, but cannot be filtered by.` };
  }
  if (!operators.includes(operator)) {
    const message = `"${operator}" does not apply to "${field}" (${type}). Use one of: ${operators.join(", ")}.`;
    return { key: "operator", message: message + didYouMean(operator, operators) };
  }
  const message = valueProblem(predicate, type);
  return message === null ? null : { key: "value", message };
}

function valueProblem({ field, operator, value }: Predicate, type: FieldType): string | null {
  if (operator === "in") {
    if (!Array.isArray(value) || value.length === 0) return '"in" takes a list of at least one value, such as [a, b].';
    return value.map((element) => scalarProblem(field, element, type)).find((problem) => problem !== null) ?? null;
  }
  if (Array.isArray(value)) {
    const fix = OPERATORS[type].includes("in") ? '"in"' : 'several predicates under "any"';
    return `"${operator}" takes one value, not a list. For a choice of values, use ${fix}.`;
  }
  if (value !== null) return scalarProblem(field, value, type);
  return operator === "equals" || operator === "not_equals" ? null : 'null works only with "equals" and "not_equals".';
}

function scalarProblem(field: string, value: unknown, type: FieldType): string | null {
  const expected = (what: string) => `"${field}" needs ${what}, but got ${JSON.stringify(value)}.`;
  switch (type) {
    case "number":
      return Number.isFinite(value) ? null : expected("a number without quotes");
    case "boolean":
      return typeof value === "boolean" ? null : expected("true or false without quotes");
    case "date":
      return typeof value === "string" && parseFilterDate(value)
        ? null
        : expected("a date such as 2026-03-01 or 2026-03-01T09:30+01:00, or a distance from now such as -7d or +2h");
    default:
      if (typeof value === "string") return null;
      return expected("a string") + (typeof value === "object" ? "" : " Put it in quotes.");
  }
}
