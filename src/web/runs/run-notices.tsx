import { type Api, path, request } from "../data/api.ts";
import { ActionRepairs, ClearBlockButton } from "../repairs/repair-rows.tsx";
import { ActionButton } from "../ui/action-button.tsx";
import { Notice } from "../ui/layout.tsx";
import { standingOf } from "../ui/pill.tsx";
import { Progress, summaryOf } from "./run-parts.tsx";

/** How the run stands and why, then whatever it needs from a person. */
export function RunNotices({ run }: { run: Api.RunDetail }) {
  const { tone, label } = standingOf(run);
  const reasons = run.active ? [run.error ?? summaryOf(run)] : [run.resultMessage, run.finalReason, run.error];
  const halted = run.actions.find((action) => action.halted);
  return (
    <>
      <Notice
        tone={tone}
        title={label}
        actions={run.status === "recovery_pending" ? <Recovery id={run.id} /> : <Progress run={run} />}
      >
        {[...new Set(reasons.filter(Boolean))].join("\n")}
      </Notice>
      {run.question && (
        <Notice tone="warn" title="The worker asks">
          {run.question}
        </Notice>
      )}
      {halted && (
        <Notice
          tone="bad"
          title={`${halted.hook} is halted at ${halted.name}`}
          actions={<ActionRepairs action={halted} />}
        >
          {halted.lastError?.message}
        </Notice>
      )}
      {run.block && (
        <Notice tone="warn" title="Automatic starts are blocked" actions={<ClearBlockButton block={run.block} />}>
          {run.block.reason}
        </Notice>
      )}
    </>
  );
}

function Recovery({ id }: { id: string }) {
  const retry = (assumeGone: boolean) => () => request("POST", path`/runs/${id}/recovery/retry`, { assumeGone });
  return (
    <>
      <ActionButton
        label="Declare gone"
        look="danger"
        confirm={{
          question: "Declare the worker gone?",
          consequence:
            "The run ends as crashed and frees its item. If the worker is still alive, a second one may start beside it.",
        }}
        work={retry(true)}
      />
      <ActionButton label="Retry recovery" work={retry(false)} />
    </>
  );
}
