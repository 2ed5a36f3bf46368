import measure from "fast-string-truncated-width";
import { paint, textOf, type Cell } from "./output.ts";

const GAP = "  ";
/** Columns are not squeezed below this, so ids and statuses stay whole. */
const LEAST_WIDTH = 18;

/** Long cells are cut only on a terminal, to fit its width. */
export function printTable(headings: string[], rows: Cell[][]): void {
  const header = headings.map((text): Cell => ({ text: text.toUpperCase(), style: "dim" }));
  process.stdout.write(formatTable([header, ...rows], process.stdout.columns || Infinity));
}

export function formatTable(rows: Cell[][], maxWidth: number): string {
  const texts = rows.map((row) => row.map(textOf));
  const widths = texts[0]!.map((_, column) => Math.max(...texts.map((row) => measure(row[column] ?? "").width)));
  squeeze(widths, maxWidth - GAP.length * (widths.length - 1));

  const line = (row: Cell[], index: number) =>
    row.map((cell, column) => {
      const text = cut(texts[index]![column]!, widths[column]!);
      const padding = column === row.length - 1 ? 0 : widths[column]! - measure(text).width;
      return paint(cell, text) + " ".repeat(padding);
    });
  return rows.map((row, index) => `${line(row, index).join(GAP).trimEnd()}\n`).join("");
}

/** Takes the excess from the widest columns. */
function squeeze(widths: number[], available: number): void {
  for (let excess = widths.reduce((sum, width) => sum + width) - available; excess > 0; excess--) {
    const widest = Math.max(...widths);
    if (widest <= LEAST_WIDTH) return;
    widths[widths.lastIndexOf(widest)] = widest - 1;
  }
}

function cut(text: string, limit: number): string {
  const { truncated, index } = measure(text, { limit, ellipsis: "…" });
  return truncated ? `${text.slice(0, index)}…` : text;
}
