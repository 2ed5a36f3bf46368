import { Network } from "lucide-preact";
import { useRoute } from "preact-iso/router";
import { type Api, path } from "../data/api.ts";
import { pages } from "../data/pages.ts";
import { topics } from "../data/topics.ts";
import { useQuery } from "../data/use-query.ts";
import { LogViewer } from "../log/log-viewer.tsx";
import { asText, clock, cost, words } from "../ui/format.ts";
import { Card, Facts, Loaded, Page, Tabs } from "../ui/layout.tsx";
import { isWebAddress, ItemLink, OutsideLink, RunLink, WorkflowLink } from "../ui/links.tsx";
import { RunPill } from "../ui/pill.tsx";
import { When } from "../ui/time.tsx";
import { ActionJournal } from "./action-journal.tsx";
import { RunDocument, KeptFiles } from "./run-files.tsx";
import { RunEvents } from "./run-events.tsx";
import { RunNotices } from "./run-notices.tsx";
import { PullRequestLink, RunButton, RunDuration, stepOf } from "./run-parts.tsx";

export function RunPage() {
  const id = useRoute().params.id!;
  const query = useQuery<Api.RunDetail>(path`/runs/${id}`, topics.run(id));
  return <Loaded query={query}>{(run) => <Run key={run.id} run={run} />}</Loaded>;
}

function Run({ run }: { run: Api.RunDetail }) {
  return (
    <Page
      title={run.itemTitle ? `${run.workflowName}: ${run.itemTitle}` : run.workflowName}
      badge={<RunPill run={run} />}
      lead={
        <>
          <span class="mono">{run.id}</span> · created <When at={run.createdAt} />
        </>
      }
      actions={
        <>
          <a class="button" href={pages.actor(`run:${run.id}`)}>
            <Network size={14} />
            Inspect
          </a>
          <RunButton run={run} />
        </>
      }
    >
      <div class="with-aside">
        <div class="stack">
          <RunNotices run={run} />
          <Tabs
            tabs={[
              { id: "log", label: "Log", show: () => <LogViewer run={run} /> },
              { id: "events", label: "Events", show: () => <RunEvents run={run} /> },
              {
                id: "actions",
                label: "Actions",
                count: run.actions.length,
                show: () => <ActionJournal actions={run.actions} />,
              },
              {
                id: "result",
                label: "Result",
                show: () => (
                  <RunDocument name="result" content={run.result ?? run.resultFile} error={run.resultFileError} />
                ),
              },
              {
                id: "context",
                label: "Context",
                show: () => <RunDocument name="context" content={run.input} error={run.inputError} />,
              },
              { id: "files", label: "Kept files", count: run.kept?.files, show: () => <KeptFiles runId={run.id} /> },
            ]}
          />
        </div>
        <div class="stack">
          <Card title="Details">
            <RunFacts run={run} />
          </Card>
          {Object.keys(run.parameters).length > 0 && (
            <Card title="Parameters">
              <Facts facts={Object.entries(run.parameters).map(([name, value]) => [name, asText(value)])} />
            </Card>
          )}
        </div>
      </div>
    </Page>
  );
}

function RunFacts({ run }: { run: Api.RunDetail }) {
  const time = (at: string | null) => at && clock(at, "full");
  const tokens =
    run.inputTokens !== null &&
    `${run.inputTokens.toLocaleString()} in, ${run.outputTokens?.toLocaleString() ?? "?"} out`;
  return (
    <Facts
      facts={[
        ["Workflow", <WorkflowLink id={run.workflowId} name={run.workflowName} />],
        ["Item", run.sourceItemKey && <ItemLink itemKey={run.sourceItemKey} />],
        ["Source", isWebAddress(run.sourceUrl) && <OutsideLink href={run.sourceUrl}>{run.sourceId}</OutsideLink>],
        ["Trigger", words(run.triggerType)],
        ["Continues", run.continues && <RunLink id={run.continues} />],
        [
          "Delivery",
          run.pullRequest && (
            <>
              <PullRequestLink run={run} /> {run.pullRequest.status}
            </>
          ),
        ],
        ["Step", stepOf(run)],
        ["Cost", (run.costUsd !== null || tokens) && cost(run.costUsd)],
        ["Tokens", tokens],
        ["Slot", time(run.scheduledFor)],
        ["Started", time(run.startedAt)],
        ["Finished", time(run.finishedAt)],
        ["Duration", <RunDuration run={run} />],
        ["Exit code", run.exitCode],
        ["Outcome", run.resultOutcome],
        ["Hook", run.completionHook && <code>{run.completionHook}</code>],
        ["Identity", run.identity],
        ["Process", run.active && run.pid],
        ["Config", `version ${run.configVersion}`],
        ["Command", run.command && <code class="long">{[run.command.command, ...run.command.args].join(" ")}</code>],
        ["Workspace", run.workspacePath && <code>{run.workspacePath}</code>],
      ]}
    />
  );
}
