import { messageOf, SourceError } from "../../domain/errors.ts";
import type { ActionError, ActionRecord, RunRecord } from "../../domain/records.ts";
import { hookChainAt, runAt, workerAt } from "../addresses.ts";
import type { RunEntry } from "../books/run-book.ts";
import type { Core } from "../core.ts";
import type { Binding, EventOf, Work } from "../durable/binding.ts";
import { cuePlanning, observeItem, readItem } from "../planning/proposals.ts";
import { actionJournalOrders, currentAction } from "./action-journal.ts";
import { deliverWork } from "./checkout-and-delivery.ts";
import { failureOf, stoppedItsChain } from "./hook-control.ts";
import { scriptJob, superviseScript } from "./job-supervision.ts";
import { findRemark, postRemark } from "./remarks.ts";
import { actionValues, isSourceTrouble, openSubject } from "./subject.ts";

type Attempt = (run: RunEntry, action: ActionRecord, signal: AbortSignal) => Promise<EventOf<"hook-chain">>;

export function bindHookChain(core: Core): Binding<"hook-chain"> {
  function attempt(work: Attempt): Work<"hook-chain", { runId: string; actionId: number }> {
    return async ({ runId, actionId }, { signal }) => {
      const run = core.runs.get(runId);
      try {
        return await work(run, run.action(actionId), signal);
      } catch (error) {
        return { type: "action.failed", error: actionErrorOf(error) };
      }
    };
  }

  return {
    effects: {
      updateItem: attempt(async (run, { config }, signal) => {
        if (config.type !== "source.update") throw new Error(`Action ${config.id} is no update.`);
        const { item, tracker } = openSubject(core, run);
        const updated = await tracker.update(item.id, config, { identity: run.definition.workflow.identity, signal });
        observeItem(core, tracker, item.key, updated.item);
        return { type: "action.succeeded", effect: updated.effect };
      }),

      deliverWork: attempt(async (run, action, signal) => {
        if (action.config.type !== "source.pull_request") throw new Error(`Action ${action.name} is no pull request.`);
        const values = await actionValues(core, run, action, signal);
        return { type: "action.succeeded", effect: await deliverWork(core, run, action.config, values, signal) };
      }),

      findComment: attempt(async (run, action, signal) => {
        const found = await findRemark(core, run, action, signal);
        if (!found) return { type: "comment.absent" };
        return { type: "action.succeeded", effect: { comment: { ...found, reconciled: true } } };
      }),

      postComment: attempt(async (run, action, signal) => {
        const comment = await postRemark(core, run, action, signal);
        return { type: "action.succeeded", effect: comment ? { comment } : { unchanged: true } };
      }),

      async probeSource({ runId }, { signal }) {
        try {
          const { item, tracker } = openSubject(core, core.runs.get(runId));
          await readItem(core, tracker, item.key, { signal });
        } catch (error) {
          if (isSourceTrouble(error)) return { type: "source.silent" };
        }
        return { type: "source.answered", recovered: true };
      },
    },

    orders: {
      ...actionJournalOrders(core),

      reportChain({ context: { runId, hook } }, { status }) {
        const run = core.runs.get(runId);
        const failed = run.actions.filter(stoppedItsChain);
        const settled = failed.length > 0 ? "failed" : "succeeded";
        run.patch({ lifecycleStatus: core.ledger.isRunningHooks(runId) ? "running" : settled });
        const failedActionId = status === "failed" ? failed.find((action) => action.hook === hook)?.id : undefined;
        run.note("lifecycle.chain", { hook, status, ...(failedActionId && { failedActionId }) });
        if (status === "running") return;
        core.host.send(runAt(runId), { type: "hook.finished", hook, failure: failureOf(run, hook) });
        if (!run.record.active) cuePlanning(core);
      },

      runScript: ({ context }) => superviseScript(core, currentAction(core, context).action),

      stopScript({ context }) {
        const { action } = currentAction(core, context);
        if (action.type !== "shell") return;
        core.host.send(workerAt(scriptJob(action)), { type: "stop.requested", reason: "its run was cancelled" });
      },

      claimItem({ context: { runId, hook } }) {
        const { workflowId, sourceItemKey: key } = core.runs.get(runId).record;
        // A reserved or recovering run may be about to take the item, and a closing one may still change it.
        const isInTheWay = ({ id, status, active, workflowId: theirs }: RunRecord) =>
          id !== runId &&
          (theirs === workflowId || !active || ["reserved", "recovery_pending", "finalizing"].includes(status));
        const isBusy = core.ledger.isRunningHooks(runId) || (key !== null && core.ledger.runsOn(key).some(isInTheWay));
        core.host.send(hookChainAt(runId, hook), { type: isBusy ? "item.busy" : "item.claimed" });
      },
    },

    onChange(snapshot) {
      const { runId, hook } = snapshot.context;
      const { record } = core.runs.get(runId);
      const address = hookChainAt(runId, hook);
      core.ledger.setHookAtWork(record, hook, snapshot.matches("working"));
      if (!snapshot.matches({ halted: "byOutage" })) core.strandedChains.delete(address.id);
      else core.strandedChains.set(address.id, { address, sourceId: record.sourceId, itemKey: record.sourceItemKey });
    },

    sleeps: (snapshot) => snapshot.matches({ halted: "needsPerson" }),
  };
}

function actionErrorOf(error: unknown): ActionError {
  if (!(error instanceof SourceError)) {
    return { code: "internal_error", message: messageOf(error), retryable: false, outcomeUnknown: true };
  }
  const { kind, message, facts } = error;
  return { code: `source_${kind}`, kind, message, retryable: isSourceTrouble(error), ...facts };
}
