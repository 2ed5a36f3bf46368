import { ChartGantt } from "lucide-preact";
import { useLocation } from "preact-iso/router";
import type { Api } from "../data/api.ts";
import { pages } from "../data/pages.ts";
import { topics } from "../data/topics.ts";
import { useQuery } from "../data/use-query.ts";
import { clock, plural } from "../ui/format.ts";
import { Card, Empty, Loaded } from "../ui/layout.tsx";

type Period = Api.Activity["periods"][number];

const MOST_LANES = 12;
const HOUR = 3_600_000;
/** From the bottom of a bar up. */
const OUTCOMES = [
  { key: "succeeded", tone: "good", label: "succeeded" },
  { key: "cancelled", tone: "quiet", label: "cancelled" },
  { key: "failed", tone: "warn", label: "failed" },
  { key: "broken", tone: "bad", label: "technical error" },
] as const;

const sizeOf = (period: Period) => OUTCOMES.reduce((sum, { key }) => sum + period[key], 0);
const countOf = (periods: Period[]) => periods.reduce((sum, period) => sum + sizeOf(period), 0);

export function DayTimeline({ workflows, activeRuns }: { workflows: Api.Workflow[]; activeRuns: Api.Run[] }) {
  const query = useQuery<Api.Activity>("/activity", topics.runStates);
  const legend = [{ tone: "active", label: "active" }, ...OUTCOMES].map(({ tone, label }) => (
    <span class={`legend ${tone}`}>{label}</span>
  ));
  return (
    <Card title="Last 24 hours" aside={legend}>
      <Loaded query={query}>
        {(activity) => <Lanes activity={activity} workflows={workflows} activeRuns={activeRuns} />}
      </Loaded>
    </Card>
  );
}

function Lanes({
  activity,
  workflows,
  activeRuns,
}: {
  activity: Api.Activity;
  workflows: Api.Workflow[];
  activeRuns: Api.Run[];
}) {
  const { route } = useLocation();
  const { periodMs } = activity;
  const from = Date.parse(activity.from);
  const span = (Math.floor((Date.parse(activity.to) - from) / periodMs) + 1) * periodMs;
  const percent = (ms: number) => `${(Math.max(0, ms) / span) * 100}%`;

  const lanes = Map.groupBy(activity.periods, ({ workflowId }) => workflowId);
  for (const { workflowId } of activeRuns) lanes.getOrInsert(workflowId, []);
  if (lanes.size === 0)
    return (
      <Empty icon={ChartGantt} title="No runs in the last day">
        Each workflow gets a lane here once it has run.
      </Empty>
    );

  const hours = Array.from({ length: 24 }, (_, index) => new Date(from).setMinutes(0, 0, 0) + (index + 1) * HOUR);
  const ticks = hours.filter((hour) => new Date(hour).getHours() % 4 === 0);
  return (
    <div class="timeline">
      {[...lanes]
        .sort(([a, x], [b, y]) => countOf(y) - countOf(x) || a.localeCompare(b))
        .slice(0, MOST_LANES)
        .map(([workflow, periods]) => {
          const most = Math.max(...periods.map(sizeOf));
          const oldestActive = activeRuns.findLast((run) => run.workflowId === workflow);
          return (
            <div key={workflow} class="lane">
              <a class="clip" href={pages.runs({ workflow })}>
                {workflows.find(({ id }) => id === workflow)?.name ?? workflow}
              </a>
              <div class="track" aria-hidden="true">
                {ticks.map((tick) => (
                  <i style={{ left: percent(tick - from) }} />
                ))}
                {periods.map((period) => {
                  const start = Date.parse(period.start);
                  const present = OUTCOMES.filter(({ key }) => period[key] > 0);
                  return (
                    <div
                      key={start}
                      class="bar"
                      style={{
                        left: percent(start - from),
                        width: percent(periodMs),
                        height: `${45 + (55 * sizeOf(period)) / most}%`,
                      }}
                      title={`From ${clock(start, "minute")}: ${present.map(({ key, label }) => `${period[key]} ${label}`).join(", ")}`}
                      onClick={() => route(pages.runs({ workflow, before: new Date(start + periodMs).toISOString() }))}
                    >
                      {present.map(({ key, tone }) => (
                        <b class={tone} style={{ flexGrow: period[key] }} />
                      ))}
                    </div>
                  );
                })}
                {oldestActive && (
                  <b
                    class="ongoing active"
                    style={{ width: percent(Math.min(span, from + span - Date.parse(oldestActive.createdAt))) }}
                  />
                )}
              </div>
              <span class="muted small">{plural(countOf(periods), "run")}</span>
            </div>
          );
        })}
      <div class="lane small muted" aria-hidden="true">
        <span />
        <div class="axis">
          {ticks.map((tick) => (
            <span style={{ left: percent(tick - from) }}>{clock(tick, "minute")}</span>
          ))}
        </div>
      </div>
      {lanes.size > MOST_LANES && (
        <p class="small muted">
          The {MOST_LANES} busiest of {lanes.size} workflows.
        </p>
      )}
    </div>
  );
}
