import { RotateCw, Square } from "lucide-preact";
import { useLocation } from "preact-iso/router";
import { type Api, path, request } from "../data/api.ts";
import { pages } from "../data/pages.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { duration, shortId, words } from "../ui/format.ts";
import { Meter } from "../ui/layout.tsx";
import { OutsideLink } from "../ui/links.tsx";
import { Elapsed } from "../ui/time.tsx";
import "./runs.css";

/** What the run is doing, or how it ended. */
export function summaryOf(run: Api.Run): string | null {
  if (!run.active) return run.resultMessage ?? run.finalReason;
  // During setup and verify, the status message is still the worker's.
  return run.status === "running" && run.step?.kind !== "work" ? stepOf(run) : run.statusMessage;
}

/** `null` for a run that has only had its worker. */
export function stepOf({ step }: Api.Run): string | null {
  if (!step || (step.kind === "work" && step.round === 1)) return null;
  return words(step.kind) + (step.round > 1 ? `, round ${step.round}` : "");
}

export function PullRequestLink({ run: { pullRequest } }: { run: Api.Run }) {
  return pullRequest && <OutsideLink href={pullRequest.url}>Pull request #{pullRequest.number}</OutsideLink>;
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
      <span class="key">{run.sourceItemKey ?? run.sourceId ?? shortId(run.id)}</span>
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
    const body = { item: run.sourceItemKey ?? run.sourceId ?? undefined, parameters };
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
