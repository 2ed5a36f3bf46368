// Puts the books, the journal, the host and the bindings together, and brings them up and down.
import type { Config } from "../domain/config/types.ts";
import { survivesReload } from "../domain/overrides.ts";
import type { LiveEvent } from "../domain/ports/daemon.ts";
import type { Row } from "../domain/ports/store.ts";
import type { RunRecord } from "../domain/records.ts";
import { type Address, runAt, SYSTEM } from "./addresses.ts";
import { childDirector } from "./bindings/child-director.ts";
import { bindHookChain } from "./bindings/hook-chain.ts";
import { NO_SWEEP_YET, type SweepReport } from "./bindings/retention.ts";
import { bindRetryBlock } from "./bindings/retry-block.ts";
import { bindRun } from "./bindings/run.ts";
import { bindSource } from "./bindings/source.ts";
import { bindSystem, checkForActiveRuns } from "./bindings/system.ts";
import { bindWorker } from "./bindings/worker.ts";
import { bindWorkflow } from "./bindings/workflow.ts";
import { Feed } from "./books/feed.ts";
import { Ledger } from "./books/ledger.ts";
import { Outbox } from "./books/outbox.ts";
import { RunBook } from "./books/run-book.ts";
import { SpendBook } from "./books/spend-book.ts";
import { Tally } from "./books/tally.ts";
import type { Core, Ports } from "./core.ts";
import { Host } from "./durable/host.ts";
import { type Committed, Journal } from "./durable/journal.ts";
import { dropReservation } from "./planning/reserve.ts";
import { rebuildRun, supervisor } from "./supervisor.ts";

export interface Runtime {
  core: Core;
  outbox: Outbox;
  lastSweep: SweepReport;
  /** Restores the stored actors and opens the gate, without waiting for anything. */
  recover(): void;
  /** Gives the runs that are left for the next daemon. */
  stopped: Promise<RunRecord[]>;
}

export function createRuntime(ports: Ports, config: Config): Runtime {
  const core = createCore(ports, config, (...notification) => outbox.notify(...notification));
  const { host } = core;
  const outbox = new Outbox(core);
  const stopped = Promise.withResolvers<RunRecord[]>();
  const directChildren = childDirector(core);

  let systemLoss: string | null = null;

  function openGate(): void {
    if (!host.isLive(SYSTEM)) host.spawn(SYSTEM, undefined);
    if (systemLoss !== null) {
      // It may have been paused, or had workflows switched off, and going on regardless could cost money.
      host.send(SYSTEM, { type: "pause.requested" });
      const text = `The scheduler is paused, because its pause and overrides are lost (${systemLoss}). Check them, then run: adispatch resume`;
      core.notify("recovery_failed", text, { runId: null, reason: systemLoss });
      systemLoss = null;
    }
    const overrides = core.system.overrides.filter((override) => survivesReload(override, core.config));
    host.send(SYSTEM, { type: "config.loaded", hash: core.config.hash, overrides });
    host.send(SYSTEM, { type: "recovery.finished" });
    if (outbox.nextDueAt() !== null) host.send(SYSTEM, { type: "notification.queued" });
  }

  function stop(): void {
    core.journal.close();
    host.stop();
    for (const lane of core.lanes.values()) lane.checks.abort();
    for (const shelf of core.shelves.values()) shelf.stopWatching();
    stopped.resolve([...core.ledger.activeRuns.values()]);
  }

  const runtime: Runtime = {
    core,
    outbox,
    lastSweep: NO_SWEEP_YET,
    stopped: stopped.promise,
    recover() {
      host.restore();
      for (const { id } of core.ledger.activeRuns.values()) {
        if (!host.isLive(runAt(id))) rebuildRun(core, core.runs.get(id), "its stored state is missing");
      }
      openGate();
    },
  };

  const onSwept = (report: SweepReport) => {
    runtime.lastSweep = report;
    core.feed.publish({ type: "retention.finished", payload: report });
  };
  host.bind(
    {
      system: bindSystem(core, { outbox, directChildren, onSwept, onStopped: () => core.clock.defer(stop) }),
      source: bindSource(core),
      workflow: bindWorkflow(core),
      run: bindRun(core),
      worker: bindWorker(core),
      "hook-chain": bindHookChain(core),
      "retry-block": bindRetryBlock(core),
    },
    supervisor(core, { system: openGate, children: directChildren, systemLost: (problem) => (systemLoss = problem) }),
  );
  return runtime;
}

