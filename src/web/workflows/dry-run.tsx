import { RotateCw } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import { type Api, path, request } from "../data/api.ts";
import type { Query } from "../data/use-query.ts";
import { clock, plural, words } from "../ui/format.ts";
import { Facts, Loaded } from "../ui/layout.tsx";
import { Candidates, Conditions } from "./candidates.tsx";

/** It reads the source afresh, which costs quota, so it runs only when asked. */
export function DryRun({ id }: { id: string }) {
  const [query, setQuery] = useState<Query<Api.DryRun>>({});
  function run() {
    setQuery({});
    request<Api.DryRun>("POST", path`/workflows/${id}/dry-run`).then(
      (data) => setQuery({ data }),
      (error) => setQuery({ error }),
    );
  }
  useEffect(run, [id]);
  return (
    <>
      <div class="toolbar">
        <span class="grow muted">
          What would start {query.data ? `at ${clock(query.data.generatedAt, "second")}` : "now"}. It changes nothing.
        </span>
        <button class="button" onClick={run}>
          <RotateCw size={14} />
          Again
        </button>
      </div>
      <Loaded query={query}>
        {({ gate, capacity, summary, source, cron, notes, conditions, candidates }) => (
          <>
            <Facts
              facts={[
                ["Would start", source && `${summary.wouldStart} of ${plural(summary.candidates, "candidate")}`],
                [
                  "Next slot",
                  cron?.nextSlotForecast &&
                    [words(cron.nextSlotForecast), cron.forecastReason].filter(Boolean).join(": "),
                ],
                ["Gate", gate.canStartAutomatically ? "Open" : `Closed: ${gate.reason}`],
                [
                  "Slots in use",
                  `${capacity.workflow.active} of ${capacity.workflow.max} here, ${capacity.global.active} of ${capacity.global.max} in all`,
                ],
                ["Source error", source?.error],
                ["Notes", notes.length > 0 && <span class="prose">{notes.join("\n")}</span>],
              ]}
            />
            <Conditions checks={conditions} />
            {source && <Candidates candidates={candidates} />}
          </>
        )}
      </Loaded>
    </>
  );
}
