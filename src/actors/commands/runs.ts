// What a person can do to a run that exists.
import { Refusal } from "../../domain/errors.ts";
import type { ActionRecord, RunRecord } from "../../domain/records.ts";
import { hookChainAt, runAt } from "../addresses.ts";
import { changeAction } from "../bindings/action-journal.ts";
import { startLateHook } from "../bindings/hook-control.ts";
import type { RunEntry } from "../books/run-book.ts";
import type { Core } from "../core.ts";
import { committed } from "./commit.ts";

export async function cancelRun(core: Core, runId: string, reason: string | null): Promise<RunRecord> {
  const { record } = runOf(core, runId);
  if (!record.active) throw new Refusal("run_not_active", `Run ${runId} has already ended (${record.status}).`);
  if (record.status === "recovery_pending") {
    throw new Refusal(
      "run_not_controlled",
      `Run ${runId} waits for its recovery to be retried, and cannot be cancelled.`,
    );
  }
  if (record.status === "finalizing") {
    throw new Refusal("run_not_cancellable", `Run ${runId} has no worker any more, and is finishing its hooks.`);
  }
  core.host.send(runAt(runId), { type: "cancel.requested", reason: reason ?? "cancelled by an operator" });
  return reply(core, record);
}

export async function retryRecovery(core: Core, runId: string, assumeGone: boolean): Promise<RunRecord> {
  const { record } = runOf(core, runId);
  if (record.status !== "recovery_pending") {
    throw new Refusal("run_not_recovery_pending", `Run ${runId} is ${record.status}, and needs no recovery.`);
  }
  core.host.send(runAt(runId), { type: "recovery.retried", assumeGone });
  return reply(core, record);
}

/** Resumes the halted chain at the action, or after it. The worker never runs again. */
export async function resumeChain(core: Core, actionId: number, how: "retry" | "skip"): Promise<ActionRecord> {
  const stored = core.store.action(actionId);
  if (!stored) throw new Refusal("not_found", `There is no action ${actionId}.`);
  const run = runOf(core, stored.runId);
  const action = run.action(actionId);
  if (how === "skip" && action.hook === "on_start") {
    throw new Refusal(
      "lifecycle_not_skippable",
      "An on_start action cannot be skipped. Start the workflow again instead.",
    );
  }
  if (core.ledger.isRunningHooks(action.runId)) {
    throw new Refusal(
      "lifecycle_busy",
      `Run ${action.runId} is running a hook right now. Try again when it has finished.`,
    );
  }
  if (!action.halted) {
    throw new Refusal("lifecycle_not_retryable", `No hook is halted on action ${actionId} (${action.status}).`);
  }

  const { workflowId, sourceItemKey: key } = run.record;
  const holder = key === null ? undefined : core.ledger.lockHolder(workflowId, key);
  if (holder && holder.id !== action.runId) {
    const message = `Run ${holder.id} of ${workflowId} is working on ${key}. Try again when it has ended.`;
    throw new Refusal("lifecycle_busy", message, { holderRunId: holder.id });
  }

  if (!core.host.trySend(hookChainAt(action.runId, action.hook), { type: `${how}.requested` })) {
    if (how === "skip") changeAction(run, action, { status: "skipped", halted: false });
    startLateHook(core, run, action.hook);
  }
  return reply(core, action);
}

function runOf(core: Core, runId: string): RunEntry {
  const run = core.runs.find(runId);
  if (!run) throw new Refusal("not_found", `There is no run ${JSON.stringify(runId)}.`);
  return run;
}

/** The record as it is committed, since it may have moved on by the time that the reply is sent. */
async function reply<T>(core: Core, record: T): Promise<T> {
  const copy = structuredClone(record);
  await committed(core);
  return copy;
}
