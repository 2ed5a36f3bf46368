import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";

const ROWS_AT_ONCE = 100;

export interface Column<Row> {
  label: string;
  head?: ComponentChildren;
  sorted?: "ascending" | "descending";
  /** `wide` takes the spare width; `tight` never wraps; `minor` is dropped on a phone. */
  class?: string;
  cell(row: Row): ComponentChildren;
}

interface Props<Row> {
  label: string;
  columns: Column<Row>[];
  rows: Row[];
  keyOf(row: Row): string | number;
  /** A heading is put above each row whose group differs from the one before. */
  groupOf?(row: Row): string | undefined;
}

export function Table<Row>({ label, columns, rows, keyOf, groupOf }: Props<Row>) {
  const [shown, setShown] = useState(ROWS_AT_ONCE);
  const groupAt = (index: number) => (index < 0 ? undefined : groupOf?.(rows[index]!));
  return (
    <div class="table" role="group" aria-label={label} tabIndex={0}>
      <table>
        <thead>
          <tr>
            {columns.map((column) => (
              <th scope="col" class={column.class} aria-sort={column.sorted}>
                {column.head ?? column.label}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.slice(0, shown).flatMap((row, index) => [
            groupAt(index) !== groupAt(index - 1) && (
              <tr key={`group ${keyOf(row)}`} class="group">
                <th scope="colgroup" colSpan={columns.length}>
                  {groupAt(index)}
                </th>
              </tr>
            ),
            <tr key={keyOf(row)}>
              {columns.map((column) => (
                <td class={column.class}>{column.cell(row)}</td>
              ))}
            </tr>,
          ])}
        </tbody>
      </table>
      {rows.length > shown && (
        <button class="more" onClick={() => setShown(shown * 3)}>
          Show more ({rows.length - shown} left)
        </button>
      )}
    </div>
  );
}
