import { Inbox, Network } from "lucide-preact";
import { useRoute } from "preact-iso/router";
import { type Api, path, withQuery } from "../data/api.ts";
import { pages } from "../data/pages.ts";
import { topics } from "../data/topics.ts";
import { useQuery } from "../data/use-query.ts";
import { RunTable } from "../runs/run-table.tsx";
import { DailySpend } from "../spend/spend-card.tsx";
import { cost, duration, plural } from "../ui/format.ts";
import { Card, Empty, Facts, Json, Loaded, Notice, Page, type Tab, Tabs } from "../ui/layout.tsx";
import { toneOf } from "../ui/pill.tsx";
import { Diagnosis } from "./candidates.tsx";
import { DryRun } from "./dry-run.tsx";
import { Overrides } from "./overrides.tsx";
import { Schedule } from "./schedule.tsx";
import { StartButton } from "./start-form.tsx";
import { TriggerText, WorkflowPill } from "./workflows-page.tsx";

export function WorkflowPage() {
  const query = useQuery<Api.WorkflowDetail>(path`/workflows/${useRoute().params.id!}`, topics.planning);
  return <Loaded query={query}>{(workflow) => <Workflow key={workflow.id} workflow={workflow} />}</Loaded>;
}

function Workflow({ workflow }: { workflow: Api.WorkflowDetail }) {
  const { id, trigger, diagnosis, execute, filter, conditions, hooks, restraint, budget } = workflow;
  const { maxDurationMs, idleTimeoutMs } = execute.timeout;
  const tabs: (Tab | false)[] = [
    trigger.type === "source" && {
      id: "candidates",
      label: "Candidates",
      count: diagnosis?.candidates.length,
      show: () => <Diagnosis diagnosis={diagnosis} />,
    },
    trigger.type === "schedule" && {
      id: "schedule",
      label: "Schedule",
      show: () => <Schedule workflow={workflow} timezone={trigger.timezone} />,
    },
    { id: "runs", label: "Runs", show: () => <RecentRuns id={id} /> },
    { id: "dry-run", label: "Dry run", show: () => <DryRun id={id} /> },
    {
      id: "definition",
      label: "Definition",
      show: () => <Json value={{ trigger, filter, conditions, execute, hooks }} />,
    },
  ];
  return (
    <Page
      title={workflow.name}
      badge={<WorkflowPill workflow={workflow} />}
      lead={<TriggerText trigger={trigger} />}
      actions={
        <>
          <a class="button" href={pages.actor(`workflow:${id}`)}>
            <Network size={14} />
            Inspect
          </a>
          <StartButton workflow={workflow} primary />
        </>
      }
    >
      {workflow.enabled && restraint && (
        <Notice tone={toneOf(restraint.decision)} title="It starts nothing by itself for now">
          {restraint.reason}
        </Notice>
      )}
      <div class="with-aside">
        <Tabs tabs={tabs.filter((tab) => tab !== false)} />
        <div class="stack">
          <Card title="Details">
            <Facts
              facts={[
                ["File", <a href={withQuery("/config", { file: workflow.file })}>{workflow.file}</a>],
                ["Active runs", `${workflow.activeRuns} of ${workflow.maxConcurrent}`],
                ["Blocks", workflow.activeBlocks > 0 && <a href="/blocks">{workflow.activeBlocks}</a>],
                ["Blocks after", plural(workflow.maxTechnicalFailures, "technical failure")],
                ["Executor", execute.type],
                ["Time limit", maxDurationMs !== null && duration(maxDurationMs)],
                ["Idle limit", idleTimeoutMs !== null && duration(idleTimeoutMs)],
                ["Budget", budget.perRunUsd !== null && `${cost(budget.perRunUsd)} a run`],
                ["Identity", workflow.identity],
                ["Secrets", workflow.secrets.join(", ")],
              ]}
            />
          </Card>
          <DailySpend workflow={id} />
          <Overrides key={JSON.stringify([workflow.overrides, workflow.configured])} workflow={workflow} />
        </div>
      </div>
    </Page>
  );
}

function RecentRuns({ id }: { id: string }) {
  return (
    <Loaded query={useQuery<Api.RunList>(withQuery("/runs", { workflow: id, limit: 15 }), topics.runs)}>
      {({ runs, total }) =>
        total === 0 ? (
          <Empty icon={Inbox} title="It has not run yet">
            Start it by hand, or see what a dry run says.
          </Empty>
        ) : (
          <>
            <RunTable runs={runs} />
            <a class="more" href={pages.runs({ workflow: id })}>
              All {plural(total, "run")}
            </a>
          </>
        )
      }
    </Loaded>
  );
}
