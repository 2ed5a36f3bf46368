// Starting worker actors, and telling their owners how they fare.
import type { Ending } from "../../domain/endings.ts";
import type { Executor, Job } from "../../domain/ports/executor.ts";
import type { ActionError, ActionRecord } from "../../domain/records.ts";
import type { WorkerContext, WorkerInput } from "../../machines/worker.ts";
import { hookChainAt, runAt, workerAt } from "../addresses.ts";
import type { Core } from "../core.ts";
import type { EventOf } from "../durable/binding.ts";

const SCRIPT_GRACE_MS = 5_000;

export function executorOf(core: Core, { job, actionId }: Pick<WorkerInput, "job" | "actionId">): Executor {
  return core.executorFor(actionId === null ? core.runs.get(job.runId).definition.workflow.execute : null);
}

export function scriptJob({ runId, id, attempts }: ActionRecord): Job {
  return { runId, step: `actions/${id}/attempt-${attempts}` };
}

/** Creates the job's worker actor. If there is one already, its owner is told again where it stands. */
export function superviseJob(core: Core, input: WorkerInput): void {
  const address = workerAt(input.job);
  const worker = core.host.snapshot(address);
  if (!worker) return core.host.spawn(address, input);
  const isStep = input.actionId === null;
  if (isStep && worker.context.launched) core.host.send(runAt(input.job.runId), { type: "worker.launched" });
  if (worker.status === "done") reportEnding(core, worker.context);
  else core.host.send(address, { type: "recovery.retried" });
}

export function reportEnding(core: Core, { job, actionId, ending }: WorkerContext): void {
  if (!ending) return;
  if (actionId === null) return core.host.send(runAt(job.runId), { type: "worker.gone", ending });
  const effect = { exitCode: ending.exitCode ?? null, signal: ending.signal ?? null };
  if (ending.status === "completed") return tellChain(core, job, actionId, { type: "action.succeeded", effect });
  tellChain(core, job, actionId, { type: "action.failed", effect, error: scriptErrorOf(ending) });
}

export function superviseScript(core: Core, action: ActionRecord): void {
  const maxDurationMs = action.config.type === "shell" ? action.config.timeoutMs : null;
  const limits = { maxDurationMs, idleTimeoutMs: null, graceMs: SCRIPT_GRACE_MS };
  superviseJob(core, { job: scriptJob(action), actionId: action.id, ...limits });
}

/** Not retryable, since another attempt could run beside it. */
export function reportScriptLost(core: Core, action: ActionRecord, problem: string): void {
  const error = { code: "script_unaccounted", message: problem, retryable: false };
  tellChain(core, scriptJob(action), action.id, { type: "action.failed", error });
}

function tellChain(core: Core, job: Job, actionId: number, event: EventOf<"hook-chain">): void {
  const action = core.runs.get(job.runId).action(actionId);
  const isAwaited = action.status === "running" && scriptJob(action).step === job.step;
  if (isAwaited) core.host.send(hookChainAt(job.runId, action.hook), event);
}

function scriptErrorOf({ status, reason, counted }: Ending): ActionError {
  const message = reason.replace(/^worker/, "script");
  if (status === "start_error" && !counted) return { code: "source_outage", kind: "outage", message, retryable: true };
  // One that a reboot cut short may have done half of its work, so a person decides.
  return { code: `script_${status}`, message, retryable: counted };
}
