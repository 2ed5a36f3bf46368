import { scope } from "arktype";
import { Id, SCHEMA_OPTIONS, type } from "./values.ts";

// One shape with optional keys, not a union of five: "all, any, not, use or a predicate" is checked when the
// node is resolved, which gives one plain message instead of one for each shape that did not fit.
const FilterNodeSchema = scope(
  {
    node: {
      "+": "reject",
      "all?": "node[]",
      "any?": "node[]",
      "not?": "node",
      "use?": "string",
      "field?": "string",
      "operator?": "'equals' | 'not_equals' | 'contains' | 'in' | 'greater_than' | 'less_than'",
      "value?": "unknown",
    },
  },
  SCHEMA_OPTIONS,
).export().node;

/** At the root, a bare id stands for `{ use: id }`. */
export const RootFilter = type("string").or(FilterNodeSchema);

export const FilterFile = type({ "+": "reject", id: Id, "description?": "string", filter: RootFilter });

export type WrittenFilter = typeof RootFilter.infer;
