import { CalendarClock } from "lucide-preact";
import { type Api, path } from "../data/api.ts";
import { pages } from "../data/pages.ts";
import type { Topic } from "../data/topics.ts";
import { useQuery } from "../data/use-query.ts";
import { clock } from "../ui/format.ts";
import { Empty, Loaded } from "../ui/layout.tsx";
import { RunLink } from "../ui/links.tsx";
import { StatePill } from "../ui/pill.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { When } from "../ui/time.tsx";
import { Conditions } from "./candidates.tsx";

const slotsOf =
  (id: string): Topic =>
  (news) =>
    news.payload.actorId === `workflow:${id}`;

export const useFirings = (id: string | null) =>
  useQuery<Api.FiringList>(id && path`/workflows/${id}/firings`, slotsOf(id ?? ""));

export function Schedule({ workflow: { id, cron }, timezone }: { workflow: Api.Workflow; timezone: string }) {
  // A schedule's dry run reads no source and runs no script.
  const nextSlots = useQuery<Api.DryRun>(path`/workflows/${id}/dry-run`, slotsOf(id), "POST").data?.cron?.nextSlots;
  const columns: Column<Api.Firing>[] = [
    {
      label: "Slot",
      class: "tight",
      cell: ({ scheduledFor }) => (
        <a href={pages.actor(`workflow:${id}`, scheduledFor)} title="Show its branch on the chart">
          {clock(scheduledFor, "full", timezone)}
        </a>
      ),
    },
    { label: "Decision", class: "tight", cell: ({ decision }) => <StatePill state={decision} /> },
    {
      label: "Reason or run",
      class: "wide muted",
      cell: ({ reason, runId }) => (
        <>
          {runId && <RunLink id={runId} />} {reason}
        </>
      ),
    },
  ];
  return (
    <>
      <h2 class="subhead">Next slots in {timezone}</h2>
      {nextSlots?.length === 0 && <p class="padded muted">The schedule has no later slot.</p>}
      <ul class="list">
        {nextSlots?.map((slot) => (
          <li key={slot}>
            <span class="grow">{clock(slot, "full", timezone)}</span>
            <span class="muted">
              <When at={slot} />
            </span>
          </li>
        ))}
      </ul>
      <Conditions checks={cron?.lastConditions ?? []} />
      <h2 class="subhead">History</h2>
      <Loaded query={useFirings(id)}>
        {({ firings }) =>
          firings.length === 0 ? (
            <Empty icon={CalendarClock} title="No slot has come yet">
              Wait for the next one, or start the workflow by hand.
            </Empty>
          ) : (
            <Table label="Past slots" columns={columns} rows={firings} keyOf={({ scheduledFor }) => scheduledFor} />
          )
        }
      </Loaded>
    </>
  );
}
