import type { AgentLine, AgentTrouble } from "../../domain/ports/agent.ts";
import { addUsage, figureOf, UNKNOWN_USAGE, type Usage } from "../../domain/usage.ts";
import { contentOf, type Fields, fieldsOf, listOf, textOf } from "./fields.ts";
import * as transcript from "./transcript.ts";

const { NOTHING, note, reported, together, troubled } = transcript;
const ANSWER_TOOL = "StructuredOutput";
const ANSWER_RECEIPT = "Structured output provided successfully";

export function readClaudeLine(text: string): AgentLine {
  return transcript.readJsonLine(text, (line) => {
    switch (line.type) {
      case "system":
        return readSystem(line);
      case "stream_event":
        return readTokens(line);
      case "assistant":
        return line.error ? readApiError(line) : together(...blocksOf(line).map(readReply));
      case "user":
        return together(...blocksOf(line).map(readToolResult));
      case "result":
        return readResult(line);
      // A limit that ends the turn comes again as an error.
      case "rate_limit_event":
      case "tool_progress":
      case "tool_use_summary":
        return NOTHING;
      default:
        return null;
    }
  });
}

const blocksOf = (line: Fields) => listOf(fieldsOf(line.message).content).map(fieldsOf);

function readSystem(line: Fields): AgentLine {
  const sessionId = textOf(line.session_id);
  if (line.subtype === "init" && sessionId) {
    return together(note(`Conversation ${sessionId} with ${textOf(line.model)}`), reported({ sessionId }));
  }
  if (line.subtype === "api_retry") {
    const attempt = `${figureOf(line.attempt)} of ${figureOf(line.max_retries)}`;
    return transcript.delay(`The model call failed (${textOf(line.error)}); retry ${attempt}`);
  }
  if (line.subtype === "compact_boundary") return note("The conversation was compacted");
  return textOf(line.content) ? note(textOf(line.content)) : NOTHING;
}

function tokens(fresh: unknown, written: unknown, cached: unknown, output: unknown): Usage {
  const count = (value: unknown) => figureOf(value) ?? 0;
  const inputTokens = count(fresh) + count(written) + count(cached);
  return { costUsd: null, inputTokens, cachedInputTokens: count(cached), outputTokens: count(output) };
}

/** A call's input is known when it starts and its output when it ends, so each counts under an id of its own. */
function readTokens(line: Fields): AgentLine {
  const event = fieldsOf(line.event);
  if (event.type === "message_start") {
    const { id, usage } = fieldsOf(event.message);
    const {
      input_tokens: fresh,
      cache_creation_input_tokens: written,
      cache_read_input_tokens: cached,
    } = fieldsOf(usage);
    return reported({ call: { id: `${textOf(id)}:in`, usage: tokens(fresh, written, cached, 0) } });
  }
  if (event.type !== "message_delta") return NOTHING;
  const usage = tokens(0, 0, 0, fieldsOf(event.usage).output_tokens);
  return reported({ call: { id: `${textOf(line.api_message_id) || textOf(line.uuid)}:out`, usage } });
}

function readReply(block: Fields): AgentLine {
  if (block.type === "text") return transcript.said(textOf(block.text));
  if (block.type !== "tool_use" || block.name === ANSWER_TOOL) return NOTHING;
  return transcript.toolCalled(textOf(block.name), transcript.summaryOf(block.input));
}

function readToolResult(block: Fields): AgentLine {
  if (block.type !== "tool_result" || block.content === ANSWER_RECEIPT) return NOTHING;
  return transcript.toolAnswered(contentOf(block.content), block.is_error ? "failed" : null);
}

function readApiError(line: Fields): AgentLine {
  const message = contentOf(fieldsOf(line.message).content);
  // The main agent may get on without a subagent, and meets the same trouble itself if not.
  if (line.parent_tool_use_id) return note(`Error in a subagent: ${message}`);
  return troubled({ message, ...classify(line, message) });
}

function classify(line: Fields, message: string): Omit<AgentTrouble, "message"> {
  if (line.error === "authentication_failed") return { kind: "login" };
  const resetsAt = figureOf(fieldsOf(fieldsOf(line.api_error_params).rate_limit_info).resetsAt);
  const [, day, time] = /regain access on (\d{4}-\d\d-\d\d) at (\d\d:\d\d) UTC/.exec(message) ?? [];
  const retryAt = resetsAt ? resetsAt * 1000 : Date.parse(`${day}T${time}Z`);
  if (retryAt) return { kind: "usage_limit", retryAt };
  return { kind: line.error === "rate_limit" || line.error === "billing_error" ? "usage_limit" : "failed" };
}

function readResult(line: Fields): AgentLine {
  const finished = reported({ finished: true });
  const message = listOf(line.errors).map(textOf).join(" ") || textOf(line.result) || textOf(line.subtype);
  if (line.startup_failure_reason === "resume_target_not_found") {
    // It says the same on stderr.
    return reported({ finished: true, trouble: { kind: "no_conversation", message } });
  }
  // `usage` leaves out subagents, and is all zeros at the cost cap.
  const usage = Object.values(fieldsOf(line.modelUsage))
    .map(fieldsOf)
    .map((of) => tokens(of.inputTokens, of.cacheCreationInputTokens, of.cacheReadInputTokens, of.outputTokens))
    .reduce(addUsage, { ...UNKNOWN_USAGE, costUsd: figureOf(line.total_cost_usd) });
  const spent = usage.inputTokens === null && !usage.costUsd ? reported({ usage }) : transcript.spent(usage);

  if (textOf(line.terminal_reason).startsWith("aborted_")) {
    return together(troubled({ kind: "failed", message: "It was interrupted" }), spent, finished);
  }
  // A failed model call ends with the subtype "success" all the same.
  if (line.is_error || line.subtype !== "success") {
    const trouble = troubled({ kind: line.subtype === "error_max_budget_usd" ? "budget" : "failed", message });
    return together(line.terminal_reason === "api_error" ? { ...trouble, text: "" } : trouble, spent, finished);
  }
  const answer = line.structured_output
    ? transcript.answered(line.structured_output)
    : reported({ finalMessage: textOf(line.result) });
  return together(answer, spent, finished, reported({ trouble: null }));
}