export function liveStatus({ system, ledger }: Core): Extract<LiveEvent, { type: "system.status" }>["payload"] {
  const { gate, storageError } = system;
  return {
    ready: (gate === "running" || gate === "paused") && storageError === null,
    paused: gate === "paused",
    draining: gate === "draining",
    stopping: gate === "stopping" || gate === "stopped",
    activeRuns: ledger.activeRuns.size,
  };
}

function createCore(ports: Ports, config: Config, notify: Core["notify"]): Core {
  const { store, clock } = ports;
  const journal = new Journal(store, clock, {
    committed: (result) => afterCommit(core, result),
    failed: (problem) => afterFailedCommit(core, problem),
    unwritable: (owner, row, problem) => setAside(core, owner, row, problem),
  });
  const core: Core = {
    ...ports,
    config,
    notify,
    journal,
    host: new Host(journal, clock, store),
    runs: new RunBook(store, journal, clock),
    ledger: new Ledger(),
    spend: new SpendBook(store, clock.now()),
    tally: new Tally(),
    feed: new Feed(),
    shelves: new Map(),
    lanes: new Map(),
    slowLanes: new Set(),
    system: { gate: "recovering", storageError: null, overrides: [], pauses: [], configVersion: 0 },
    allowances: new Map(),
    owingWorkflows: new Set(),
    strandedChains: new Map(),
    unconfirmedRuns: new Set(),
    itemWatchers: new Map(),
    lastConditions: new Map(),
    lastPlanningStep: null,
  };
  for (const record of store.activeRuns()) core.ledger.enter(core.runs.adopt(record).record);
  for (const block of store.activeBlocks()) core.ledger.setBlock(block);
  for (const standing of store.standings()) core.ledger.setStanding(standing);
  return core;
}

function afterCommit(core: Core, result: Committed): void {
  core.tally.count(result.rows);
  core.unconfirmedRuns.clear();
  core.runs.evictEnded();
  core.host.evictSleepers();
  const heals = core.system.storageError !== null;
  if (heals) core.host.send(SYSTEM, { type: "storage.healed" });
  if (!core.feed.isWatched) return;
  core.feed.publishCommit(result, liveStatus(core));
  if (heals) core.feed.publish({ type: "system.ready", payload: {} });
}

function afterFailedCommit(core: Core, problem: string): void {
  for (const runId of core.unconfirmedRuns) drop(core, runId, problem);
  if (core.system.storageError !== null) return;
  core.host.send(SYSTEM, { type: "storage.failed", problem });
  core.feed.publish({ type: "system.status", payload: liveStatus(core) });
}

function drop(core: Core, runId: string, problem: string): void {
  dropReservation(core, runId, problem);
  // A drain may have been waiting for just this run.
  checkForActiveRuns(core);
}

/** A row that can never be written must not hold up the rows of everyone else. */
function setAside(core: Core, owner: Address, row: Row, problem: string): void {
  if (owner.runId !== null && core.unconfirmedRuns.has(owner.runId)) return drop(core, owner.runId, problem);
  core.logger.error(`A ${row.kind} row of ${owner.id} cannot be stored: ${problem}`, { actorId: owner.id });
  // Without its state on disk it must not act. The other rows only tell of what happened.
  const isState = row.kind === "actor" || row.kind === "run" || row.kind === "action";
  const isAlreadyAside = core.ledger.activeRuns.get(owner.runId ?? "")?.status === "recovery_pending";
  if (isState && !isAlreadyAside) core.host.fail(owner.id, `its state cannot be stored: ${problem}`);
}
