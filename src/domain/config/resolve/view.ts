import { type FieldInfo, fieldsOf, VIEW_FIELDS } from "../../filter/fields.ts";
import { pushdownOf } from "../../filter/pushdown.ts";
import type { Predicate } from "../../filter/types.ts";
import type { ListQuery } from "../../item.ts";
import type { Place } from "../place.ts";
import type { WrittenColumns, WrittenSort, WrittenView } from "../schema/view.ts";
import type { SortKey, View, ViewColumn } from "../types.ts";
import type { Context, KnownFields } from "./context.ts";
import { resolveFilter, unknownField } from "./filter-use.ts";
import { findSources } from "./sources.ts";
import { refuseRepeats, requireExactlyOne } from "./values.ts";

const DEFAULT_LINKS = new Map(Object.entries({ number: "url", title: "url", work_pr: "work_pr_url" }));
const MAX_SORT_KEYS = 5;

export function resolveView(written: WrittenView, at: Place, { filters, sources: catalog }: Context): View {
  const { id = "", sources: sourceIds = [] } = written;
  const sources = findSources(sourceIds, at.key("sources"), catalog);
  const fields = sources.length > 0 ? new Map([...fieldsOf(sources), ...VIEW_FIELDS]) : null;
  const filter =
    written.filter === undefined
      ? null
      : resolveFilter(written.filter, at.key("filter"), { filters, fields, narrowsListing: true });
  const columns = resolveColumns(written.fields ?? [], at.key("fields"), fields);
  const sort = written.sort ? resolveSort(written.sort, at.key("sort"), fields) : [];

  const listed = sources[0] && !at.key("filter").damaged ? pushdownOf(filter, sources[0].type).query.state : "all";
  const sectionUse = { filters, fields, alsoCheck: (predicate: Predicate) => unlistedState(predicate, listed) };
  const sections = (written.sections ?? []).map((section, index) => {
    const here = at.key("sections", index);
    requireExactlyOne(section, ["filter", "rest"], here);
    if (section.rest && written.sections?.findIndex((other) => other?.rest) !== index) {
      here.key("rest").error("only one section can take the rest.");
    }
    return {
      title: section.title.trim(),
      filter: section.filter === undefined ? null : resolveFilter(section.filter, here.key("filter"), sectionUse),
      columns: section.fields ? resolveColumns(section.fields, here.key("fields"), fields) : columns,
      sort: section.sort ? resolveSort(section.sort, here.key("sort"), fields) : sort,
    };
  });
  refuseRepeats(
    sections.map(({ title }) => title),
    (index) => at.key("sections", index, "title"),
  );

  for (const key of ["exclusive", "hide_empty_sections"] as const) {
    if (written[key] !== undefined && !written.sections) at.key(key).warn("has no effect without `sections`.");
  }
  if (written.group_by_first && !sort[0]?.order && !sections.some((section) => section.sort[0]?.order)) {
    at.key("group_by_first").error("needs an `order` on the first sort key, of the view or of a section.");
  }
  return {
    id,
    title: written.title?.trim() ?? id,
    file: at.document.file,
    sources: sourceIds,
    filter,
    columns,
    sort,
    groupByFirst: written.group_by_first ?? false,
    exclusive: written.exclusive ?? true,
    hideEmptySections: written.hide_empty_sections ?? false,
    sections,
  };
}

function unlistedState({ field, operator, value }: Predicate, listed: ListQuery["state"]) {
  if (field !== "state" || listed === "all" || (operator !== "equals" && operator !== "in")) return null;
  if ([value].flat().every((state) => state === listed)) return null;
  const fix = "Add `{ field: state, operator: in, value: [open, closed] }` to the view's filter.";
  return { key: "value" as const, message: `the view lists only ${listed} items. ${fix}` };
}

function findField(name: string, at: Place, fields: KnownFields): FieldInfo | undefined {
  if (fields && !fields.has(name)) at.error(unknownField(name, fields));
  return fields?.get(name);
}

function resolveColumns(written: WrittenColumns, at: Place, fields: KnownFields): ViewColumn[] {
  return written.map(({ field, label, link }, index) => {
    const linked = link === undefined ? undefined : findField(link, at.key(index, "link"), fields);
    if (linked && linked.type !== "string")
      at.key(index, "link").error("must be a field that holds a URL, such as url.");
    return {
      field,
      label: label?.trim() ?? field,
      link: link ?? DEFAULT_LINKS.get(field) ?? null,
      type: findField(field, at.key(index, "field"), fields)?.type ?? "string",
    };
  });
}

function resolveSort(written: WrittenSort, at: Place, fields: KnownFields): SortKey[] {
  const keys = Array.isArray(written) ? written : [written];
  if (keys.length === 0 || keys.length > MAX_SORT_KEYS) at.error(`must have 1 to ${MAX_SORT_KEYS} keys.`);
  return keys.map(({ field, direction = "asc", order = null }, index) => {
    const here = Array.isArray(written) ? at.key(index) : at;
    const type = findField(field, here.key("field"), fields)?.type;
    if (type === "object[]") here.key("field").error(`${field} cannot be sorted by.`);
    if (order && type && type !== "string")
      here.key("order").error(`only applies to string fields, and ${field} is a ${type}.`);
    refuseRepeats(order ?? [], (position) => here.key("order", position));
    return { field, direction, order };
  });
}
