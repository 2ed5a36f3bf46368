import { formatDuration, SECOND } from "../../domain/duration.ts";
import { notStarted } from "../../domain/endings.ts";
import { messageOf } from "../../domain/errors.ts";
import { iso, type RunRecord } from "../../domain/records.ts";
import type { RunContext } from "../../machines/run-context.ts";
import { hookChainAt, retryBlockAt, runAt, SYSTEM, workerAt } from "../addresses.ts";
import { aboutRun } from "../books/outbox.ts";
import type { RunEntry } from "../books/run-book.ts";
import type { Core } from "../core.ts";
import type { Binding } from "../durable/binding.ts";
import { credentialsFor } from "../planning/allowances.ts";
import { offerCapacity } from "../planning/capacity.ts";
import { rearm } from "../planning/proposals.ts";
import { checkOut } from "./checkout-and-delivery.ts";
import { abortHook, runHook } from "./hook-control.ts";
import { tellRetryBlock } from "./retry-block.ts";
import { needsOf, rereadItem, watchForWithdrawal } from "./run-item.ts";
import { fixWorkspace, jobOf, pauseCredential, superviseStep } from "./run-steps.ts";
import { tidyFiles } from "./run-tidying.ts";
import { headShaOf } from "./subject.ts";
import { checkForActiveRuns } from "./system.ts";

export function bindRun(core: Core): Binding<"run"> {
  const { host, runs } = core;

  function finish(run: RunEntry): void {
    const { record } = run;
    run.patch({ active: false, finishedAt: record.finishedAt ?? iso(core.clock.now()) });
    core.ledger.leave(record);
    runs.markEnded(record.id);
    logEnding(core, record);
    freeSlot();
  }

  function freeSlot(): void {
    offerCapacity(core);
    checkForActiveRuns(core);
  }

  return {
    effects: {
      rereadItem: ({ runId }, { signal }) => rereadItem(core, runs.get(runId), signal),
      checkOut: ({ runId }, { signal }) => checkOut(core, runs.get(runId), signal),
      watchForWithdrawal: ({ runId }, { signal }) => watchForWithdrawal(core, runs.get(runId), signal),
      async tidyFiles({ runId }, { context }) {
        await tidyFiles(core, runs.get(runId), context().ending);
        return { type: "files.tidied" };
      },
    },

    orders: {
      reportStatus({ context }, { status }) {
        const run = runs.get(context.runId);
        const from = run.record.status;
        run.patch({ status, error: context.problem });
        const facts = status === "finalizing" ? recordEnding(core, run, context) : {};
        run.note("run.status", { from, to: status, ...facts });
        core.ledger.followStatus(run.record);
        if (status === context.ending?.status) finish(run);
        if (status === "waiting") freeSlot();
      },

      reportCancel({ context }) {
        runs.get(context.runId).note("run.cancel_requested", { reason: context.cancelReason });
      },

      reportProblem({ context: { runId, problem } }) {
        const run = runs.get(runId);
        run.note("recovery.failed", { reason: problem });
        const text = `Run ${runId} of ${run.record.workflowId} needs a person: ${problem}`;
        core.notify("recovery_failed", text, { ...aboutRun(run.record), reason: problem });
        checkForActiveRuns(core);
      },

      reportRecovery({ context, event }) {
        runs.get(context.runId).note("recovery.recovered", { assumeGone: "assumeGone" in event && event.assumeGone });
      },

      takeItem({ context: { runId } }) {
        const run = runs.get(runId);
        const { workflow } = run.definition;
        const item = run.document("item");
        if (!item) return;
        const stranded = [...core.strandedChains.values()].filter((chain) => chain.itemKey === item.key);
        const atWork = core.ledger
          .runsOn(item.key)
          .flatMap(({ id }) => core.ledger.hooksAtWorkOf(id).map((hook) => ({ address: hookChainAt(id, hook) })));
        for (const { address } of [...stranded, ...atWork]) host.send(address, { type: "item.taken" });

        const repeats = workflow.repeat === "always";
        const handled = repeats ? null : { runId, updatedAt: item.updatedAt, headSha: headShaOf(item) };
        const { triggerType } = run.record;
        const [counts, isFollowUp] = [!repeats && triggerType !== "manual", triggerType === "follow_up"];
        core.lanes.get(workflow.id)?.followUps.delete(item.key);
        tellRetryBlock(core, workflow.id, item.key, { type: "run.began", runId, counts, handled, isFollowUp });
        const { lane } = needsOf(run);
        if (lane.matches(item, core.clock.now()) === false) rearm(core, lane, item.key);
      },

      countEnding({ context: { runId, ending, trigger } }) {
        const run = runs.get(runId);
        const { record, definition } = run;
        const { workflow, pollingIntervalMs } = definition;
        const key = record.sourceItemKey;
        if (ending && trigger !== "unblock") {
          const policy = {
            maxFailures: workflow.retry.maxTechnicalFailures,
            repeat: workflow.repeat,
            pollingIntervalMs,
          };
          const event = { type: "run.ended", runId, ending, heard: heardBy(run, core.clock.now()), ...policy } as const;
          // A workflow without items gets an actor only once it has a failure to remember.
          if (key !== null || ending.counted || ending.overBudget) tellRetryBlock(core, workflow.id, key, event);
          else host.send(retryBlockAt(workflow.id, null), event);
        }
        if (ending?.status === "completed" && workflow.execute.agent) {
          host.send(SYSTEM, { type: "credential.worked", credentials: credentialsFor(core, workflow) });
        }
        host.send(runAt(runId), {
          type: "ending.counted",
          raisedBlock: trigger !== "unblock" && record.blockId !== null,
        });
      },

      runHook: ({ context }, { hook }) => runHook(core, runs.get(context.runId), hook),

      abortStartHook: ({ context }) => abortHook(core, runs.get(context.runId), "on_start"),

      fixWorkspace({ context: { runId } }) {
        try {
          fixWorkspace(core, runs.get(runId));
        } catch (error) {
          host.send(runAt(runId), { type: "checkout.failed", problem: messageOf(error), outage: false });
        }
      },

      runWorker({ context: { runId, step } }) {
        const run = runs.get(runId);
        try {
          fixWorkspace(core, run);
        } catch (error) {
          return host.send(runAt(runId), { type: "worker.gone", ending: notStarted(messageOf(error), true) });
        }
        superviseStep(core, run, step);
      },

      stopWorker({ context }) {
        superviseStep(core, runs.get(context.runId), context.step);
        host.send(workerAt(jobOf(context)), { type: "stop.requested", reason: context.cancelReason ?? "" });
      },

      writeOffWorker({ context }) {
        const run = runs.get(context.runId);
        if (!run.record.step) return;
        superviseStep(core, run, context.step);
        host.send(workerAt(jobOf(context)), { type: "written_off" });
      },

      pauseCredential: ({ context }) => pauseCredential(core, runs.get(context.runId), context),
    },
  };
}

