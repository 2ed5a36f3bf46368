import { ChevronLeft, ChevronRight, ListFilter, X } from "lucide-preact";
import { type Api, type QueryValues, withQuery } from "../data/api.ts";
import { topics } from "../data/topics.ts";
import { useQuery } from "../data/use-query.ts";
import { useUrlState } from "../data/use-url-state.ts";
import { clock, plural, words } from "../ui/format.ts";
import { Card, Empty, Loaded, Page } from "../ui/layout.tsx";
import { RunTable } from "./run-table.tsx";

const PAGE_SIZE = 50;
const TRIGGERS: Api.Run["triggerType"][] = ["source", "schedule", "manual", "follow_up", "unblock"];
const STANDINGS = new Map<string, QueryValues>([
  ["active", { active: true }],
  ["succeeded", { result: "success" }],
  ["failed", { result: "failure" }],
  ["technical_error", { status: "crashed,start_error,timed_out" }],
  ...["waiting", "crashed", "start_error", "timed_out", "cancelled", "recovery_pending"].map(
    (status) => [status, { status }] as const,
  ),
  ["question", { question: true }],
]);

export function RunsPage() {
  const { query, change } = useUrlState();
  const { workflow, show = "", trigger, item, before } = query;
  const page = Math.max(1, Math.floor(Number(query.page)) || 1);
  const filters = { workflow, trigger, item, before, ...STANDINGS.get(show) };
  const list = useQuery<Api.RunList>(
    withQuery("/runs", { ...filters, limit: PAGE_SIZE, offset: (page - 1) * PAGE_SIZE }),
    topics.runs,
  );
  const workflows = useQuery<Api.WorkflowList>("/workflows", topics.config).data?.workflows ?? [];
  const filter = (changes: QueryValues) => change({ ...changes, page: null });
  const isFiltered = Object.keys(query).length > 0;

  const choice = (name: string, label: string, options: [value: string, label: string][]) => (
    <select
      aria-label={label}
      value={query[name] ?? ""}
      onChange={(event) => filter({ [name]: event.currentTarget.value })}
    >
      <option value="">Any {label.toLowerCase()}</option>
      {options.map(([value, text]) => (
        <option key={value} value={value}>
          {text}
        </option>
      ))}
    </select>
  );

  return (
    <Page title="Runs" lead={list.data ? `${plural(list.data.total, "run")}, newest first` : "Newest first"}>
      <div class="row">
        {choice(
          "workflow",
          "Workflow",
          workflows.map(({ id, name }) => [id, name]),
        )}
        {choice(
          "show",
          "Status",
          [...STANDINGS.keys()].map((name) => [name, words(name)]),
        )}
        {choice(
          "trigger",
          "Trigger",
          TRIGGERS.map((name) => [name, words(name)]),
        )}
        <input
          key={item}
          aria-label="Item"
          placeholder="Item, such as issues:7"
          defaultValue={item}
          onChange={(event) => filter({ item: event.currentTarget.value.trim() })}
        />
        {before && !Number.isNaN(Date.parse(before)) && <span class="tag">before {clock(before, "full")}</span>}
        {isFiltered && (
          <a class="button plain" href="/runs">
            <X size={14} />
            Clear filters
          </a>
        )}
      </div>
      <Card>
        <Loaded query={list}>
          {({ runs, total, offset }) =>
            runs.length === 0 ? (
              <Empty icon={ListFilter} title={isFiltered ? "No run matches" : "No runs yet"}>
                {isFiltered ? (
                  <a href="/runs">Show all runs</a>
                ) : (
                  <>
                    Start a <a href="/workflows">workflow</a> to see its run here.
                  </>
                )}
              </Empty>
            ) : (
              <>
                <RunTable runs={runs} />
                <footer class="toolbar">
                  <span class="muted">
                    {offset + 1}–{offset + runs.length} of {total.toLocaleString()}
                  </span>
                  <div class="row">
                    <button class="button" disabled={page === 1} onClick={() => change({ page: page - 1 })}>
                      <ChevronLeft size={14} />
                      Newer
                    </button>
                    <button
                      class="button"
                      disabled={offset + runs.length >= total}
                      onClick={() => change({ page: page + 1 })}
                    >
                      Older
                      <ChevronRight size={14} />
                    </button>
                  </div>
                </footer>
              </>
            )
          }
        </Loaded>
      </Card>
    </Page>
  );
}
