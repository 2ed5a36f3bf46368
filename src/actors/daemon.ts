import type * as Api from "../domain/api/replies.ts";
import { findWorkflow } from "../domain/config/find.ts";
import type { Config } from "../domain/config/types.ts";
import { Refusal } from "../domain/errors.ts";
import type { Daemon } from "../domain/ports/daemon.ts";
import type { RunRecord } from "../domain/records.ts";
import { describeMachines } from "../machines/describe.ts";
import { SYSTEM } from "./addresses.ts";
import { clearBlock } from "./commands/blocks.ts";
import { committed } from "./commands/commit.ts";
import { parameterOptions } from "./commands/parameter-options.ts";
import { cancelRun, resumeChain, retryRecovery } from "./commands/runs.ts";
import { describeOverrides, override, reloadConfig } from "./commands/settings.ts";
import { startByHand } from "./commands/start.ts";
import type { Ports } from "./core.ts";
import type { EventOf } from "./durable/binding.ts";
import { inspectActor, listActors } from "./reports/actors.ts";
import { dryRun } from "./reports/dry-run.ts";
import { metrics } from "./reports/metrics.ts";
import { readiness, status } from "./reports/status.ts";
import { why } from "./reports/why.ts";
import { describeWorkflow, describeWorkflowInDetail, describeWorkflows } from "./reports/workflows.ts";
import { createRuntime } from "./runtime.ts";
import { createViews } from "./views/views.ts";

/** The process's own hold on the daemon, beside what the API may do. */
export interface Lifecycle {
  /** Adopts what the last daemon left, and begins to schedule. */
  recover(): void;
  drain(timeouts: { drainTimeoutMs: number; cancelTimeoutMs: number }): void;
  cancelAll(timeoutMs: number): void;
  /** Stops at once, and leaves the workers to the next daemon. */
  handOver(): void;
  /** Gives the runs that are still active. */
  stopped: Promise<RunRecord[]>;
}

export function createDaemon(ports: Ports, config: Config): { daemon: Daemon; lifecycle: Lifecycle } {
  const runtime = createRuntime(ports, config);
  const { core, outbox } = runtime;
  const times = { startedAt: ports.clock.now(), loadedAt: ports.clock.now() };
  const views = createViews({ ...ports, config: () => core.config });
  const tell = (event: EventOf<"system">) => core.host.send(SYSTEM, event);

  async function command(event: EventOf<"system">): Promise<string[]> {
    const activeRunIds = [...core.ledger.activeRuns.keys()];
    tell(event);
    await committed(core);
    return activeRunIds;
  }

  const daemon: Daemon = {
    readiness: () => readiness(core),
    status: () => status(runtime, times),
    metrics: async () => metrics(core.tally, await daemon.status()),
    subscribe: (listener) => core.feed.subscribe(listener),

    pause: async () => void (await command({ type: "pause.requested" })),
    resume: async () => void (await command({ type: "resume.requested" })),
    overrideMaxConcurrent: (maxConcurrent) => override(core, null, { maxConcurrent }),
    drain: () => command({ type: "drain.requested", timeoutMs: null, cancelTimeoutMs: null }),
    cancelAll: (reason) =>
      command({ type: "cancel_all.requested", reason: reason ?? "cancel-all", cancelTimeoutMs: null }),

    config: () => core.config,
    overrides: () => describeOverrides(core),
    configFiles: () => ports.configFiles.read(),
    validateConfig() {
      const loaded = ports.configFiles.load();
      return loaded.ok ? { ok: true, errors: [], warnings: loaded.warnings, hash: loaded.config.hash } : loaded;
    },
    async reloadConfig() {
      const reloaded = await reloadConfig(core);
      times.loadedAt = ports.clock.now();
      return reloaded;
    },

    workflows: () => describeWorkflows(core, Object.values(core.config.workflows)),
    workflow: async (id) => describeWorkflowInDetail(core, findWorkflow(core.config, id)),
    async overrideWorkflow(id, patch) {
      await override(core, findWorkflow(core.config, id).id, patch);
      return describeWorkflow(core, findWorkflow(core.config, id));
    },
    dryRun: async (id) => dryRun(core, findWorkflow(core.config, id)),
    why: (item) => why(core, item),
    parameterOptions: async (id, name) => parameterOptions(core, findWorkflow(core.config, id), name),
    start: (id, request) => startByHand(core, id, request),

    cancel: (runId, reason) => cancelRun(core, runId, reason),
    retryRecovery: (runId, assumeGone) => retryRecovery(core, runId, assumeGone),
    isRunningHooks: (runId) => core.ledger.isRunningHooks(runId),
    retryAction: (id) => resumeChain(core, id, "retry"),
    skipAction: (id) => resumeChain(core, id, "skip"),
    clearBlock: (id, clearedBy) => clearBlock(core, id, clearedBy),
    async retryNotification(id) {
      const notification = outbox.find(id);
      if (!notification) throw new Refusal("not_found", `There is no notification ${id}.`);
      const requeued = outbox.requeue(notification);
      await committed(core);
      return { notification, requeued };
    },
    async noteUserAction(runIds, action) {
      // The action may have stopped the daemon, and closed its store.
      if (core.journal.isClosed) return;
      for (const runId of runIds) core.runs.find(runId)?.note("audit.user_action", action);
      await core.journal.attempted();
    },

    machines: describeMachines,
    actors: () => listActors(core),
    actor: (id) => inspectActor(core, id),

    viewItems: (id, request) => views.items(id, request),
  };

  const lifecycle: Lifecycle = {
    recover: runtime.recover,
    drain: ({ drainTimeoutMs, cancelTimeoutMs }) =>
      tell({ type: "drain.requested", timeoutMs: drainTimeoutMs, cancelTimeoutMs }),
    cancelAll: (cancelTimeoutMs) =>
      tell({ type: "cancel_all.requested", reason: "the daemon was interrupted", cancelTimeoutMs }),
    handOver: () => tell({ type: "handover.requested" }),
    stopped: runtime.stopped,
  };
  return { daemon, lifecycle };
}

/** A dry run with no daemon: it sees the stored runs, blocks and rests, but no pause or override, and writes nothing. */
export function dryRunAlone(ports: Ports, config: Config, workflowId: string): Promise<Api.DryRun> {
  const { core } = createRuntime(ports, config);
  core.system.gate = "running";
  return dryRun(core, findWorkflow(core.config, workflowId));
}
