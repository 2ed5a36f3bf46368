import { type } from "arktype";
import { text } from "./shared-shapes.ts";
import { Candidate } from "./workflow-replies.ts";

export const PastDecision = type({
  workflowId: "string",
  itemKey: "string",
  decision: "string",
  reason: text,
  at: "string",
});
export type PastDecision = typeof PastDecision.infer;

export const Why = type({
  itemKey: "string",
  /** `null` if it is gone or cannot be read; `error` then says which. */
  item: type({ title: "string", url: "string", state: text, labels: "string[]" }).or("null"),
  error: text,
  /** One for each workflow on the item's source, as things stand now. */
  workflows: Candidate.array(),
  /** The stored changes of decision, newest first. */
  history: PastDecision.array(),
});
export type Why = typeof Why.infer;
