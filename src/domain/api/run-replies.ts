import { type } from "arktype";
import { count, details, scalar, text } from "./shared-shapes.ts";
import { FINAL_STATUSES, RUN_STATUSES, TRIGGER_TYPES } from "./vocabulary.ts";

export const Run = type({
  id: "string",
  workflowId: "string",
  workflowName: "string",
  triggerType: type.enumerated(...TRIGGER_TYPES),
  sourceId: text,
  sourceItemKey: text,
  sourceUrl: text,
  itemTitle: text,
  scheduledFor: text,
  identity: text,
  status: type.enumerated(...RUN_STATUSES),
  active: "boolean",
  outcome: "'active' | 'success' | 'failure' | 'technical_error' | 'cancelled'",
  finalStatus: type.enumerated(...FINAL_STATUSES, null),
  businessResult: "'success' | 'failure' | null",
  finalReason: text,
  resultMessage: text,
  resultOutcome: text,
  statusMessage: text,
  progress: count,
  question: text,
  step: type({ kind: "'setup' | 'work' | 'verify'", round: "number" }).or("null"),
  /** `null` is unknown, not 0. */
  costUsd: count,
  inputTokens: count,
  outputTokens: count,
  pullRequest: type({ number: "number", url: "string", status: "'opened' | 'updated' | 'unchanged'" }).or("null"),
  /** The run that this follow-up continues. */
  continues: text,
  completionHook: text,
  retryBlockHook: text,
  exitCode: count,
  lifecycleStatus: "'pending' | 'running' | 'succeeded' | 'failed' | null",
  lifecycleFailed: "boolean",
  createdAt: "string",
  startedAt: text,
  finishedAt: text,
  durationMs: count,
});
export type Run = typeof Run.infer;

const ActionError = type({
  code: "string",
  message: "string",
  retryable: "boolean",
  "kind?": "string",
  "status?": "number",
  "outcomeUnknown?": "boolean",
  "retryAfterMs?": "number",
}).or("null");

export const Action = type({
  id: "number",
  runId: "string",
  hook: "string",
  ordinal: "number",
  type: "string",
  name: "string",
  config: "object",
  status: "'pending' | 'running' | 'succeeded' | 'failed' | 'skipped'",
  halted: "boolean",
  externalKey: text,
  attempts: "number",
  lastError: ActionError,
  effect: "object | null",
  createdAt: "string",
  updatedAt: "string",
  attemptsDetail: type({
    id: "number",
    actionId: "number",
    attempt: "number",
    startedAt: "string",
    finishedAt: text,
    outcome: "'succeeded' | 'failed' | null",
    error: ActionError,
    externalKey: text,
  }).array(),
});
export type Action = typeof Action.infer;

export const FailedAction = Action.merge({
  workflowId: "string",
  sourceItemKey: text,
  sourceUrl: text,
  run: Run,
  busy: "boolean",
});
export type FailedAction = typeof FailedAction.infer;

export const Event = type({
  id: "number",
  runId: "string",
  sequence: "number",
  timestamp: "string",
  origin: "'worker' | 'orchestrator'",
  type: "string",
  payload: details,
});
export type Event = typeof Event.infer;

export const Block = type({
  id: "number",
  workflowId: "string",
  workflowName: "string",
  itemKey: text,
  sourceUrl: text,
  reason: "string",
  runId: "string",
  failureCount: "number",
  generation: "number",
  lastStatus: type.enumerated(...FINAL_STATUSES),
  affectedRunIds: "string[]",
  active: "boolean",
  createdAt: "string",
  clearedAt: text,
  clearedBy: text,
  clearedRunId: text,
});
export type Block = typeof Block.infer;

const LogSize = type({ size: "number", truncated: "boolean" });

const KeptReport = type({
  files: "number",
  totalBytes: "number",
  truncated: "boolean",
  skipped: type({ path: "string", reason: "string" }).array(),
}).or("null");

export const RunDetail = Run.merge({
  lockKey: "string",
  parameters: { "[string]": scalar },
  command: type({ command: "string", args: "string[]" }).or("null"),
  workingDirectory: text,
  workspacePath: text,
  pid: count,
  result: "object | null",
  error: text,
  input: "unknown",
  inputError: text,
  resultFile: "unknown",
  resultFileError: text,
  actions: Action.array(),
  events: Event.array(),
  eventsTruncated: "boolean",
  logs: { stdout: LogSize, stderr: LogSize },
  block: Block.or("null"),
  retryBlock: Block.or("null"),
  kept: KeptReport,
  artifacts: "object[]",
  reply: "null",
  supervised: "boolean",
  blockGeneration: count,
  countedTechnicalFailure: "boolean",
  configVersion: "number",
  configHash: "string",
  finalizingAt: text,
  updatedAt: "string",
});
export type RunDetail = typeof RunDetail.infer;

export const RunList = type({ runs: Run.array(), total: "number", limit: "number", offset: "number" });
export type RunList = typeof RunList.infer;

export const EventList = type({ events: Event.array(), hasMore: "boolean", nextAfter: "number" });
export type EventList = typeof EventList.infer;

export const Log = type({
  runId: "string",
  active: "boolean",
  stream: "'stdout' | 'stderr'",
  offset: "number",
  length: "number",
  nextOffset: "number",
  size: "number",
  eof: "boolean",
  exists: "boolean",
  data: "string",
});
export type Log = typeof Log.infer;

export const KeptFiles = type({
  runId: "string",
  files: type({ path: "string", size: "number" }).array(),
  totalBytes: "number",
  truncated: "boolean",
  report: KeptReport,
});
export type KeptFiles = typeof KeptFiles.infer;

/** `runs` has more than `run` for a workflow that starts one for each of its sources. */
export const Started = type({ run: Run, runs: Run.array() });
export type Started = typeof Started.infer;

export const Cancelling = type({ runId: "string", status: "'cancelling'", run: Run });
export type Cancelling = typeof Cancelling.infer;

export const RecoveryAccepted = type({ accepted: "true", run: Run });
export type RecoveryAccepted = typeof RecoveryAccepted.infer;

export const BlockList = type({ blocks: Block.array() });
export type BlockList = typeof BlockList.infer;

export const BlockCleared = type({ block: Block, runId: text });
export type BlockCleared = typeof BlockCleared.infer;

export const FailedActionList = type({ actions: FailedAction.array() });
export type FailedActionList = typeof FailedActionList.infer;

export const ActionAccepted = type({ accepted: "true", action: Action });
export type ActionAccepted = typeof ActionAccepted.infer;
