import type * as Api from "../../domain/api/replies.ts";
import { neededSources } from "../../domain/needed-sources.ts";
import { overridesOf } from "../../domain/overrides.ts";
import type { Daemon } from "../../domain/ports/daemon.ts";
import { iso } from "../../domain/records.ts";
import { sourceAt } from "../addresses.ts";
import type { Shelf } from "../books/shelf.ts";
import { type Core, globalLimit, settingsOf } from "../core.ts";
import { restraintOn } from "../planning/allowances.ts";
import { liveStatus, type Runtime } from "../runtime.ts";

export function readiness(core: Core): Api.Readiness {
  const { ready, draining, stopping } = liveStatus(core);
  const recovered = core.system.gate !== "recovering";
  const database = core.system.storageError === null;
  return { ready, checks: { database, recovery: recovered, scheduler: recovered, shuttingDown: draining || stopping } };
}

export async function status(
  { core, lastSweep }: Runtime,
  times: { startedAt: number; loadedAt: number },
): ReturnType<Daemon["status"]> {
  const counts = await core.history.counts();
  const { config, ledger, system, lastPlanningStep: step } = core;
  const { activeRuns, ...flags } = liveStatus(core);
  const recoveryPending = [...ledger.activeRuns.values()].filter((run) => run.status === "recovery_pending").length;
  const byWorkflow = Object.values(config.workflows).map((workflow) => [
    workflow.id,
    { active: ledger.slotsUsed(workflow.id), max: settingsOf(core, workflow).maxConcurrent },
  ]);
  const needed = neededSources(config, (workflow) => settingsOf(core, workflow).enabled);
  return {
    startedAt: iso(times.startedAt),
    time: iso(core.clock.now()),
    readiness: readiness(core),
    scheduler: {
      state: system.gate === "stopped" ? "stopping" : system.gate,
      ...flags,
      pollingIntervalMs: config.scheduler.pollingIntervalMs,
      lastPlanningStep: step && core.slowLanes.size > 0 ? { ...step, finishedAt: null } : step,
    },
    limits: {
      maxConcurrent: globalLimit(core),
      configuredMaxConcurrent: config.scheduler.maxConcurrent,
      override: overridesOf(system.overrides, null).maxConcurrent ?? null,
    },
    usage: {
      activeRuns,
      slotsUsed: ledger.slotsUsed(),
      supervisedRuns: activeRuns - recoveryPending,
      recoveryPending,
      byWorkflow: Object.fromEntries(byWorkflow),
    },
    counts,
    config: {
      version: system.configVersion,
      hash: config.hash,
      loadedAt: iso(times.loadedAt),
      configDir: config.configDir,
    },
    retention: lastSweep,
    storage: { writable: system.storageError === null, error: system.storageError },
    sources: [...core.shelves.values()].flatMap((shelf) => sourceStatus(core, shelf, needed) ?? []),
    quotas: core.quotas().map(({ identities, ...quota }) => ({ identity: identities.join(", "), ...quota })),
    restraints: Object.values(config.workflows).flatMap((workflow) => {
      const restraint = settingsOf(core, workflow).enabled && restraintOn(core, workflow);
      return restraint ? { workflowId: workflow.id, ...restraint } : [];
    }),
    pausedCredentials: system.pauses.map((pause) => ({ ...pause, until: iso(pause.until) })),
  };
}

function sourceStatus(core: Core, { config: { id, type }, source }: Shelf, needed: string[]): Api.SourceStatus | null {
  const snapshot = core.host.snapshot(sourceAt(id));
  if (!snapshot) return null;
  const { lastPollAt, nextPollAt, error } = snapshot.context;
  return {
    id,
    type,
    state: snapshot.value.listing,
    needed: needed.includes(id),
    lastPollAt: lastPollAt === null ? null : iso(lastPollAt),
    error: snapshot.value.listing === "suspended" ? null : error,
    retryAt: error && nextPollAt ? iso(nextPollAt) : null,
    warnings: source.warnings(),
  };
}
