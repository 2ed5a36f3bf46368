import { formatDuration } from "../../domain/duration.ts";
import { notStarted } from "../../domain/endings.ts";
import { messageOf } from "../../domain/errors.ts";
import { MAIN_STEP } from "../../domain/ports/executor.ts";
import { iso, type RunRecord } from "../../domain/records.ts";
import type { RunContext } from "../../machines/run.ts";
import { hookChainAt, retryBlockAt, runAt, workerAt } from "../addresses.ts";
import type { RunEntry } from "../books/run-book.ts";
import type { Core } from "../core.ts";
import type { Binding } from "../durable/binding.ts";
import { cuePlanning, rearm } from "../planning/proposals.ts";
import { offerCatchUp } from "../planning/slots.ts";
import { abortHook, runHook } from "./hooks.ts";
import { prepareWorker } from "./launch-plan.ts";
import { tellRetryBlock } from "./retry-block.ts";
import { needsOf, rereadItem, watchForWithdrawal } from "./run-item.ts";
import { tidyFiles } from "./run-tidying.ts";
import { checkForActiveRuns } from "./system.ts";
import { superviseJob } from "./workers.ts";

export function bindRun(core: Core): Binding<"run"> {
  const { host, runs } = core;
  const mainWorker = (runId: string) => workerAt({ runId, step: MAIN_STEP });

  function superviseWorker(run: RunEntry): void {
    const { maxDurationMs, idleTimeoutMs, cancelGraceMs: graceMs } = run.definition.workflow.execute;
    const job = { runId: run.record.id, step: MAIN_STEP };
    superviseJob(core, { job, actionId: null, maxDurationMs, idleTimeoutMs, graceMs });
  }

  function finish(run: RunEntry): void {
    const { record } = run;
    run.patch({ active: false, finishedAt: record.finishedAt ?? iso(core.clock.now()) });
    core.ledger.leave(record);
    runs.markEnded(record.id);
    logEnding(core, record);
    offerCatchUp(core);
    cuePlanning(core);
    checkForActiveRuns(core);
  }

  return {
    effects: {
      rereadItem: ({ runId }, { signal }) => rereadItem(core, runs.get(runId), signal),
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
        if (status === context.ending?.status) finish(run);
      },

      reportCancel({ context }) {
        runs.get(context.runId).note("run.cancel_requested", { reason: context.cancelReason });
      },

      reportProblem({ context: { runId, problem } }) {
        const run = runs.get(runId);
        const { workflowId, sourceItemKey: itemKey, sourceUrl } = run.record;
        run.note("recovery.failed", { reason: problem });
        const text = `Run ${runId} of ${workflowId} needs a person: ${problem}`;
        core.notify("recovery_failed", text, { runId, workflowId, itemKey, sourceUrl, reason: problem });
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
        const headSha = typeof item.fields.head_sha === "string" ? item.fields.head_sha : null;
        const handled = repeats ? null : { runId, updatedAt: item.updatedAt, headSha };
        const counts = !repeats && run.record.triggerType === "source";
        tellRetryBlock(core, workflow.id, item.key, { type: "run.began", runId, counts, handled });
        const { lane } = needsOf(run);
        if (lane.matches(item, core.clock.now()) === false) rearm(core, lane, item.key);
      },

      countEnding({ context: { runId, ending, trigger } }) {
        const { record, definition } = runs.get(runId);
        const { workflow, pollingIntervalMs } = definition;
        const key = record.sourceItemKey;
        if (ending && trigger !== "unblock") {
          const policy = {
            maxFailures: workflow.retry.maxTechnicalFailures,
            repeat: workflow.repeat,
            pollingIntervalMs,
          };
          const event = { type: "run.ended", runId, ending, ...policy } as const;
          // A workflow without items gets an actor only once it has a failure to remember.
          if (key !== null || ending.counted) tellRetryBlock(core, workflow.id, key, event);
          else host.send(retryBlockAt(workflow.id, null), event);
        }
        host.send(runAt(runId), {
          type: "ending.counted",
          raisedBlock: trigger !== "unblock" && record.blockId !== null,
        });
      },

      runHook: ({ context }, { hook }) => runHook(core, runs.get(context.runId), hook),

      abortStartHook: ({ context }) => abortHook(core, runs.get(context.runId), "on_start"),

      runWorker({ context: { runId } }) {
        const run = runs.get(runId);
        try {
          prepareWorker(core, run);
        } catch (error) {
          return host.send(runAt(runId), { type: "worker.gone", ending: notStarted(messageOf(error), true) });
        }
        superviseWorker(run);
      },

      stopWorker({ context: { runId, cancelReason } }) {
        superviseWorker(runs.get(runId));
        host.send(mainWorker(runId), { type: "stop.requested", reason: cancelReason ?? "" });
      },

      writeOffWorker({ context: { runId } }) {
        const run = runs.get(runId);
        if (!run.record.command) return;
        superviseWorker(run);
        host.send(mainWorker(runId), { type: "written_off" });
      },
    },
  };
}

function recordEnding(core: Core, run: RunEntry, { ending, closingHook }: RunContext): object {
  if (!ending || run.record.finalStatus) return {};
  const result = ending.status === "completed" ? run.document("result") : null;
  run.patch({
    finalStatus: ending.status,
    finalReason: ending.reason,
    businessResult: ending.businessResult ?? null,
    resultMessage: result?.message ?? null,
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
  const took =
    startedAt && finishedAt ? ` after ${formatDuration(Date.parse(finishedAt) - Date.parse(startedAt))}` : "";
  const ending =
    status === "completed" ? (businessResult === "failure" ? "reported failure" : "completed") : `ended ${status}`;
  const why = run.resultMessage?.split("\n", 1)[0]?.slice(0, 200) || run.finalReason;
  const text = `${workflowId} ${ending}${itemKey ? ` on ${itemKey}` : ""}${took}: ${why} (${runId})`;
  logger[run.countedTechnicalFailure ? "warn" : "info"](text, { runId, workflowId, itemKey, status, businessResult });
}
