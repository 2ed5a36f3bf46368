import { type } from "arktype";
import { count, details, text } from "./shared-shapes.ts";

export const ErrorReply = type({ error: { code: "string", message: "string", "details?": details } });
export type ErrorReply = typeof ErrorReply.infer;

export const Health = type({ status: "'ok'", time: "string" });
export type Health = typeof Health.infer;

export const Readiness = type({
  ready: "boolean",
  checks: { database: "boolean", recovery: "boolean", scheduler: "boolean", shuttingDown: "boolean" },
});
export type Readiness = typeof Readiness.infer;

/** The checks are only for those who may read the status. */
export const Ready = type({ ready: "boolean", "checks?": Readiness.get("checks") });
export type Ready = typeof Ready.infer;

export const SourceStatus = type({
  id: "string",
  type: "string",
  /** The state of the source's machine. */
  state: "string",
  /** An enabled workflow takes items from it. Otherwise it is not polled. */
  needed: "boolean",
  lastPollAt: text,
  error: text,
  retryAt: text,
  warnings: "string[]",
});
export type SourceStatus = typeof SourceStatus.infer;

export const Quota = type({
  identity: "string",
  resource: "string",
  queued: "number",
  limit: count,
  remaining: count,
  resetAt: text,
  waitingUntil: text,
});
export type Quota = typeof Quota.infer;

/** What keeps a workflow from starting runs by itself now. */
export const Restraint = type({ decision: "'usage_limit' | 'budget' | 'outside_hours'", reason: "string" });
export type Restraint = typeof Restraint.infer;

/** `credentials` are places, such as `env:ANTHROPIC_API_KEY`. */
const Pause = type({ credentials: "string[]", kind: "'usage_limit' | 'login'", until: "string", reason: "string" });

const DeliveryCounts = type({ pending: "number", delivered: "number", failed: "number" });

export const Status = type({
  version: "string",
  startedAt: "string",
  time: "string",
  readiness: Readiness,
  scheduler: {
    state: "'recovering' | 'stopping' | 'draining' | 'paused' | 'running'",
    ready: "boolean",
    paused: "boolean",
    draining: "boolean",
    stopping: "boolean",
    pollingIntervalMs: "number",
    lastPlanningStep: type({
      startedAt: "string",
      /** `null` while a workflow's slow checks go on. */
      finishedAt: text,
      skipped: "'not_ready' | 'paused' | 'draining' | null",
      startedRunIds: "string[]",
    }).or("null"),
  },
  limits: { maxConcurrent: "number", configuredMaxConcurrent: "number", override: count },
  usage: {
    activeRuns: "number",
    /** Leaves out the runs that hold no slot, such as those that wait out a usage limit. */
    slotsUsed: "number",
    supervisedRuns: "number",
    recoveryPending: "number",
    byWorkflow: { "[string]": { active: "number", max: "number" } },
  },
  counts: { activeBlocks: "number", failedActions: "number", notifications: DeliveryCounts },
  config: { version: "number", hash: "string", loadedAt: "string", configDir: "string" },
  server: { host: "string", port: "number", loopback: "boolean" },
  sse: { clients: "number" },
  retention: {
    lastRunAt: text,
    deletedRuns: { successful: "number", failed: "number", blocked: "number" },
    errors: "string[]",
  },
  storage: { writable: "boolean", error: text },
  sources: SourceStatus.array(),
  quotas: Quota.array(),
  restraints: Restraint.merge({ workflowId: "string" }).array(),
  pausedCredentials: Pause.array(),
});
export type Status = typeof Status.infer;

export const ShuttingDown = type({ accepted: "true", mode: "'drain' | 'cancel'", activeRuns: "string[]" });
export type ShuttingDown = typeof ShuttingDown.infer;

export const WorkflowOverrides = type({ "enabled?": "boolean", "priority?": "number", "maxConcurrent?": "number" });
export type WorkflowOverrides = typeof WorkflowOverrides.infer;

/** Only what is overridden is present. */
export const Overrides = type({
  global: { "maxConcurrent?": "number", "paused?": "boolean" },
  workflows: { "[string]": WorkflowOverrides },
});
export type Overrides = typeof Overrides.infer;

const Problem = type({ file: "string", line: count, path: "string", message: "string" });

export const CurrentConfig = type({ config: "object", overrides: Overrides, externalLinks: "object[]" });
export type CurrentConfig = typeof CurrentConfig.infer;

export const ConfigFileList = type({ files: type({ file: "string", content: text, "error?": "string" }).array() });
export type ConfigFileList = typeof ConfigFileList.infer;

export const Validation = type({
  ok: "boolean",
  errors: Problem.array(),
  warnings: Problem.array(),
  "hash?": "string",
});
export type Validation = typeof Validation.infer;

export const Changes = type({ added: "string[]", removed: "string[]", changed: "string[]" });
export type Changes = typeof Changes.infer;

export const Reloaded = type({
  ok: "true",
  version: "number",
  hash: "string",
  changed: "boolean",
  /** By kind, such as `workflows` or `sources`. */
  diff: { "[string]": Changes },
  /** Such as `workflows.coder.priority`. */
  resetOverrides: "string[]",
  warnings: Problem.array(),
});
export type Reloaded = typeof Reloaded.infer;

const deliveryState = type("'pending' | 'delivered' | 'failed'");
const DeliveryProgress = type({ attempts: "number", lastError: text, nextAttemptAt: text, deliveredAt: text });

export const Notification = DeliveryProgress.merge({
  id: "number",
  eventType: "string",
  text: "string",
  payload: details,
  deliveryState,
  createdAt: "string",
  deliveries: DeliveryProgress.merge({ channelId: "string", state: deliveryState }).array(),
});
export type Notification = typeof Notification.infer;

export const NotificationList = type({
  notifications: Notification.array(),
  counts: DeliveryCounts,
  channels: type({ id: "string", type: "string", on: "string[]" }).array(),
});
export type NotificationList = typeof NotificationList.infer;

export const NotificationRequeued = type({ notification: Notification, requeued: "boolean" });
export type NotificationRequeued = typeof NotificationRequeued.infer;
