import { type } from "arktype";
import { Run } from "./run-replies.ts";
import { count } from "./shared-shapes.ts";

/** The figures are `null` if nothing was reported. `unknownRuns` ended without reporting a cost, and are in no figure. */
export const Spent = type({ costUsd: count, inputTokens: count, outputTokens: count, unknownRuns: "number" });
export type Spent = typeof Spent.infer;

export const WorkflowSpent = Spent.merge({ workflowId: "string" });
export type WorkflowSpent = typeof WorkflowSpent.infer;

/** The dearest workflow comes first. */
export const SpentInAll = Spent.merge({ workflows: WorkflowSpent.array() });
export type SpentInAll = typeof SpentInAll.infer;

export const Spend = type({
  /** The zone whose midnight begins a budget's day. */
  timezone: "string",
  /** The daily cap on what was asked for. */
  perDayUsd: count,
  total: SpentInAll,
  /** Today comes first. */
  days: SpentInAll.merge({ day: "string", start: "string" }).array(),
});
export type Spend = typeof Spend.infer;

export const Summary = type({
  since: "string",
  until: "string",
  pullRequests: { total: "number", runs: Run.array() },
  /** All that still wait, however old. */
  questions: { total: "number", runs: Run.array() },
  failures: { total: "number", runs: Run.merge({ reason: "string" }).array() },
  spend: SpentInAll,
});
export type Summary = typeof Summary.infer;

export const Activity = type({
  from: "string",
  to: "string",
  periodMs: "number",
  /** The ended runs, counted by the period in which they were created. */
  periods: type({
    workflowId: "string",
    start: "string",
    succeeded: "number",
    failed: "number",
    broken: "number",
    cancelled: "number",
  }).array(),
});
export type Activity = typeof Activity.infer;
