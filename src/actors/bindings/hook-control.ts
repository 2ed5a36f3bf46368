// Starting a run's hook chains.
import { type ActionRecord, iso } from "../../domain/records.ts";
import { hookChainAt, runAt } from "../addresses.ts";
import type { RunEntry } from "../books/run-book.ts";
import type { Core } from "../core.ts";

/** Starts the chain unless it exists, and sees to it that the run hears when it has finished. */
export function runHook(core: Core, run: RunEntry, hook: string | null): void {
  const runId = run.record.id;
  const chain = hook !== null && hasActions(run, hook) ? core.host.snapshot(hookChainAt(runId, hook)) : undefined;
  if (hook !== null && chain === null) return spawnChain(core, run, hook);
  if (chain?.matches("working")) return;
  core.host.send(runAt(runId), { type: "hook.finished", hook: hook ?? "", failure: failureOf(run, hook) });
}

/** The run hears when nothing of the chain is in flight any more, also if it never began or its snapshot was lost. */
export function abortHook(core: Core, run: RunEntry, hook: string): void {
  runHook(core, run, run.actions.some((action) => action.hook === hook) ? hook : null);
  core.host.send(hookChainAt(run.record.id, hook), { type: "abort.requested" });
}

/** For a run that has ended, and so waits for nothing. */
export function startLateHook(core: Core, run: RunEntry, hook: string): void {
  if (hasActions(run, hook) && !core.host.snapshot(hookChainAt(run.record.id, hook))) spawnChain(core, run, hook);
}

export function failureOf(run: RunEntry, hook: string | null): { action: string; outage: boolean } | null {
  const failed = run.actions.find((action) => action.hook === hook && stoppedItsChain(action));
  return failed ? { action: failed.name, outage: failed.lastError?.kind === "outage" } : null;
}

export function stoppedItsChain(action: ActionRecord): boolean {
  return action.status === "failed" && !action.config.continueOnError;
}

function hasActions(run: RunEntry, hook: string): boolean {
  return !!run.definition.workflow.hooks[hook]?.length;
}

/** The journal may already have the actions, if the chain's snapshot was lost. It then goes on where they stand. */
function spawnChain(core: Core, run: RunEntry, hook: string): void {
  const runId = run.record.id;
  if (!run.actions.some((action) => action.hook === hook)) journalActions(core, run, hook);
  const left = run.actions.filter(
    (action) => action.hook === hook && (["pending", "running"].includes(action.status) || stoppedItsChain(action)),
  );
  core.host.spawn(hookChainAt(runId, hook), {
    runId,
    hook,
    pollingIntervalMs: run.definition.pollingIntervalMs,
    steps: left.map(({ id, config: { type, continueOnError, retry } }) => ({
      actionId: id,
      type,
      continueOnError,
      retry,
    })),
    mayHaveCommented: !!left[0]?.attempts,
    unsettled: !!left[0]?.attempts,
  });
}

function journalActions(core: Core, run: RunEntry, hook: string): void {
  const createdAt = iso(core.clock.now());
  for (const [ordinal, config] of (run.definition.workflow.hooks[hook] ?? []).entries()) {
    run.patchAction({
      id: core.store.nextId("action"),
      runId: run.record.id,
      hook,
      ordinal,
      type: config.type,
      name: config.id,
      config,
      status: "pending",
      halted: false,
      externalKey: null,
      attempts: 0,
      lastError: null,
      effect: null,
      createdAt,
      updatedAt: createdAt,
      attemptsDetail: [],
    });
  }
}
