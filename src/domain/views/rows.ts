import { parseHttpUrl } from "../api/address.ts";
import type { ViewCell, ViewRow } from "../api/replies.ts";
import type { SortKey, ViewColumn } from "../config/types.ts";
import { fieldValue } from "../filter/fields.ts";
import type { Item } from "../item.ts";

/** The field that a table's rows are grouped by, if any. */
export function groupFieldOf(groupByFirst: boolean, [first]: SortKey[]): string | null {
  return groupByFirst && first?.order ? first.field : null;
}

export function fieldsShownBy(columns: ViewColumn[]): string[] {
  return columns.flatMap(({ field, link }) => (link === null ? [field] : [field, link]));
}

export function rowOf(item: Item, columns: ViewColumn[], groupField: string | null): ViewRow {
  return {
    key: item.key,
    sourceId: item.sourceId,
    itemId: item.id,
    url: item.url,
    lastRunId: textOf(item, "run.last_id"),
    cells: columns.map((column) => cellOf(item, column)),
    ...(groupField !== null && { group: textOf(item, groupField) }),
  };
}

function cellOf(item: Item, column: ViewColumn): ViewCell {
  const value = fieldValue(item, column.field);
  if (value === undefined) return { value: null, known: false };
  const link = column.link === null || value === null ? null : textOf(item, column.link);
  // The field may hold anyone's text, and a `javascript:` link would run in the dashboard.
  return link !== null && parseHttpUrl(link) ? { value, known: true, link } : { value, known: true };
}

function textOf(item: Item, field: string): string | null {
  const value = fieldValue(item, field);
  return typeof value === "string" && value !== "" ? value : null;
}
