// What becomes of an actor that threw, or whose snapshot cannot be read. No other actor is touched.
import type { Ending } from "../domain/endings.ts";
import type { RunRecord } from "../domain/records.ts";
import { chartFactsOf } from "../machines/run-context.ts";
import { type Address, runAt, SYSTEM, workerAt } from "./addresses.ts";
import { changeAction, notifyOfFailure } from "./bindings/action-journal.ts";
import { reportScriptLost, scriptJob, superviseScript } from "./bindings/job-supervision.ts";
import { spawnRetryBlock } from "./bindings/retry-block.ts";
import { superviseStep } from "./bindings/run-steps.ts";
import type { RunEntry } from "./books/run-book.ts";
import type { Core } from "./core.ts";
import type { Supervisor } from "./durable/host.ts";

/** An actor that fails as soon as it is restarted must not spin. */
const RESTART_DELAY_MS = 5_000;

export function supervisor(
  core: Core,
  restart: { system(): void; children(): void; systemLost(problem: string): void },
): Supervisor {
  const rebuilding = new Set<string>();
  const readopted = new Set<string>();

  function rebuildOnce(actorId: string, rebuild: () => void): void {
    if (rebuilding.has(actorId)) return;
    rebuilding.add(actorId);
    rebuild();
    rebuilding.delete(actorId);
  }

  function superviseRunPart(address: Address, run: RunEntry, problem: string): void {
    const runId = run.record.id;
    if (address.machine === "run") {
      if (run.record.active) rebuildOnce(address.id, () => rebuildRun(core, run, problem));
      return;
    }
    const script = run.actions.find(
      (action) => action.type === "shell" && workerAt(scriptJob(action)).id === address.id,
    );
    if (script && readopted.has(address.id)) return reportScriptLost(core, script, problem);
    if (script) {
      // A new actor only attaches to the job. Without one, the script would have no timeout and keep its tokens.
      readopted.add(address.id);
      return superviseScript(core, script);
    }
    const { finalStatus, step } = run.record;
    if (address.machine === "worker" && finalStatus && step && !readopted.has(address.id)) {
      // It was being written off, which nobody would order again.
      readopted.add(address.id);
      superviseStep(core, run, step);
      return core.host.send(address as Address<"worker">, { type: "written_off" });
    }
    if (address.machine === "hook-chain") releaseChain(core, run, address, problem);
    core.host.send(runAt(runId), { type: "supervision.lost", problem });
  }

  return (address, cause, snapshot) => {
    const problem = `${address.machine} actor failed: ${cause}`;
    core.logger.error(`${address.id}: ${problem}`, { actorId: address.id });
    const run = address.runId === null ? null : core.runs.find(address.runId);
    if (run) {
      run.attach("unreadable", { ...run.document("unreadable"), [address.id]: snapshot });
      superviseRunPart(address, run, problem);
    } else if (address.machine === "retry-block") {
      const [, workflowId = "", ...key] = address.id.split(":");
      // In the same commit as its removal: a standing without its actor would hold the item for ever.
      rebuildOnce(address.id, () => spawnRetryBlock(core, workflowId, key.join(":") || null));
    } else {
      if (address.id === SYSTEM.id) restart.systemLost(problem);
      core.clock.at(core.clock.now() + RESTART_DELAY_MS, address.id === SYSTEM.id ? restart.system : restart.children);
    }
  };
}

/** A run with no readable snapshot is never taken for a fresh start: it waits in `recovery_pending`. */
export function rebuildRun(core: Core, run: RunEntry, problem: string): void {
  const { record } = run;
  core.host.spawn(runAt(record.id, record.workflowId), {
    runId: record.id,
    trigger: record.triggerType,
    hasItem: record.sourceItemKey !== null,
    ...chartFactsOf(run.definition.workflow),
    ...(record.step && { step: record.step }),
    costUsd: record.usage.costUsd,
    // Not by its status, which does not tell where a run in `recovery_pending` came from.
    began: record.sourceItemKey === null || record.command !== null || run.actions.length > 0,
    cancelReason: record.status === "cancelling" ? "cancelled before its state was lost" : null,
    ending: endingOnRecord(record),
    closingHook: record.completionHook,
    raisedBlock: record.retryBlockHook !== null,
    problem,
  });
}

function endingOnRecord({
  finalStatus,
  finalReason,
  businessResult,
  countedTechnicalFailure,
}: RunRecord): Ending | null {
  if (!finalStatus) return null;
  const ending = { status: finalStatus, reason: finalReason ?? "", counted: countedTechnicalFailure };
  return businessResult ? { ...ending, businessResult } : ending;
}

/** An active run rebuilds the chain when its recovery is retried; after the run's end, retrying the action does. */
function releaseChain(core: Core, run: RunEntry, address: Address, problem: string): void {
  const hook = address.id.slice(address.id.lastIndexOf(":") + 1);
  core.ledger.setHookAtWork(run.record, hook, false);
  core.strandedChains.delete(address.id);
  const action = run.actions.find((each) => each.hook === hook && each.status === "running");
  if (run.record.active || !action) return;
  const lastError = { code: "internal_error", message: problem, retryable: false };
  changeAction(run, action, { status: "failed", halted: true, lastError });
  run.patch({ lifecycleStatus: "failed" });
  notifyOfFailure(core, run, action);
}
