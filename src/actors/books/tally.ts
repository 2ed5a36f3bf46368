import { Histogram } from "../../domain/metrics.ts";
import type { Row } from "../../domain/ports/store.ts";
import type { RunRecord } from "../../domain/records.ts";
import { addUsage, type Usage } from "../../domain/usage.ts";

const DURATION_BOUNDS = [1, 10, 60, 300, 900, 1800, 3600, 7200, 21_600];
const DELAY_BOUNDS = [0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30, 300];

export const ENDINGS = ["success", "failure", "crashed", "start_error", "timed_out", "cancelled"];

export class WorkflowTally {
  readonly endings = new Map<string, number>();
  readonly slots = new Map<string, number>();
  readonly durations = new Histogram(DURATION_BOUNDS);
  usage: Usage = { costUsd: 0, inputTokens: 0, cachedInputTokens: 0, outputTokens: 0 };
}

/** What this process has committed so far, counted for the metrics. */
export class Tally {
  readonly workflows = new Map<string, WorkflowTally>();
  readonly startDelays = new Histogram(DELAY_BOUNDS);
  readonly cronLateness = new Histogram(DELAY_BOUNDS);
  /** Reserved by this process, so that an adopted run's start is not counted again. */
  private readonly unstarted = new Set<string>();

  count(rows: Row[]): void {
    const runs = new Map<string, RunRecord>();
    for (const row of rows) if (row.kind === "run") runs.set(row.run.id, row.run);
    for (const row of rows) {
      if (row.kind === "event" && row.event.type === "run.status" && row.event.origin === "orchestrator") {
        const run = runs.get(row.event.runId);
        if (row.event.payload.to === "reserved") this.unstarted.add(row.event.runId);
        else if (run && row.event.payload.to === run.finalStatus) this.countEnding(run);
      } else if (row.kind === "firing") {
        increment(this.of(row.firing.workflowId).slots, row.firing.decision);
      } else if (row.kind === "spend") {
        const tally = this.of(row.spend.workflowId);
        tally.usage = addUsage(tally.usage, row.spend);
      }
    }
    for (const run of runs.values()) {
      if ((run.startedAt || !run.active) && this.unstarted.delete(run.id)) this.countStart(run);
    }
  }

  of(workflowId: string): WorkflowTally {
    return this.workflows.getOrInsertComputed(workflowId, () => new WorkflowTally());
  }

  private countStart({ createdAt, scheduledFor, startedAt }: RunRecord): void {
    if (!startedAt) return;
    this.startDelays.observe(secondsBetween(createdAt, startedAt));
    if (scheduledFor) this.cronLateness.observe(secondsBetween(scheduledFor, startedAt));
  }

  private countEnding({ workflowId, finalStatus, businessResult, startedAt, finishedAt }: RunRecord): void {
    const tally = this.of(workflowId);
    increment(tally.endings, finalStatus === "completed" ? (businessResult ?? "success") : finalStatus!);
    if (startedAt && finishedAt) tally.durations.observe(secondsBetween(startedAt, finishedAt));
  }
}

function increment(counts: Map<string, number>, key: string): void {
  counts.set(key, (counts.get(key) ?? 0) + 1);
}

function secondsBetween(from: string, to: string): number {
  return Math.max(0, Date.parse(to) - Date.parse(from)) / 1000;
}
