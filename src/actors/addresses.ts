import { type Job, MAIN_STEP } from "../domain/ports/executor.ts";
import type { MachineName } from "../machines/catalog.ts";

/** Names an actor, whether it is in memory, stored, or not yet created. */
export interface Address<Name extends MachineName = MachineName> {
  id: string;
  machine: Name;
  parent: string | null;
  runId: string | null;
}

export const SYSTEM: Address<"system"> = { id: "system", machine: "system", parent: null, runId: null };

export function sourceAt(sourceId: string): Address<"source"> {
  return { id: `source:${sourceId}`, machine: "source", parent: SYSTEM.id, runId: null };
}

export function workflowAt(workflowId: string): Address<"workflow"> {
  return { id: `workflow:${workflowId}`, machine: "workflow", parent: SYSTEM.id, runId: null };
}

export function retryBlockAt(workflowId: string, itemKey: string | null): Address<"retry-block"> {
  const id = `retry-block:${workflowId}${itemKey === null ? "" : `:${itemKey}`}`;
  return { id, machine: "retry-block", parent: workflowAt(workflowId).id, runId: null };
}

/** The parent matters only when the actor is created. */
export function runAt(runId: string, workflowId?: string): Address<"run"> {
  return { id: `run:${runId}`, machine: "run", parent: workflowId ? workflowAt(workflowId).id : null, runId };
}

export function workerAt({ runId, step }: Job): Address<"worker"> {
  const id = `worker:${runId}${step === MAIN_STEP ? "" : `:${step.replaceAll("/", ":")}`}`;
  return { id, machine: "worker", parent: runAt(runId).id, runId };
}

export function hookChainAt(runId: string, hook: string): Address<"hook-chain"> {
  return { id: `hook-chain:${runId}:${hook}`, machine: "hook-chain", parent: runAt(runId).id, runId };
}
