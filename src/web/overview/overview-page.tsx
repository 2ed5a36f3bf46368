import { Pause, Play, Power } from "lucide-preact";
import { type Api, request } from "../data/api.ts";
import { useStatus } from "../data/status.ts";
import { topics } from "../data/topics.ts";
import { useQuery } from "../data/use-query.ts";
import { DailySpend } from "../spend/spend-card.tsx";
import { ActionButton } from "../ui/action-button.tsx";
import { plural } from "../ui/format.ts";
import { Loaded, Page } from "../ui/layout.tsx";
import { Elapsed } from "../ui/time.tsx";
import { ActiveRuns } from "./active-runs.tsx";
import { Attention } from "./attention.tsx";
import { DayTimeline } from "./day-timeline.tsx";
import { NextSlots, Quotas, Slots, Sources } from "./gauges.tsx";
import { Summary } from "./summary.tsx";
import "./overview.css";

const MEANINGS: Record<Api.Status["scheduler"]["state"], string> = {
  recovering: "Adopting the runs of the last daemon",
  running: "Scheduling",
  paused: "Paused: only manual starts",
  draining: "Draining: stops when the active runs have ended",
  stopping: "Stopping",
};

export function OverviewPage() {
  const query = useStatus();
  const status = query.data;
  const workflows = useQuery<Api.WorkflowList>("/workflows", topics.planning).data?.workflows ?? [];
  const active = useQuery<Api.RunList>("/runs?active=true&limit=50", topics.runs);
  const lead = status && (
    <>
      {MEANINGS[status.scheduler.state]} · {plural(workflows.length, "workflow")} · up{" "}
      <Elapsed since={status.startedAt} /> · version {status.version}
    </>
  );
  return (
    <Page title="Overview" lead={lead} actions={status && <Controls status={status} />}>
      <Loaded query={query}>
        {(status) => (
          <div class="with-aside">
            <div class="stack">
              <Attention status={status} />
              <ActiveRuns query={active} />
              <Summary />
              <DayTimeline workflows={workflows} activeRuns={active.data?.runs ?? []} />
            </div>
            <div class="stack">
              <Slots status={status} workflows={workflows} />
              <DailySpend />
              <NextSlots workflows={workflows} />
              <Sources sources={status.sources} />
              <Quotas quotas={status.quotas} />
            </div>
          </div>
        )}
      </Loaded>
    </Page>
  );
}

function Controls({ status: { scheduler, usage } }: { status: Api.Status }) {
  if (scheduler.draining || scheduler.stopping) return null;
  return (
    <>
      {scheduler.paused ? (
        <ActionButton label="Resume" icon={Play} look="primary" work={() => request("POST", "/scheduler/resume")} />
      ) : (
        <ActionButton label="Pause" icon={Pause} work={() => request("POST", "/scheduler/pause")} />
      )}
      <ActionButton
        label="Drain"
        icon={Power}
        look="danger"
        confirm={{
          question: "Drain and stop the daemon?",
          consequence: `Nothing new starts. After ${plural(usage.activeRuns, "active run")} the daemon exits, and it cannot be started from this page.`,
        }}
        work={() => request("POST", "/shutdown/drain")}
      />
    </>
  );
}
