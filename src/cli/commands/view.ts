import type * as Api from "../../domain/api/replies.ts";
import { connect, path } from "../client.ts";
import { EXIT, type Context, type Exit } from "../context.ts";
import { heading, print, report, tell } from "../output.ts";
import { printTable } from "../table.ts";
import { counted, relativeTime } from "../words.ts";

export async function view(context: Context & { refresh?: boolean }, id?: string): Exit {
  const client = await connect(context);
  if (id === undefined) return report(context, await client.get<Api.ViewList>("/views"), printViews);
  const items = await client.get<Api.ViewItems>(path`/views/${id}/items`, { refresh: context.refresh });
  report(context, items, printItems);
  return items.errors.length > 0 ? EXIT.failed : EXIT.ok;
}

function printViews({ views }: Api.ViewList): void {
  if (views.length === 0) return print("No views. Add a file to views/ in the config directory.");
  printTable(
    ["id", "title", "sources"],
    views.map(({ id, title, sources }) => [id, title, sources.join(", ")]),
  );
}

function printItems({ columns, rows, sections, errors, warnings, filterUnknown, truncated }: Api.ViewItems): void {
  if (!sections?.length) printRows(columns, rows);
  for (const [index, { title, fields, rows, counts }] of (sections ?? []).entries()) {
    if (index > 0) print("");
    print(heading(`${title} (${counts.total}${counts.unknown > 0 ? `, ${counts.unknown} unknown` : ""})`));
    printRows(fields, rows);
  }
  tell(...errors.map(({ sourceId, message }) => `error: ${sourceId}: ${message}`));
  tell(...warnings.map((warning) => `warning: ${warning}`));
  if (filterUnknown > 0) tell(`Left out ${counted(filterUnknown, "item")} for which the filter is unknown.`);
  if (truncated) tell("There are more items than a view shows. Narrow its filter.");
}

function printRows(columns: Api.ViewColumn[], rows: Api.ViewRow[]): void {
  if (rows.length === 0) return print("No items.");
  printTable(
    columns.map(({ label }) => label),
    rows.map(({ cells }) =>
      cells.map(({ value, known }, index) => (known ? cellText(value, columns[index]!.type) : "?")),
    ),
  );
}

function cellText(value: unknown, type: string): string | null {
  if (value === null) return null;
  if (Array.isArray(value)) return value.map((entry) => cellText(entry, "string")).join(", ") || null;
  if (type === "date") return relativeTime(String(value));
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}
