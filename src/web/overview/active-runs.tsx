import { Coffee } from "lucide-preact";
import type { Api } from "../data/api.ts";
import { pages } from "../data/pages.ts";
import type { Query } from "../data/use-query.ts";
import { Progress, RunDuration, RunTitle, summaryOf } from "../runs/run-parts.tsx";
import { Card, Empty, Loaded } from "../ui/layout.tsx";
import { RunPill } from "../ui/pill.tsx";

const SHOWN = 8;

export function ActiveRuns({ query }: { query: Query<Api.RunList> }) {
  const total = query.data?.total ?? 0;
  return (
    <Card title="Active runs" count={total}>
      <Loaded query={query}>
        {({ runs }) =>
          runs.length === 0 ? (
            <Empty icon={Coffee} title="Nothing is running">
              Start a <a href="/workflows">workflow</a> by hand, or wait for an item or a cron slot.
            </Empty>
          ) : (
            <ul class="list wraps">
              {runs.slice(0, SHOWN).map((run) => (
                <li key={run.id}>
                  <div class="grow">
                    <div class="clip">
                      <RunTitle run={run} />
                    </div>
                    <div class="muted clip">{summaryOf(run)}</div>
                  </div>
                  <Progress run={run} />
                  <span class="muted small elapsed">
                    <RunDuration run={run} />
                  </span>
                  <RunPill run={run} />
                </li>
              ))}
            </ul>
          )
        }
      </Loaded>
      {total > SHOWN && (
        <a class="more" href={pages.runs({ show: "active" })}>
          All {total} active runs
        </a>
      )}
    </Card>
  );
}
