import { Workflow } from "lucide-preact";
import type { Api } from "../data/api.ts";
import { topics } from "../data/topics.ts";
import { useQuery } from "../data/use-query.ts";
import { useUrlState } from "../data/use-url-state.ts";
import { plural } from "../ui/format.ts";
import { Card, Empty, Loaded, Page } from "../ui/layout.tsx";
import { WorkflowLink } from "../ui/links.tsx";
import { Pill, StatePill } from "../ui/pill.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { When } from "../ui/time.tsx";
import { StartButton } from "./start-form.tsx";

const COLUMNS: Column<Api.Workflow>[] = [
  {
    label: "Workflow",
    class: "wide",
    cell: ({ id, name, trigger, overrides }) => (
      <>
        <span class="title">
          <WorkflowLink id={id} name={name} />
        </span>{" "}
        {Object.keys(overrides).length > 0 && <span class="tag">overridden</span>}
        <div class="small muted">
          <TriggerText trigger={trigger} />
        </div>
      </>
    ),
  },
  { label: "State", class: "tight", cell: (workflow) => <WorkflowPill workflow={workflow} /> },
  {
    label: "Next slot",
    class: "tight minor muted",
    cell: ({ enabled, cron }) => enabled && cron?.nextSlot && <When at={cron.nextSlot} />,
  },
  { label: "Active", class: "tight minor number", cell: (it) => `${it.activeRuns} of ${it.maxConcurrent}` },
  { label: "Priority", class: "tight minor number", cell: ({ priority }) => priority },
  {
    label: "Start",
    head: <span class="unseen">Start</span>,
    class: "tight",
    cell: (workflow) => <StartButton workflow={workflow} />,
  },
];

export function WorkflowsPage() {
  const query = useQuery<Api.WorkflowList>("/workflows", topics.planning);
  const {
    query: { name = "" },
    change,
  } = useUrlState();
  const search = (
    <input
      key={name}
      type="search"
      aria-label="Find a workflow"
      placeholder="Find a workflow"
      defaultValue={name}
      onChange={(event) => change({ name: event.currentTarget.value })}
    />
  );
  return (
    <Page title="Workflows" lead="What starts a run, and what the run does." actions={search}>
      <Card>
        <Loaded query={query}>
          {({ workflows }) => {
            const rows = workflows.filter((it) => `${it.id} ${it.name}`.toLowerCase().includes(name.toLowerCase()));
            if (rows.length > 0)
              return <Table label="Workflows" columns={COLUMNS} rows={rows} keyOf={({ id }) => id} />;
            return (
              <Empty icon={Workflow} title={name ? "No workflow has that name" : "No workflows"}>
                Add a file under <code>workflows/</code>, then reload the <a href="/config">config</a>.
              </Empty>
            );
          }}
        </Loaded>
      </Card>
    </Page>
  );
}

export function TriggerText({ trigger }: { trigger: Api.Trigger }) {
  if (trigger.type === "schedule")
    return (
      <>
        On the schedule <code class="key">{trigger.cron}</code> in {trigger.timezone}
      </>
    );
  return <>{trigger.type === "source" ? `On items from ${trigger.sources.join(", ")}` : "By hand"}</>;
}

export function WorkflowPill({
  workflow: { enabled, activeBlocks, lastPlanning, restraint },
}: {
  workflow: Api.Workflow;
}) {
  if (enabled && lastPlanning?.status === "source_error") return <Pill tone="warn">Source error</Pill>;
  if (enabled && activeBlocks > 0) return <Pill tone="bad">{plural(activeBlocks, "block")}</Pill>;
  return <StatePill state={enabled ? (restraint?.decision ?? "enabled") : "disabled"} />;
}
