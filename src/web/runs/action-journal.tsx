import { ListChecks } from "lucide-preact";
import type { Api } from "../data/api.ts";
import { ActionRepairs } from "../repairs/repair-rows.tsx";
import { clock, plural } from "../ui/format.ts";
import { Empty, Json } from "../ui/layout.tsx";
import { StatePill } from "../ui/pill.tsx";
import { type Column, Table } from "../ui/table.tsx";

const COLUMNS: Column<Api.Action>[] = [
  { label: "Status", class: "tight", cell: (action) => <StatePill state={action.status} /> },
  { label: "Action", class: "wide", cell: (action) => <Entry action={action} /> },
  {
    label: "Repair",
    head: <span class="unseen">Repair</span>,
    class: "tight",
    cell: (action) =>
      action.halted && (
        <div class="row">
          <ActionRepairs action={action} />
        </div>
      ),
  },
];

export function ActionJournal({ actions }: { actions: Api.Action[] }) {
  if (actions.length === 0) {
    return (
      <Empty icon={ListChecks} title="No hook has run">
        Add actions under <code>on_start</code> or <code>on_success</code> in the workflow's file.
      </Empty>
    );
  }
  return <Table label="Actions" columns={COLUMNS} rows={actions} keyOf={({ id }) => id} groupOf={({ hook }) => hook} />;
}

function Entry({
  action: { name, type, status, attempts, attemptsDetail, lastError, config, effect },
}: {
  action: Api.Action;
}) {
  return (
    <details>
      <summary>
        <span class="title">{name}</span>{" "}
        <span class="key">
          {type} · {plural(attempts, "attempt")}
        </span>
        {lastError && status !== "succeeded" && <div class="toned bad">{lastError.message}</div>}
      </summary>
      <ol class="small muted">
        {attemptsDetail.map(({ id, attempt, startedAt, outcome, error }) => (
          <li key={id}>
            Attempt {attempt} at {clock(startedAt, "second")}: {error?.message ?? outcome ?? "no outcome"}
          </li>
        ))}
      </ol>
      <Json value={{ config, effect }} />
    </details>
  );
}
