import { useState } from "preact/hooks";
import { type Api, path } from "../data/api.ts";
import { topics } from "../data/topics.ts";
import { useQuery } from "../data/use-query.ts";
import { asText, clock } from "../ui/format.ts";
import { Loaded } from "../ui/layout.tsx";
import { type Column, Table } from "../ui/table.tsx";

const PAGE_SIZE = 100;

const COLUMNS: Column<Api.Event>[] = [
  { label: "Time", class: "tight mono muted", cell: (event) => clock(event.timestamp, "exact") },
  { label: "From", class: "tight minor muted", cell: (event) => (event.origin === "worker" ? "Worker" : "Daemon") },
  { label: "Event", class: "tight title", cell: (event) => event.type },
  {
    label: "Details",
    class: "wide",
    cell: ({ payload }) => (
      <div class="pairs">
        {Object.entries(payload)
          .filter(([name, value]) => value !== null && name !== "type")
          .map(([name, value]) => (
            <span>
              <span class="muted">{name}</span> {asText(value)}
            </span>
          ))}
      </div>
    ),
  },
];

export function RunEvents({ run }: { run: Api.Run }) {
  const [after, setAfter] = useState(0);
  const query = useQuery<Api.EventList>(
    path`/runs/${run.id}/events?after=${after}&limit=${PAGE_SIZE}`,
    topics.run(run.id),
  );
  return (
    <Loaded query={query}>
      {({ events, hasMore, nextAfter }) => (
        <>
          {after > 0 && (
            <button class="more" onClick={() => setAfter(Math.max(0, after - PAGE_SIZE))}>
              Earlier events
            </button>
          )}
          <Table label="Events" columns={COLUMNS} rows={events} keyOf={(event) => event.id} />
          {hasMore && (
            <button class="more" onClick={() => setAfter(nextAfter)}>
              Later events
            </button>
          )}
        </>
      )}
    </Loaded>
  );
}
