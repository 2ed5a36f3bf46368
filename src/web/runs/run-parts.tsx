import { RotateCw, Square } from "lucide-preact";
import { useLocation } from "preact-iso/router";
import { type Api, path, request } from "../data/api.ts";
import { pages } from "../data/pages.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { duration, shortId } from "../ui/format.ts";
import { Meter } from "../ui/layout.tsx";
import { Elapsed } from "../ui/time.tsx";
import "./runs.css";

/** What the run is doing, or how it ended. */
export function summaryOf(run: Api.Run): string | null {
  return run.active ? run.statusMessage : (run.resultMessage ?? run.finalReason);
}

export function RunTitle({ run }: { run: Api.Run }) {
  return (
    <a href={pages.run(run.id)}>
      <span class="title">{run.workflowName}</span>
      {run.itemTitle && (
        <>
          {" "}
          · <bdi>{run.itemTitle}</bdi>
        </>
      )}{" "}
      <span class="key">{run.sourceItemKey ?? shortId(run.id)}</span>
    </a>
  );
}

export function RunDuration({ run }: { run: Api.Run }) {
  if (run.active) return <Elapsed since={run.startedAt ?? run.createdAt} />;
  return <>{run.durationMs === null ? "–" : duration(run.durationMs)}</>;
}

export function Progress({ run: { active, progress } }: { run: Api.Run }) {
  if (!active || progress === null) return null;
  const percent = Math.round(Math.min(100, Math.max(0, progress)));
  return (
    <span class="progress small muted">
      <Meter label="Progress" value={percent} />
      {percent}%
    </span>
  );
}

/** Cancel while it is active, run again once it has ended. */
export function RunButton({ run, compact }: { run: Api.Run; compact?: boolean }) {
  const { route } = useLocation();
  const subject = `${run.workflowName}${run.sourceItemKey ? ` on ${run.sourceItemKey}` : ""}`;

  async function runAgain() {
    const { parameters } = await request<Api.RunDetail>("GET", path`/runs/${run.id}`);
    const body = { item: run.sourceItemKey ?? undefined, parameters };
    route(pages.run((await request<Api.Started>("POST", path`/workflows/${run.workflowId}/start`, body)).run.id));
  }

  if (run.triggerType === "unblock") return null;
  return run.active ? (
    <ActionButton
      key="cancel"
      label="Cancel run"
      icon={Square}
      look={compact ? "plain" : "danger"}
      disabled={["cancelling", "finalizing", "recovery_pending"].includes(run.status)}
      confirm={{
        question: `Cancel ${subject}?`,
        consequence: "Its worker is stopped, and work that it has not saved is lost.",
      }}
      work={() => request("POST", path`/runs/${run.id}/cancel`, { reason: "cancelled in the UI" })}
    />
  ) : (
    <ActionButton
      key="again"
      label="Run again"
      icon={RotateCw}
      look={compact ? "plain" : undefined}
      confirm={{
        question: `Run ${subject} again?`,
        consequence: "A new run starts with the same parameters and the current config.",
      }}
      work={runAgain}
    />
  );
}
