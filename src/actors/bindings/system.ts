import { iso, type RunRecord } from "../../domain/records.ts";
import { pauseReason } from "../../domain/restraints.ts";
import { runAt, SYSTEM } from "../addresses.ts";
import { aboutRun, type Outbox } from "../books/outbox.ts";
import type { Core, GateState } from "../core.ts";
import type { Binding, SnapshotOf } from "../durable/binding.ts";
import { judgeAllowances } from "../planning/allowances.ts";
import { offerCapacity } from "../planning/capacity.ts";
import { admitProposals } from "../planning/pass.ts";
import { sweep, type SweepReport } from "./retention.ts";

export interface SystemParts {
  outbox: Outbox;
  directChildren(): void;
  onSwept(report: SweepReport): void;
  onStopped(): void;
}

const ANNOUNCEMENTS: Partial<Record<GateState, string>> = {
  running: "Scheduling is on.",
  paused: "Paused: nothing starts by itself until `adispatch resume`.",
  draining: "Draining: nothing new starts, and the daemon exits when the active runs have ended.",
  stopping: "Stopping: cancelling every run.",
};

/** A run that waits for a person or a usage limit has no worker, and would keep a drain from ending. */
export function checkForActiveRuns(core: Core): void {
  if (core.system.gate !== "draining" && core.system.gate !== "stopping") return;
  const isIdle = ({ status }: RunRecord) => status === "recovery_pending" || status === "waiting";
  if (core.ledger.activeRuns.values().every(isIdle)) core.host.send(SYSTEM, { type: "runs.finished" });
}

export function bindSystem(core: Core, parts: SystemParts): Binding<"system"> {
  let announced: Pick<Core["system"], "gate" | "storageError"> = { gate: "running", storageError: null };

  return {
    effects: {
      async admitProposals(_, { signal }) {
        await admitProposals(core, signal);
        return { type: "planning.finished" };
      },

      async deliverNotifications(_, { send }) {
        await parts.outbox.deliverDue();
        // Sent in the turn that looked, or a notification that is queued in between would be left lying.
        send({ type: "delivery.finished", nextAt: parts.outbox.nextDueAt() });
      },

      async sweep(_, { signal }) {
        const report = await sweep(core, signal);
        for (const error of report.errors) core.logger.warn(`Retention: ${error}`);
        parts.onSwept(report);
        return { type: "sweep.finished", nextAt: core.clock.now() + core.config.retention.cleanupIntervalMs };
      },
    },

    orders: {
      directChildren: () => parts.directChildren(),
      checkForActiveRuns: () => checkForActiveRuns(core),
      reportStopped: () => parts.onStopped(),

      judgeAllowances() {
        judgeAllowances(core);
        offerCapacity(core);
      },

      reportRefusal({ event }) {
        if (event.type !== "credential.refused") return;
        const { record } = core.runs.get(event.runId);
        const reason = pauseReason(event.pause);
        const payload = { ...aboutRun(record), reason, until: iso(event.pause.until) };
        const text = `The workflows that share ${record.workflowId}'s login are paused: ${reason}`;
        core.notify(event.pause.kind === "login" ? "login_failed" : "usage_limit", text, payload);
      },

      cancelAllRuns({ context }) {
        const event = { type: "cancel.requested", reason: context.cancelReason ?? "" } as const;
        for (const runId of core.ledger.activeRuns.keys()) core.host.send(runAt(runId), event);
      },

      reportStatus() {
        const { gate, storageError } = core.system;
        const announcement = gate !== announced.gate && ANNOUNCEMENTS[gate];
        if (announcement) core.logger.info(announcement, { state: gate });
        if (gate === "paused" || gate === "draining") {
          const now = iso(core.clock.now());
          core.lastPlanningStep = { startedAt: now, finishedAt: now, skipped: gate, startedRunIds: [] };
        }
        if (storageError && !announced.storageError) {
          core.logger.error(`The database cannot be written, so nothing starts; workers go on: ${storageError}`);
        }
        if (!storageError && announced.storageError) core.logger.info("The database can be written again.");
        announced = { gate, storageError };
      },
    },

    onChange(snapshot) {
      const { storageError, overrides, pauses, configVersion } = snapshot.context;
      core.system = { gate: gateOf(snapshot), storageError, overrides, pauses, configVersion };
    },
  };
}

function gateOf({ value: { gate } }: SnapshotOf<"system">): GateState {
  return typeof gate === "string" ? gate : gate.open;
}
