import { MINUTE } from "../../domain/duration.ts";
import type { AgentLine, AgentTrouble } from "../../domain/ports/agent.ts";
import { figureOf } from "../../domain/usage.ts";
import { contentOf, type Fields, fieldsOf, listOf, parseFields, textOf } from "./fields.ts";
import * as transcript from "./transcript.ts";

const { NOTHING, note, reported, together, toolAnswered, toolCalled, troubled } = transcript;

export function readCodexLine(text: string, now: number): AgentLine {
  if (/^Error: thread\/resume.*no rollout found/.test(text)) {
    return troubled({ kind: "no_conversation", message: text.slice("Error: ".length) });
  }
  return transcript.readJsonLine(text, (line) => {
    switch (line.type) {
      case "thread.started": {
        const sessionId = textOf(line.thread_id);
        return sessionId ? together(note(`Conversation ${sessionId}`), reported({ sessionId })) : null;
      }
      case "turn.started":
      case "item.updated":
        return NOTHING;
      case "item.started":
        return readStart(fieldsOf(line.item));
      case "item.completed":
        return readEnd(fieldsOf(line.item));
      case "error":
        // Any other comes again as the turn's failure.
        return textOf(line.message).startsWith("Reconnecting") ? transcript.delay(textOf(line.message)) : NOTHING;
      case "turn.failed":
        return together(troubled(classify(textOf(fieldsOf(line.error).message), now)), reported({ finished: true }));
      case "turn.completed":
        return together(readUsage(fieldsOf(line.usage)), reported({ finished: true, trouble: null }));
      default:
        return null;
    }
  });
}

function readStart(item: Fields): AgentLine {
  if (item.type === "command_execution") return toolCalled("Shell", withoutShell(textOf(item.command)));
  if (item.type !== "mcp_tool_call") return NOTHING;
  return toolCalled(`${textOf(item.server)}.${textOf(item.tool)}`, transcript.summaryOf(item.arguments));
}

const withoutShell = (command: string) => /^\S+ -l?c (['"]?)(.*)\1$/s.exec(command)?.[2] ?? command;

function readEnd(item: Fields): AgentLine {
  const failure = item.status === "failed" || item.status === "declined" ? item.status : null;
  switch (item.type) {
    case "agent_message": {
      // Only the last message is the answer, so each one replaces what came before.
      const [finalMessage, answer] = [textOf(item.text), parseFields(textOf(item.text))];
      return answer
        ? transcript.answered(answer)
        : together(transcript.said(finalMessage), reported({ finalMessage, answer }));
    }
    case "command_execution":
      return toolAnswered(
        textOf(item.aggregated_output),
        figureOf(item.exit_code) ? `exit code ${figureOf(item.exit_code)}` : failure,
      );
    case "mcp_tool_call":
      return toolAnswered(contentOf(fieldsOf(item.result).content) || textOf(fieldsOf(item.error).message), failure);
    case "file_change": {
      const changes = listOf(item.changes).map(fieldsOf);
      const summary = changes.map(({ kind, path }) => `${textOf(kind)} ${textOf(path)}`).join(", ");
      return together(toolCalled("Edit", summary), toolAnswered("", failure));
    }
    case "error":
      return note(textOf(item.message));
    case "reasoning":
    case "todo_list":
      return NOTHING;
    default:
      return toolCalled(textOf(item.type), transcript.summaryOf(item));
  }
}

const readUsage = (usage: Fields) =>
  transcript.spent({
    costUsd: null,
    inputTokens: figureOf(usage.input_tokens),
    cachedInputTokens: figureOf(usage.cached_input_tokens),
    outputTokens: figureOf(usage.output_tokens),
  });

/** The stream has no error codes, only these sentences. */
function classify(text: string, now: number): AgentTrouble {
  // A refused request is given as the server's own JSON.
  const message = textOf(fieldsOf(parseFields(text)?.error).message) || text;
  if (/status 401|access token could not be refreshed/.test(message)) return { kind: "login", message };
  if (!/usage limit|^Quota exceeded|out of credits|spend cap|status:? 429/.test(message))
    return { kind: "failed", message };
  // "at 8:04 PM" is today; otherwise "at Jan 5th, 2027 9:38 PM". The seconds are cut off.
  const [, month, day, year, time] = /again at (?:(\w{3}) (\d+)\w\w, (\d{4}) )?(\d+:\d\d [AP]M)/.exec(message) ?? [];
  const date = month ? `${day} ${month} ${year}` : new Date(now).toUTCString().slice(5, 16);
  const retryAt = time && Date.parse(`${date} ${time} UTC`) + MINUTE;
  return { kind: "usage_limit", message, ...(retryAt && { retryAt }) };
}
