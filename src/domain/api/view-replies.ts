import { type } from "arktype";
import { filter, text } from "./shared-shapes.ts";

export const ViewColumn = type({ field: "string", label: "string", link: text, type: "string" });
export type ViewColumn = typeof ViewColumn.infer;

export const View = type({
  id: "string",
  title: "string",
  file: "string",
  sources: "string[]",
  columns: ViewColumn.array(),
  sort: type({ field: "string", direction: "'asc' | 'desc'", order: "string[] | null" }).array(),
  filter,
  groupByFirst: "boolean",
  /** Their titles. */
  sections: "string[]",
});
export type View = typeof View.infer;

export const ViewList = type({ views: View.array() });
export type ViewList = typeof ViewList.infer;

export const ViewCell = type({ value: "unknown", known: "boolean", "link?": text });
export type ViewCell = typeof ViewCell.infer;

export const ViewRow = type({
  key: "string",
  sourceId: "string",
  itemId: "string",
  url: "string",
  lastRunId: text,
  cells: ViewCell.array(),
  /** With `group_by_first`, the row's value of the first sort key. The rows of a group are adjacent. */
  "group?": text,
});
export type ViewRow = typeof ViewRow.infer;

export const ViewSection = type({
  title: "string",
  /** The columns of this section's rows. */
  fields: ViewColumn.array(),
  rows: ViewRow.array(),
  /** `total` is counted before any limit; `unknown` items could not be placed. */
  counts: { total: "number", unknown: "number" },
});
export type ViewSection = typeof ViewSection.infer;

export const ViewItems = type({
  view: { id: "string", title: "string", sources: "string[]" },
  columns: ViewColumn.array(),
  /** Empty in a view with sections. */
  rows: ViewRow.array(),
  "sections?": ViewSection.array(),
  errors: type({ sourceId: "string", message: "string" }).array(),
  warnings: "string[]",
  /** How many items were left out because the filter was unknown for them. */
  filterUnknown: "number",
  truncated: "boolean",
  fetchedAt: "string",
  cached: "boolean",
});
export type ViewItems = typeof ViewItems.infer;
