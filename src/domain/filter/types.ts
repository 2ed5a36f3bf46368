import type { Scalar } from "../item.ts";

export type Operator = "equals" | "not_equals" | "contains" | "in" | "greater_than" | "less_than";

export interface Predicate {
  field: string;
  operator: Operator;
  value: Scalar | null | Scalar[];
}

/** Named filters are inlined at load, so there is no `use` node. */
export type FilterNode = { all: FilterNode[] } | { any: FilterNode[] } | { not: FilterNode } | Predicate;

export type Truth = boolean | "unknown";

export type FieldType = "string" | "number" | "boolean" | "date" | "string[]" | "object[]";
