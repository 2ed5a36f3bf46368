import type { ComponentChildren } from "preact";
import type { Api } from "../data/api.ts";
import { topics } from "../data/topics.ts";
import { useQuery } from "../data/use-query.ts";
import { PullRequestLink, RunTitle } from "../runs/run-parts.tsx";
import { spentText, unknownText } from "../spend/spend-card.tsx";
import { cost } from "../ui/format.ts";
import { Card } from "../ui/layout.tsx";
import { Pill, RunPill } from "../ui/pill.tsx";

const SHOWN_OF_A_KIND = 4;

/** The questions themselves are under "Needs you". */
export function Summary() {
  const summary = useQuery<Api.Summary>("/summary", topics.spend).data;
  if (!summary) return null;
  const { pullRequests, questions, failures, spend } = summary;
  const hidden = [pullRequests, failures].some(({ total }) => total > SHOWN_OF_A_KIND);
  return (
    <Card
      title="Last 12 hours"
      aside={
        hidden && (
          <span>
            All are in <code>adispatch summary</code>
          </span>
        )
      }
    >
      <div class="figures">
        <Figure value={pullRequests.total.toLocaleString()}>Pull requests opened</Figure>
        <Figure value={questions.total.toLocaleString()}>Questions waiting</Figure>
        <Figure value={failures.total.toLocaleString()}>Failures</Figure>
        <Figure value={spentText(spend)}>Spend{spend.unknownRuns > 0 && `; ${unknownText(spend)}`}</Figure>
      </div>
      <ul class="list wraps">
        {pullRequests.runs.slice(0, SHOWN_OF_A_KIND).map((run) => (
          <SummaryRow key={`opened ${run.id}`} run={run} detail={<PullRequestLink run={run} />}>
            <Pill tone="good">Opened</Pill>
          </SummaryRow>
        ))}
        {failures.runs.slice(0, SHOWN_OF_A_KIND).map((run) => (
          <SummaryRow key={run.id} run={run} detail={run.reason}>
            {run.outcome === "success" ? <Pill tone="bad">Hook failed</Pill> : <RunPill run={run} />}
          </SummaryRow>
        ))}
      </ul>
    </Card>
  );
}

function Figure({ value, children }: { value: string; children: ComponentChildren }) {
  return (
    <div class="gauge">
      <strong class="figure">{value}</strong>
      <span class="small muted">{children}</span>
    </div>
  );
}

function SummaryRow({
  run,
  detail,
  children,
}: {
  run: Api.Run;
  detail: ComponentChildren;
  children: ComponentChildren;
}) {
  return (
    <li>
      <div class="grow">
        <div class="clip">
          <RunTitle run={run} />
        </div>
        <div class="muted clip">{detail}</div>
      </div>
      {run.costUsd !== null && <span class="muted small elapsed">{cost(run.costUsd)}</span>}
      {children}
    </li>
  );
}
