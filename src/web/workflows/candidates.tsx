import { Inbox } from "lucide-preact";
import type { Api } from "../data/api.ts";
import { plural, words } from "../ui/format.ts";
import { Empty, Notice } from "../ui/layout.tsx";
import { ItemLink, RunLink } from "../ui/links.tsx";
import { Pill, StatePill } from "../ui/pill.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { When } from "../ui/time.tsx";

const COLUMNS: Column<Api.Candidate>[] = [
  { label: "Decision", class: "tight", cell: ({ decision }) => <StatePill state={decision} /> },
  {
    label: "Item and reason",
    class: "wide",
    cell: (candidate) => (
      <>
        <span class="title">
          <ItemLink itemKey={candidate.itemKey} title={candidate.title} />
        </span>
        <Reason candidate={candidate} />
      </>
    ),
  },
  { label: "Priority", class: "tight minor number muted", cell: ({ itemPriority }) => itemPriority },
];

export function Reason({ candidate: { reason, runId } }: { candidate: Api.Candidate }) {
  return (
    <div class="prose muted">
      {reason} {runId && <RunLink id={runId} />}
    </div>
  );
}

export function Candidates({ candidates }: { candidates: Api.Candidate[] }) {
  if (candidates.length === 0)
    return (
      <Empty icon={Inbox} title="No candidates">
        The source lists no item for this workflow. Add one that matches its filter.
      </Empty>
    );
  return <Table label="Candidates" columns={COLUMNS} rows={candidates} keyOf={({ itemKey }) => itemKey} />;
}

export function Conditions({ checks }: { checks: Api.Check[] }) {
  if (checks.length === 0) return null;
  return (
    <>
      <h2 class="subhead">Conditions</h2>
      <ul class="list">
        {checks.map(({ index, name, command, value, error }) => (
          <li key={index}>
            <span class="grow prose">
              {name ?? command} <span class="muted">{error}</span>
            </span>
            <Pill tone={value === true ? "good" : "warn"}>
              {typeof value === "string" ? words(value) : value ? "Met" : "Not met"}
            </Pill>
          </li>
        ))}
      </ul>
    </>
  );
}

export function Diagnosis({ diagnosis }: { diagnosis: Api.Diagnosis | null }) {
  if (!diagnosis || diagnosis.status === "disabled") {
    return (
      <Empty icon={Inbox} title="Not planned">
        The workflow is disabled, or its source has not answered yet. A dry run reads the source now.
      </Empty>
    );
  }
  const { error, conditions, candidates, polled, at, omittedCandidates } = diagnosis;
  return (
    <>
      {error && (
        <div class="padded">
          <Notice tone="warn" title="The source cannot be read">
            {error}
          </Notice>
        </div>
      )}
      <Candidates candidates={candidates} />
      <Conditions checks={conditions} />
      <p class="subhead">
        {plural(polled, "item")} listed, planned <When at={at} />
        {omittedCandidates > 0 && `; ${omittedCandidates} more are not shown`}
      </p>
    </>
  );
}
