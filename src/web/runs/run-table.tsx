import type { Api } from "../data/api.ts";
import { cost, words } from "../ui/format.ts";
import { RunPill } from "../ui/pill.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { When } from "../ui/time.tsx";
import { PullRequestLink, RunButton, RunDuration, RunTitle, summaryOf } from "./run-parts.tsx";

const COST: Column<Api.Run> = {
  label: "Cost",
  class: "tight minor number muted",
  cell: ({ costUsd }) => (costUsd === null ? "–" : cost(costUsd)),
};

const COLUMNS: Column<Api.Run>[] = [
  { label: "Status", class: "tight", cell: (run) => <RunPill run={run} /> },
  {
    label: "Run",
    class: "wide",
    cell: (run) => (
      <>
        <div class="clamp">
          <RunTitle run={run} /> {run.lifecycleFailed && <span class="small toned bad">hook failed</span>}
        </div>
        <div class="small muted clamp">
          <PullRequestLink run={run} /> {summaryOf(run)}
        </div>
      </>
    ),
  },
  { label: "Trigger", class: "tight minor muted", cell: (run) => words(run.triggerType) },
  { label: "Created", class: "tight number muted", cell: (run) => <When at={run.createdAt} /> },
  { label: "Duration", class: "tight minor number muted", cell: (run) => <RunDuration run={run} /> },
  COST,
  {
    label: "Actions",
    head: <span class="unseen">Actions</span>,
    class: "tight minor",
    cell: (run) => <RunButton run={run} compact />,
  },
];

export function RunTable({ runs }: { runs: Api.Run[] }) {
  const hasCosts = runs.some(({ costUsd }) => costUsd !== null);
  const columns = COLUMNS.filter((column) => hasCosts || column !== COST);
  return <Table label="Runs" columns={columns} rows={runs} keyOf={(run) => run.id} />;
}
