import { Route } from "lucide-preact";
import type { Api } from "../data/api.ts";
import { pages } from "../data/pages.ts";
import { RunDuration, summaryOf } from "../runs/run-parts.tsx";
import { clock, shortId, words } from "../ui/format.ts";
import { Empty } from "../ui/layout.tsx";
import { RunPill, standingOf } from "../ui/pill.tsx";
import "./items.css";

interface Props {
  runs: Api.Run[];
  decisions: Api.PastDecision[];
  nameOf(workflowId: string): string;
}

export function ItemTimeline({ runs, decisions, nameOf }: Props) {
  const entries = [
    ...runs.map((run) => ({
      at: run.createdAt,
      look: standingOf(run).tone,
      content: (
        <>
          <div class="row">
            <a class="title" href={pages.run(run.id)}>
              {run.workflowName} <span class="key">{shortId(run.id)}</span>
            </a>
            <RunPill run={run} />
            <span class="small muted">
              <RunDuration run={run} />
            </span>
          </div>
          <div class="muted clamp">{summaryOf(run)}</div>
        </>
      ),
    })),
    // A start is shown by its run.
    ...decisions
      .filter(({ decision }) => decision !== "started")
      .map(({ at, workflowId, decision, reason }) => ({
        at,
        look: "quiet hollow",
        content: (
          <div class="muted prose">
            {nameOf(workflowId)}: {words(decision).toLowerCase()}
            {reason && ` · ${reason}`}
          </div>
        ),
      })),
  ].sort((a, b) => b.at.localeCompare(a.at));

  if (entries.length === 0)
    return (
      <Empty icon={Route} title="No workflow has taken it yet">
        See above what it waits for, or start it by hand.
      </Empty>
    );
  return (
    <ol class="journey">
      {entries.map(({ at, look, content }) => (
        <li class={look}>
          <time class="small muted" dateTime={at}>
            {clock(at, "full")}
          </time>
          <div>{content}</div>
        </li>
      ))}
    </ol>
  );
}
