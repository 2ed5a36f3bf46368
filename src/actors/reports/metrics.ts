import type { Metric, Sample } from "../../domain/metrics.ts";
import type { Daemon } from "../../domain/ports/daemon.ts";
import { ENDINGS, type Tally, type WorkflowTally } from "../books/tally.ts";

type Status = Awaited<ReturnType<Daemon["status"]>>;

const metric =
  (type: Metric["type"]) =>
  (name: string, help: string, samples: Sample[] | number | boolean): Metric => ({
    name,
    type,
    help,
    samples: Array.isArray(samples) ? samples : [{ value: Number(samples) }],
  });
const counter = metric("counter");
const gauge = metric("gauge");
const histogram = metric("histogram");

const epochSeconds = (time: string | null) => (time === null ? null : Date.parse(time) / 1000);

export function metrics(tally: Tally, status: Status): Metric[] {
  // A counter that first appears at 1 would hide that first step from Prometheus's `increase`.
  for (const id of Object.keys(status.usage.byWorkflow)) tally.of(id);
  return [...totals(tally), ...levels(status)];
}

function totals(tally: Tally): Metric[] {
  const each = (samplesOf: (workflow: string, counted: WorkflowTally) => Sample | Sample[]) =>
    [...tally.workflows].flatMap(([workflow, counted]) => samplesOf(workflow, counted));
  return [
    counter(
      "runs_total",
      "Ended runs.",
      each((workflow, { endings }) =>
        ENDINGS.map((ending) => ({ labels: { workflow, ending }, value: endings.get(ending) ?? 0 })),
      ),
    ),
    histogram(
      "run_duration_seconds",
      "From a worker's start to its end.",
      each((workflow, { durations }) => durations.samples({ workflow })),
    ),
    histogram("start_delay_seconds", "From a run's admission to its worker's start.", tally.startDelays.samples()),
    histogram("cron_lateness_seconds", "From a cron slot to its worker's start.", tally.cronLateness.samples()),
    counter(
      "cron_slots_total",
      "Cron slots, by what was decided.",
      each((workflow, { slots }) => [...slots].map(([decision, value]) => ({ labels: { workflow, decision }, value }))),
    ),
    counter(
      "spend_dollars_total",
      "The cost that workers have reported.",
      each((workflow, { usage }) => ({ labels: { workflow }, value: usage.costUsd })),
    ),
    counter(
      "tokens_total",
      "The model tokens that workers have reported.",
      each((workflow, { usage }) => [
        { labels: { workflow, kind: "input" }, value: usage.inputTokens },
        { labels: { workflow, kind: "output" }, value: usage.outputTokens },
      ]),
    ),
  ];
}

function levels({ usage, limits, counts, scheduler, readiness, sources, quotas, startedAt }: Status): Metric[] {
  const slots = (figure: "active" | "max") =>
    Object.entries(usage.byWorkflow).map(([workflow, its]) => ({ labels: { workflow }, value: its[figure] }));
  const quota = (valueOf: (quota: Status["quotas"][number]) => number | null) =>
    quotas.map((it) => ({ labels: { identity: it.identity, resource: it.resource }, value: valueOf(it) }));
  const sourcesUp = sources
    .filter(({ needed }) => needed)
    .map(({ id, error }) => ({ labels: { source: id }, value: Number(error === null) }));
  const remaining = quota((it) => it.remaining);
  const allowed = quota((it) => it.limit);
  const resets = quota((it) => epochSeconds(it.resetAt));
  return [
    gauge("ready", "1 while runs can start.", readiness.ready),
    gauge("paused", "1 while automatic starts are paused.", scheduler.paused),
    gauge("start_time_seconds", "When this process started.", epochSeconds(startedAt)!),
    gauge("active_runs", "Runs that have not ended.", usage.activeRuns),
    gauge("slots_limit", "How many runs may hold a slot at once.", limits.maxConcurrent),
    gauge("workflow_slots_used", "Slots that a workflow's runs hold.", slots("active")),
    gauge("workflow_slots_limit", "Slots that a workflow's runs may hold.", slots("max")),
    gauge("retry_blocks", "Retry blocks that wait to be cleared.", counts.activeBlocks),
    gauge("failed_actions", "Failed actions that hold up a hook.", counts.failedActions),
    gauge("unrecovered_runs", "Runs in recovery_pending.", usage.recoveryPending),
    gauge("failed_notifications", "Notifications that were given up on.", counts.notifications.failed),
    gauge("source_up", "0 if the source's last poll failed.", sourcesUp),
    gauge("quota_remaining", "What is left of GitHub's rate limit.", remaining),
    gauge("quota_limit", "GitHub's rate limit.", allowed),
    gauge("quota_reset_time_seconds", "When GitHub's rate limit is renewed.", resets),
  ];
}
