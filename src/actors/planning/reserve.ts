import { createHash } from "node:crypto";
import type { Config, Workflow } from "../../domain/config/types.ts";
import type { Item, Scalar } from "../../domain/item.ts";
import { resolveParameters } from "../../domain/parameters.ts";
import { iso, type RunDefinition, type RunRecord, type TriggerType } from "../../domain/records.ts";
import { UNKNOWN_USAGE } from "../../domain/usage.ts";
import { chartFactsOf } from "../../machines/run-context.ts";
import { runAt, workflowAt } from "../addresses.ts";
import { type Core, sourceIdsOf } from "../core.ts";

export interface Reservation {
  workflow: Workflow;
  trigger: TriggerType;
  item?: Item | undefined;
  /** For a run on a source without an item. */
  sourceId?: string | undefined;
  /** The run that a follow-up continues. */
  continues?: RunRecord | undefined;
  slot?: number;
  /** Default: the workflow's defaults. */
  parameters?: Record<string, Scalar>;
  blockId?: number;
  approvedAt?: string | null | undefined;
}

const definitions = new WeakMap<Workflow, { hash: string; definition: RunDefinition }>();

/** Creates the run, which takes its slot and lock at once. The caller has checked, in this same turn, that it may. */
export function reserve(core: Core, reservation: Reservation): RunRecord {
  const { workflow, trigger, item, slot, parameters, blockId, approvedAt, continues } = reservation;
  const sourceId = item?.sourceId ?? reservation.sourceId ?? null;
  const now = iso(core.clock.now());
  const id = `run-${now.replace(/[-:.]/g, "")}-${core.randomSuffix()}`;
  const { hash, definition } = definitions.getOrInsertComputed(workflow, () => definitionOf(core.config, workflow));
  const scheduledFor = slot === undefined ? null : iso(slot);
  const source = sourceId === null ? undefined : definition.sources[sourceId];
  const slotKey = `cron:${scheduledFor}${sourceId === null ? "" : `:${sourceId}`}`;
  const record: RunRecord = {
    ...NOTHING_YET,
    id,
    workflowId: workflow.id,
    workflowName: workflow.name,
    triggerType: trigger,
    sourceId,
    sourceItemKey: item?.key ?? null,
    sourceUrl: item?.url ?? null,
    itemTitle: item?.title ?? null,
    scheduledFor,
    identity: workflow.identity ?? (source?.type === "github" ? source.identity : null),
    lockKey: item ? `item:${item.key}` : scheduledFor ? slotKey : `manual:${id}`,
    parameters: parameters ?? resolveParameters(workflow.parameters, {}),
    blockId: blockId ?? null,
    approvedAt: approvedAt ?? null,
    continues: continues?.id ?? null,
    pullRequest: continues?.pullRequest ? { ...continues.pullRequest, status: "unchanged" } : null,
    definitionHash: hash,
    configVersion: core.system.configVersion,
    configHash: core.config.hash,
    createdAt: now,
    updatedAt: now,
  };

  const run = core.runs.open(record, definition);
  if (item) run.attach("item", item);
  run.note("run.status", { from: null, to: "reserved" });
  core.ledger.enter(record);
  // An unblock run is part of clearing its block, which a failed commit does not take back.
  if (trigger !== "unblock") core.unconfirmedRuns.add(id);
  core.host.spawn(runAt(id, workflow.id), { runId: id, trigger, hasItem: !!item, ...chartFactsOf(workflow) });
  return record;
}

/** Takes back an admission whose commit failed, so that no run follows a request that got an error. */
export function dropReservation(core: Core, runId: string, problem: string): void {
  const { record } = core.runs.get(runId);
  core.unconfirmedRuns.delete(runId);
  core.host.forgetRun(runId);
  core.journal.discard((owner) => owner.runId === runId);
  core.ledger.setHookAtWork(record, "on_start", false);
  core.ledger.leave(record);
  core.runs.forget(runId);
  core.logger.error(`Run ${runId} was not started, because it could not be stored: ${problem}`, { runId });
  if (record.scheduledFor === null) return;
  core.host.send(workflowAt(record.workflowId), {
    type: "run.dropped",
    slot: Date.parse(record.scheduledFor),
    problem,
  });
}

function definitionOf(config: Config, workflow: Workflow): { hash: string; definition: RunDefinition } {
  const definition: RunDefinition = {
    workflow,
    sources: Object.fromEntries(Object.entries(config.sources).filter(([id]) => sourceIdsOf(workflow).includes(id))),
    identities: config.identities,
    workspace: config.workspace,
    pollingIntervalMs: config.scheduler.pollingIntervalMs,
    maxLogBytes: config.retention.maxLogBytes,
  };
  return { hash: createHash("sha256").update(JSON.stringify(definition)).digest("hex").slice(0, 24), definition };
}

const NOTHING_YET = {
  status: "reserved",
  active: true,
  finalStatus: null,
  finalReason: null,
  businessResult: null,
  resultMessage: null,
  resultOutcome: null,
  statusMessage: null,
  progress: null,
  question: null,
  completionHook: null,
  retryBlockHook: null,
  exitCode: null,
  lifecycleStatus: null,
  command: null,
  workspacePath: null,
  pid: null,
  step: null,
  workedMs: 0,
  usage: UNKNOWN_USAGE,
  error: null,
  countedTechnicalFailure: false,
  blockGeneration: null,
  startedAt: null,
  finalizingAt: null,
  finishedAt: null,
} satisfies Partial<RunRecord>;
