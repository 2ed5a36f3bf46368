import { type } from "arktype";
import { count, filter, scalar, text } from "./shared-shapes.ts";
import { Overrides, Restraint, WorkflowOverrides } from "./system-replies.ts";

export const Decision = type.enumerated(
  "started",
  "filtered",
  "filter_unknown",
  "shell_filter_rejected",
  "shell_filter_unknown",
  "condition_failed",
  "condition_unknown",
  "locked",
  "blocked",
  "already_handled",
  "backoff",
  "untrusted",
  "budget",
  "usage_limit",
  "outside_hours",
  "follow_up_limit",
  "workflow_limit",
  "source_limit",
  "global_limit",
  "workflow_unavailable",
  "gate_closed",
  "start_failed",
  "would_start",
  "pending_checks",
);
export type Decision = typeof Decision.infer;

export const Check = type({
  /** `workflow`, `item` or `shell_filter`. */
  kind: "string",
  index: "number",
  command: "string",
  "name?": text,
  value: "boolean | 'unknown' | 'not_evaluated'",
  cached: "boolean",
  exitCode: count,
  error: text,
  durationMs: count,
});
export type Check = typeof Check.infer;

export const Candidate = type({
  workflowId: "string",
  sourceId: "string",
  itemId: "string",
  itemKey: "string",
  url: "string",
  title: "string",
  createdAt: text,
  workflowPriority: "number",
  itemPriority: "number",
  /** The rule's position, from 0. */
  matchedPriorityRule: count,
  decision: Decision,
  reason: text,
  filter,
  shellFilter: Check.or("null"),
  itemConditions: Check.array(),
  runId: text,
  blockId: count,
  "projectFields?": "object",
  "linkedFields?": "object",
});
export type Candidate = typeof Candidate.infer;

export const SourcePoll = type({
  sourceId: "string",
  status: "'ok' | 'source_error'",
  error: text,
  polled: "number",
  pushdown: filter,
});
export type SourcePoll = typeof SourcePoll.infer;

const planningStatus = type("'ok' | 'disabled' | 'source_error'");

export const Diagnosis = type({
  workflowId: "string",
  at: "string",
  status: planningStatus,
  error: text,
  sourceId: text,
  polled: "number",
  pushdown: filter,
  sources: SourcePoll.array(),
  conditions: Check.array(),
  candidates: Candidate.array(),
  omittedCandidates: "number",
  startedRunIds: "string[]",
});
export type Diagnosis = typeof Diagnosis.infer;

export const Firing = type({
  workflowId: "string",
  scheduledFor: "string",
  runId: text,
  decision: "string",
  reason: text,
  recordedAt: "string",
});
export type Firing = typeof Firing.infer;

export const FiringList = type({ firings: Firing.array() });
export type FiringList = typeof FiringList.infer;

export const Trigger = type({ type: "'source'", sources: "string[]" })
  .or({ type: "'schedule'", cron: "string", timezone: "string", catchUp: "'none' | 'latest'" })
  .or({ type: "'manual'" });
export type Trigger = typeof Trigger.infer;

const CheckScript = type({ name: text, command: "string", args: "string[]", timeoutMs: "number", cacheMs: "number" });

export const Workflow = type({
  id: "string",
  name: "string",
  file: "string",
  enabled: "boolean",
  priority: "number",
  maxConcurrent: "number",
  configured: { enabled: "boolean", priority: "number", maxConcurrent: "number" },
  maxConcurrentPerSource: count,
  overrides: WorkflowOverrides,
  trigger: Trigger,
  identity: text,
  activeRuns: "number",
  activeBlocks: "number",
  restraint: Restraint.or("null"),
  budget: { perRunUsd: count, perDayUsd: count },
  parameters: {
    "[string]": {
      type: "string",
      required: "boolean",
      default: scalar.or("null"),
      description: text,
      "values?": "string[] | null",
      "allowCustom?": "boolean",
      /** Its choices come from the parameter's `options` route. */
      "hasOptions?": "boolean",
    },
  },
  execute: {
    type: "string",
    command: "string",
    args: "string[]",
    workingDirectory: "string",
    timeout: { maxDurationMs: count, idleTimeoutMs: count },
    secrets: "string[]",
  },
  secrets: "string[]",
  hasFilter: "boolean",
  hasShellFilter: "boolean",
  conditions: { workflow: CheckScript.array(), item: CheckScript.array(), shellFilter: CheckScript.or("null") },
  maxTechnicalFailures: "number",
  cron: type({
    workflowId: "string",
    cron: "string",
    timezone: "string",
    enabled: "boolean",
    nextSlot: text,
    lastFiring: Firing.or("null"),
    lastConditions: Check.array(),
  }).or("null"),
  lastPlanning: type({
    at: "string",
    status: planningStatus,
    error: text,
    polled: "number",
    candidates: "number",
    started: "number",
    sources: SourcePoll.array(),
  }).or("null"),
});
export type Workflow = typeof Workflow.infer;

export const WorkflowList = type({ workflows: Workflow.array(), overrides: Overrides });
export type WorkflowList = typeof WorkflowList.infer;

export const WorkflowDetail = Workflow.merge({
  diagnosis: Diagnosis.or("null"),
  filter,
  /** The actions, by hook name. */
  hooks: { "[string]": "object[]" },
});
export type WorkflowDetail = typeof WorkflowDetail.infer;

const Capacity = type({ active: "number", max: "number" });

export const DryRun = type({
  workflowId: "string",
  name: "string",
  trigger: Trigger,
  generatedAt: "string",
  enabled: "boolean",
  workflowPriority: "number",
  capacity: { global: Capacity, workflow: Capacity },
  gate: { canStartAutomatically: "boolean", reason: text },
  conditions: Check.array(),
  source: type({
    sourceId: text,
    polled: "number",
    filter,
    pushdown: filter,
    error: text,
    sources: SourcePoll.array(),
  }).or("null"),
  candidates: Candidate.array(),
  cron: type({
    cron: "string",
    timezone: "string",
    nextSlots: "string[]",
    /** The firing decision that the next slot would get now. */
    nextSlotForecast: text,
    forecastReason: text,
    recentFirings: Firing.array(),
    blockId: count,
  }).or("null"),
  notes: "string[]",
  summary: { candidates: "number", wouldStart: "number", pendingChecks: "number", notStartable: "number" },
  /** The outcomes that have an `on_result` hook, and for each technical ending the hook that it would run. */
  hooks: { onResult: "string[]", technical: { "[string]": text } },
  secrets: "string[]",
  /** Only for `type: container`. */
  "container?": {
    engine: "string",
    image: "string",
    pull: "string",
    mounts: type({ source: "string", target: "string", mode: "'ro' | 'rw'" }).array(),
    workdir: "string",
    resources: { memoryBytes: count, cpus: count, pids: "number" },
    user: text,
    network: "string",
  },
});
export type DryRun = typeof DryRun.infer;

export const ParameterOptions = type({
  options: type({ value: "string", label: "string" }).array(),
  fetchedAt: text,
  cached: "boolean",
  allowCustom: "boolean",
  "error?": "string",
});
export type ParameterOptions = typeof ParameterOptions.infer;
