// What the daemon stores beside the snapshots. Times are ISO strings.
import type { Action, Identity, NotificationEvent, SourceConfig, Workflow, WorkspaceSettings } from "./config/types.ts";
import type { ActivityCursor, Listening } from "./follow-ups.ts";
import type { Item, Scalar } from "./item.ts";
import type { Checkout } from "./ports/checkouts.ts";
import type { Activity, PullRequestRef } from "./ports/forge.ts";
import type { Step } from "./steps.ts";
import type { Usage } from "./usage.ts";
import type { WorkLog } from "./work-log.ts";

export type FinalStatus = "completed" | "crashed" | "start_error" | "timed_out" | "cancelled";
export type ActiveStatus =
  | "reserved"
  | "starting"
  | "running"
  | "waiting"
  | "cancelling"
  | "finalizing"
  | "recovery_pending";
export type RunStatus = ActiveStatus | FinalStatus;
export type TriggerType = "source" | "schedule" | "manual" | "unblock" | "follow_up";
export type BusinessResult = "success" | "failure";

export interface RunRecord {
  id: string;
  workflowId: string;
  workflowName: string;
  triggerType: TriggerType;
  sourceId: string | null;
  sourceItemKey: string | null;
  sourceUrl: string | null;
  itemTitle: string | null;
  scheduledFor: string | null;
  identity: string | null;
  lockKey: string;
  parameters: Record<string, Scalar>;
  status: RunStatus;
  active: boolean;
  /** Known from `finalizing` on. */
  finalStatus: FinalStatus | null;
  finalReason: string | null;
  businessResult: BusinessResult | null;
  resultMessage: string | null;
  resultOutcome: string | null;
  statusMessage: string | null;
  progress: number | null;
  /** What the worker last asked. */
  question: string | null;
  completionHook: string | null;
  retryBlockHook: string | null;
  exitCode: number | null;
  lifecycleStatus: "pending" | "running" | "succeeded" | "failed" | null;
  command: { command: string; args: string[] } | null;
  workspacePath: string | null;
  pid: number | null;
  /** The job that it is at, or was at last. */
  step: Step | null;
  /** The time that its earlier jobs took, which counts against `max_duration`. */
  workedMs: number;
  usage: Usage;
  /** The one that it opened or updated, or else the one of the run that it continues. */
  pullRequest: (PullRequestRef & { status: "opened" | "updated" | "unchanged" }) | null;
  /** The run that this follow-up continues. */
  continues: string | null;
  /** When it read an item whose text was trusted or approved. Labels that its hooks add pass the approval on. */
  approvedAt: string | null;
  error: string | null;
  countedTechnicalFailure: boolean;
  /** The block that this run raised or lifted. */
  blockId: number | null;
  blockGeneration: number | null;
  definitionHash: string;
  configVersion: number;
  configHash: string;
  createdAt: string;
  /** When the worker started; `null` if none did. */
  startedAt: string | null;
  finalizingAt: string | null;
  finishedAt: string | null;
  updatedAt: string;
}

/** The settings that a run was reserved with. It keeps them across reloads, for its hooks too. */
export interface RunDefinition {
  workflow: Workflow;
  /** All of the workflow's sources. */
  sources: Record<string, SourceConfig>;
  identities: Record<string, Identity>;
  workspace: WorkspaceSettings;
  pollingIntervalMs: number;
  maxLogBytes: number;
}

/** A valid result file, redacted. */
export interface WorkerResult {
  result: BusinessResult;
  message: string | null;
  outcome: string | null;
  details: Record<string, unknown> | null;
  /** Epoch ms: the worker met a usage limit, and is to go on then. */
  retryAt?: number;
  artifacts: { type: string; name?: string; url?: string }[];
}

export interface KeptReport {
  files: number;
  totalBytes: number;
  truncated: boolean;
  skipped: { path: string; reason: string }[];
}

/** The larger parts of a run, stored apart so that a status change does not rewrite them. */
export interface RunDocuments {
  item: Item;
  result: WorkerResult;
  kept: KeptReport;
  checkout: Checkout;
  work: WorkLog;
  /** The end of the last failed verify step's output. */
  failedCheck: string;
  /** What was said on the item when the run read it: its trusted comments, and what called for this follow-up. */
  activity: { comments: string; followUp: Activity[]; cursor: ActivityCursor };
  /** Snapshots that could not be restored, by actor id, kept for a person to look at. */
  unreadable: Record<string, string>;
}

export interface ActionError {
  code: string;
  message: string;
  retryable: boolean;
  kind?: string;
  status?: number;
  outcomeUnknown?: boolean;
  retryAfterMs?: number;
}

