import type * as Api from "../../domain/api/replies.ts";
import type { Config, SortKey, View, ViewColumn } from "../../domain/config/types.ts";
import { messageOf } from "../../domain/errors.ts";
import { evaluateFilter } from "../../domain/filter/evaluate.ts";
import { fieldNamesOf, fieldsOf, VIEW_FIELDS } from "../../domain/filter/fields.ts";
import { pushdownOf } from "../../domain/filter/pushdown.ts";
import type { Item } from "../../domain/item.ts";
import type { History } from "../../domain/ports/history.ts";
import type { OpenSource } from "../../domain/ports/source.ts";
import { fieldsShownBy, groupFieldOf, rowOf } from "../../domain/views/rows.ts";
import { withRunFields } from "../../domain/views/run-fields.ts";
import { placeInSections } from "../../domain/views/sections.ts";
import { sortItems } from "../../domain/views/sort.ts";
import { createCostlyFields } from "./costly-fields.ts";

const MAX_ROWS = 2000;

export interface Table {
  /** `null` for the one table of a view without sections. */
  title: string | null;
  columns: ViewColumn[];
  counts: { total: number; unknown: number };
  rows(limit?: number): Promise<Api.ViewRow[]>;
}

/** One look at a view's sources. The costly fields of columns are read only once their rows are asked for. */
export interface ViewReading {
  tables: Table[];
  errors: Api.ViewItems["errors"];
  warnings: Set<string>;
  filterUnknown: number;
}

export async function readView(
  view: View,
  config: Config,
  deps: { openSource: OpenSource; history: History },
  now: number,
): Promise<ViewReading> {
  const sources = view.sources.flatMap((id) => config.sources[id] ?? []);
  const fields = new Map([...fieldsOf(sources), ...VIEW_FIELDS]);
  const errors: ViewReading["errors"] = [];
  const warnings = new Set<string>();

  const listings = await Promise.all(
    sources.map(async (settings) => {
      try {
        const source = deps.openSource(settings, config.identities);
        const items = await source.list(pushdownOf(view.filter, settings.type).query);
        for (const warning of source.warnings()) warnings.add(`${settings.id}: ${warning}`);
        return items;
      } catch (error) {
        errors.push({ sourceId: settings.id, message: messageOf(error) });
        return [];
      }
    }),
  );
  const candidates = listings.flat().filter((item) => evaluateFilter(view.filter, item, now) !== false);
  const runs = await deps.history.lastRuns(candidates.map(({ key }) => key));
  const costly = createCostlyFields(config, deps.openSource, warnings);
  const current = (item: Item) => withRunFields(costly.latest(item), runs.get(item.key));

  const passes = (item: Item) => evaluateFilter(view.filter, current(item), now);
  const undecided = candidates.filter((item) => passes(item) === "unknown");
  await costly.read(undecided, fieldNamesOf(view.filter));
  const matching = candidates.filter((item) => passes(item) === true);
  const filterUnknown = undecided.filter((item) => passes(item) === "unknown").length;

  let placed = matching.map((item) => ({ item, places: placeInSections(view, current(item), now) }));
  for (const [index, { filter }] of view.sections.entries()) {
    const unplaced = new Set(placed.filter(({ places }) => places[index] === "unknown").map(({ item }) => item));
    await costly.read([...unplaced], fieldNamesOf(filter));
    placed = placed.map((entry) =>
      unplaced.has(entry.item) ? { item: entry.item, places: placeInSections(view, current(entry.item), now) } : entry,
    );
  }

  async function table(
    { title, columns, sort }: { title: string | null; columns: ViewColumn[]; sort: SortKey[] },
    members: Item[],
    unknown: number,
  ): Promise<Table> {
    await costly.read(
      members,
      sort.map(({ field }) => field),
    );
    const byKey = new Map(members.map((item) => [item.key, item]));
    const sorted = sortItems(members.map(current), sort, fields)
      .slice(0, MAX_ROWS)
      .flatMap(({ key }) => byKey.get(key) ?? []);
    return {
      title,
      columns,
      counts: { total: members.length, unknown },
      async rows(limit) {
        const shown = sorted.slice(0, limit);
        await costly.read(shown, fieldsShownBy(columns));
        return shown.map((item) => rowOf(current(item), columns, groupFieldOf(view.groupByFirst, sort)));
      },
    };
  }

  const sectionTables = view.sections.map((section, index) =>
    table(
      section,
      placed.filter(({ places }) => places[index] === true).map(({ item }) => item),
      placed.filter(({ places }) => places[index] === "unknown").length,
    ),
  );
  const tables = await Promise.all(
    sectionTables.length > 0 ? sectionTables : [table({ ...view, title: null }, matching, 0)],
  );
  return { tables, errors, warnings, filterUnknown };
}
