import { ArrowDown, ArrowUp } from "lucide-preact";
import type { Api } from "../data/api.ts";
import { pages } from "../data/pages.ts";
import { useUrlState } from "../data/use-url-state.ts";
import { asText } from "../ui/format.ts";
import { isWebAddress, OutsideLink } from "../ui/links.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { When } from "../ui/time.tsx";

const collator = new Intl.Collator(undefined, { numeric: true });

function compare(a: unknown, b: unknown, direction: number): number {
  if (a == null || b == null) return Number(a == null) - Number(b == null);
  return direction * (typeof a === "number" && typeof b === "number" ? a - b : collator.compare(asText(a), asText(b)));
}

/** A heading's clicks go from ascending to descending and back to the view's own order. */
export function ViewTable({ label, columns, rows }: { label: string; columns: Api.ViewColumn[]; rows: Api.ViewRow[] }) {
  const {
    query: { sort, order },
    change,
  } = useUrlState();
  if (rows.length === 0)
    return <p class="padded muted">No item matches. Refresh, or widen the filter in the view's file.</p>;

  const descending = order === "desc";
  const sortedBy = columns.findIndex(({ field }) => field === sort);
  const sorted =
    sortedBy < 0
      ? rows
      : rows.toSorted((a, b) => compare(a.cells[sortedBy]?.value, b.cells[sortedBy]?.value, descending ? -1 : 1));
  const naming = Math.max(
    0,
    columns.findIndex(({ field }) => field === "title"),
  );
  const Arrow = descending ? ArrowDown : ArrowUp;

  const shown = columns.map((column, index): Column<Api.ViewRow> => {
    const next =
      index !== sortedBy
        ? { sort: column.field, order: null }
        : descending
          ? { sort: null, order: null }
          : { order: "desc" };
    return {
      label: column.label,
      class: column.type === "number" ? "tight number" : index === naming ? "wide" : "even",
      sorted: index !== sortedBy ? undefined : descending ? "descending" : "ascending",
      head: (
        <button onClick={() => change(next)}>
          {column.label} {index === sortedBy && <Arrow size={12} />}
        </button>
      ),
      cell: (row) => <Cell row={row} cell={row.cells[index]!} column={column} namesItem={index === naming} />,
    };
  });
  const groupOf = ({ group }: Api.ViewRow) => (sortedBy >= 0 || group === undefined ? undefined : (group ?? "None"));
  return <Table label={label} columns={shown} rows={sorted} keyOf={({ key }) => key} groupOf={groupOf} />;
}

function Cell({
  row,
  cell,
  column,
  namesItem,
}: {
  row: Api.ViewRow;
  cell: Api.ViewCell;
  column: Api.ViewColumn;
  namesItem: boolean;
}) {
  const value = <Value cell={cell} type={column.type} />;
  const linksOut = isWebAddress(cell.link);
  if (namesItem)
    return (
      <>
        <a class="title" href={pages.item(row.key)}>
          {value}
        </a>{" "}
        {linksOut && (
          <OutsideLink href={cell.link}>
            <span class="unseen">Open at its source</span>
          </OutsideLink>
        )}
      </>
    );
  if (!linksOut && cell.value != null && row.lastRunId && column.field.startsWith("run."))
    return <a href={pages.run(row.lastRunId)}>{value}</a>;
  return <OutsideLink href={cell.link}>{value}</OutsideLink>;
}

function Value({ cell: { value, known }, type }: { cell: Api.ViewCell; type: string }) {
  if (!known || value == null) return <span class="muted">{known ? "–" : "unknown"}</span>;
  if (Array.isArray(value))
    return (
      <>
        {value.map((entry) => (
          <>
            <span class="tag">{asText(entry)}</span>{" "}
          </>
        ))}
      </>
    );
  if (type === "date" && !Number.isNaN(Date.parse(String(value)))) return <When at={String(value)} />;
  return <>{typeof value === "boolean" ? (value ? "Yes" : "No") : asText(value)}</>;
}
