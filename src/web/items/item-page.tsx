import { Inbox } from "lucide-preact";
import { useEffect } from "preact/hooks";
import { type Api, withQuery } from "../data/api.ts";
import { announce } from "../data/live.ts";
import { pages } from "../data/pages.ts";
import { topics } from "../data/topics.ts";
import { useQuery } from "../data/use-query.ts";
import { useUrlState } from "../data/use-url-state.ts";
import { ItemSpend } from "../spend/spend-card.tsx";
import { plural } from "../ui/format.ts";
import { Card, Empty, Loaded, Notice, Page } from "../ui/layout.tsx";
import { OutsideLink, WorkflowLink } from "../ui/links.tsx";
import { StatePill } from "../ui/pill.tsx";
import { Reason } from "../workflows/candidates.tsx";
import { StartButton } from "../workflows/start-form.tsx";
import { ItemTimeline } from "./item-timeline.tsx";

export function ItemPage() {
  const asked = useUrlState().query.key ?? "";
  const workflows = useQuery<Api.WorkflowList>("/workflows", topics.config).data?.workflows ?? [];
  const why = useQuery<Api.Why>(withQuery("/why", { item: asked }), topics.item(asked));
  const key = why.data?.itemKey ?? asked;
  const runs = useQuery<Api.RunList>(withQuery("/runs", { item: key || "?", limit: 100 }), topics.runs);
  const newest = runs.data?.runs[0];
  useEffect(() => newest && announce({ type: "item.ran", payload: {} }), [newest?.id, newest?.status]);
  const item = why.data?.item;
  const workflowOf = (id: string) => workflows.find((it) => it.id === id);
  const lead = (
    <div class="row">
      <OutsideLink href={item?.url}>{key}</OutsideLink>
      {[item?.state, ...(item?.labels ?? [])].map((label) => label && <span class="tag">{label}</span>)}
    </div>
  );
  return (
    <Page title={item?.title ?? newest?.itemTitle ?? key} lead={lead}>
      <Card title="Why it is or is not starting now">
        <Loaded query={why}>
          {({ error, workflows: verdicts }) => (
            <>
              {error && (
                <div class="padded">
                  <Notice tone="warn">{error}</Notice>
                </div>
              )}
              {!error && verdicts.length === 0 && (
                <Empty icon={Inbox} title="No workflow watches its source">
                  Give a workflow a <code>source</code> trigger.
                </Empty>
              )}
              <ul class="list wraps">
                {verdicts.map((verdict) => {
                  const workflow = workflowOf(verdict.workflowId);
                  return (
                    <li key={verdict.workflowId}>
                      <div class="grow">
                        <div class="row">
                          <span class="title">
                            <WorkflowLink id={verdict.workflowId} name={workflow?.name} />
                          </span>
                          <StatePill state={verdict.decision} />
                        </div>
                        <Reason candidate={verdict} />
                      </div>
                      {verdict.blockId !== null && (
                        <a class="button plain" href="/blocks">
                          Show block
                        </a>
                      )}
                      {workflow && <StartButton workflow={workflow} item={key} />}
                    </li>
                  );
                })}
              </ul>
            </>
          )}
        </Loaded>
      </Card>
      <ItemSpend itemKey={key} />
      <Card
        title="Timeline"
        aside={
          !!runs.data?.total && <a href={pages.runs({ item: key })}>{plural(runs.data.total, "run")}, newest first</a>
        }
      >
        <Loaded query={runs}>
          {({ runs }) => (
            <ItemTimeline runs={runs} decisions={why.data?.history ?? []} nameOf={(id) => workflowOf(id)?.name ?? id} />
          )}
        </Loaded>
      </Card>
    </Page>
  );
}