export interface ActionEffect {
  labelsAdded?: string[];
  labelsRemoved?: string[];
  projectFields?: Record<string, string | number | null>;
  fields?: Record<string, unknown>;
  unchanged?: boolean;
  pullRequest?: PullRequestRef & { created: boolean; headSha: string };
  comment?: { id: string; url: string; reconciled?: boolean };
  exitCode?: number | null;
  signal?: string | null;
}

export interface ActionAttempt {
  id: number;
  actionId: number;
  attempt: number;
  startedAt: string;
  finishedAt: string | null;
  outcome: "succeeded" | "failed" | null;
  error: ActionError | null;
  externalKey: string | null;
}

export interface ActionRecord {
  id: number;
  runId: string;
  hook: string;
  ordinal: number;
  type: Action["type"];
  name: string;
  config: Action;
  status: "pending" | "running" | "succeeded" | "failed" | "skipped";
  /** True while its chain is halted on it, until it is retried or skipped. */
  halted: boolean;
  externalKey: string | null;
  attempts: number;
  lastError: ActionError | null;
  effect: ActionEffect | null;
  createdAt: string;
  updatedAt: string;
  attemptsDetail: ActionAttempt[];
}

export interface EventRecord {
  /** Global and increasing; the store gives it out at commit, like `sequence`. */
  id: number;
  runId: string;
  /** From 1 within the run. */
  sequence: number;
  timestamp: string;
  origin: "worker" | "orchestrator";
  type: string;
  payload: Record<string, unknown>;
}

export interface TransitionRecord {
  /** Global and increasing; the store gives it out at commit. */
  id: number;
  actorId: string;
  machine: string;
  runId: string | null;
  event: string;
  /** The active leaf states, as dotted paths. `from` is empty for an actor's first state. */
  from: string[];
  to: string[];
  at: string;
}

export type FiringDecision =
  | "started"
  | "start_failed"
  | `skipped_${"missed" | "limit" | "condition" | "condition_unknown" | "blocked" | "lock"}`
  | `skipped_${"disabled" | "paused" | "not_ready" | "draining"}`
  | `skipped_${"budget" | "usage_limit" | "outside_hours"}`;

export interface FiringRecord {
  workflowId: string;
  scheduledFor: string;
  runId: string | null;
  decision: FiringDecision;
  reason: string | null;
  recordedAt: string;
}

export interface BlockRecord {
  id: number;
  workflowId: string;
  workflowName: string;
  itemKey: string | null;
  sourceUrl: string | null;
  reason: string;
  runId: string;
  failureCount: number;
  generation: number;
  lastStatus: FinalStatus;
  affectedRunIds: string[];
  active: boolean;
  createdAt: string;
  clearedAt: string | null;
  clearedBy: string | null;
  clearedRunId: string | null;
}

/** What planning must know of a retry-block actor without loading it. */
export interface Standing {
  workflowId: string;
  itemKey: string;
  /** Epoch ms. */
  backoffUntil: number | null;
  /** The run after which the item must stop matching before it starts again, and the item as that run read it. */
  handled: { runId: string; updatedAt: string | null; headSha: string | null } | null;
  listening: Listening | null;
}

/** What one report added to a run's usage. It outlives the run, so that retention does not change a day's total. */
export interface SpendRecord extends Usage {
  at: string;
  runId: string;
  workflowId: string;
  itemKey: string | null;
}

/** A change of the planner's decision on an item. */
export interface DecisionRecord {
  workflowId: string;
  itemKey: string;
  decision: string;
  reason: string | null;
  at: string;
}

export type DeliveryState = "pending" | "delivered" | "failed";

export interface Delivery {
  channelId: string;
  state: DeliveryState;
  attempts: number;
  lastError: string | null;
  nextAttemptAt: string | null;
  deliveredAt: string | null;
}

export interface NotificationRecord {
  id: number;
  eventType: NotificationEvent;
  text: string;
  payload: Record<string, unknown>;
  deliveryState: DeliveryState;
  attempts: number;
  lastError: string | null;
  nextAttemptAt: string | null;
  createdAt: string;
  deliveredAt: string | null;
  deliveries: Delivery[];
}

/** The rows of one step nearly all carry the same instant, and formatting it is slow. */
let lastFormatted = { epochMs: NaN, text: "" };

export function iso(epochMs: number): string {
  if (epochMs !== lastFormatted.epochMs) lastFormatted = { epochMs, text: new Date(epochMs).toISOString() };
  return lastFormatted.text;
}