/** From where the workflow listens for follow-ups after this run, if it does. */
function heardBy(run: RunEntry, now: number) {
  const { id: runId, startedAt } = run.record;
  const cursor = run.definition.workflow.followUp && startedAt && run.document("activity")?.cursor;
  return cursor ? { ...cursor, runId, worked: [Date.parse(startedAt), now] as [number, number] } : null;
}

function recordEnding(core: Core, run: RunEntry, { ending, closingHook }: RunContext): object {
  if (!ending || run.record.finalStatus) return {};
  const result = ending.status === "completed" ? run.document("result") : null;
  run.patch({
    finalStatus: ending.status,
    finalReason: ending.reason,
    businessResult: ending.businessResult ?? null,
    resultMessage: ending.unverified ? run.document("failedCheck") : (result?.message ?? null),
    resultOutcome: ending.outcome ?? null,
    exitCode: ending.exitCode ?? null,
    completionHook: closingHook,
    countedTechnicalFailure: ending.counted,
    finalizingAt: iso(core.clock.now()),
    // The worker's own end, which may lie in a time when no daemon ran.
    finishedAt: ending.endedAt ? iso(Math.max(ending.endedAt, Date.parse(run.record.startedAt ?? "") || 0)) : null,
  });
  if (ending.outcome && closingHook !== `on_result.${ending.outcome}`) {
    const message = `outcome "${ending.outcome}" has no on_result entry, so ${closingHook} runs`;
    run.note("run.outcome_warning", { outcome: ending.outcome, message });
  }
  return { target: ending.status, outcome: ending.businessResult ?? null, hook: closingHook };
}

function logEnding({ logger }: Core, run: RunRecord): void {
  const { id: runId, workflowId, sourceItemKey: itemKey, status, businessResult, startedAt, finishedAt } = run;
  const ms = startedAt && finishedAt ? Date.parse(finishedAt) - Date.parse(startedAt) : null;
  const took = ms === null ? "" : ` after ${formatDuration(ms < SECOND ? ms : ms - (ms % SECOND))}`;
  const ending =
    status === "completed" ? (businessResult === "failure" ? "reported failure" : "completed") : `ended ${status}`;
  const why = run.resultMessage?.split("\n", 1)[0]?.slice(0, 200) || run.finalReason;
  const text = `${workflowId} ${ending}${itemKey ? ` on ${itemKey}` : ""}${took}: ${why} (${runId})`;
  logger[run.countedTechnicalFailure ? "warn" : "info"](text, { runId, workflowId, itemKey, status, businessResult });
}
