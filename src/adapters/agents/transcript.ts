// How what an agent does reads in the log and in events, whichever CLI it came from.
import { clip, firstOf } from "../../domain/clip.ts";
import type { AgentLine, AgentReport, AgentTrouble } from "../../domain/ports/agent.ts";
import type { JobEvent } from "../../domain/ports/executor.ts";
import { dollars, type Usage } from "../../domain/usage.ts";
import { type Fields, fieldsOf, parseFields, textOf } from "./fields.ts";

const STATUS_LENGTH = 200;
const TOOL_INPUT_LENGTH = 500;
const RESULT_LINES = 8;
const RESULT_LINE_LENGTH = 200;
const TROUBLE_LENGTH = 2000;

export const NOTHING: AgentLine = { text: "", events: [] };

/** `read` gives `null` for a kind of line that it does not know. */
export function readJsonLine(line: string, read: (fields: Fields) => AgentLine | null): AgentLine {
  const fields = parseFields(line);
  return (fields && read(fields)) ?? { text: `${line}\n`, events: [] };
}

export function together(...lines: AgentLine[]): AgentLine {
  const reports = lines.flatMap(({ report }) => report ?? []);
  return {
    text: lines.map(({ text }) => text).join(""),
    events: lines.flatMap(({ events }) => events),
    ...(reports.length > 0 && { report: Object.assign({}, ...reports) as AgentReport }),
  };
}

/** Cut once beforehand, since the text may be megabytes long. */
function oneLine(text: string, length: number): string {
  const start = firstOf(text, 4 * length);
  return clip(start.replaceAll(/\s+/g, " ").trim(), length);
}

const event = (type: string, payload: Fields): JobEvent => ({ origin: "worker", type, payload });
const status = (message: string) => event("status", { message: oneLine(message, STATUS_LENGTH) });

export const reported = (report: AgentReport): AgentLine => ({ ...NOTHING, report });
export const note = (text: string): AgentLine => ({ text: `[${oneLine(text, TROUBLE_LENGTH)}]\n`, events: [] });
export const delay = (text: string): AgentLine => ({ ...note(text), events: [status(text)] });

export function said(text: string): AgentLine {
  return text.trim() ? { text: `${text.trim()}\n`, events: [status(text)] } : NOTHING;
}

export function answered(answer: unknown): AgentLine {
  const { result, outcome, message } = fieldsOf(answer);
  const verdict = [result, outcome].map(textOf).filter(Boolean).join(", ");
  return together(note(`Answer: ${verdict}`), said(textOf(message)), reported({ answer }));
}

export function toolCalled(tool: string, input: string): AgentLine {
  const summary = oneLine(input, TOOL_INPUT_LENGTH);
  const call = summary ? `${tool}: ${summary}` : tool;
  return { text: `> ${call}\n`, events: [event("agent.tool", { tool, summary }), status(call)] };
}

/** The argument that says most about a tool call; failing that, all the plain ones. */
export function summaryOf(input: unknown): string {
  const fields = fieldsOf(input);
  const keys = ["command", "file_path", "pattern", "url", "query", "description"];
  const plain = Object.entries(fields).filter(([, value]) => typeof value !== "object");
  return (
    keys.map((key) => textOf(fields[key])).find(Boolean) ??
    plain.map(([key, value]) => `${key}=${String(value)}`).join(" ")
  );
}

/** Keeps both ends of a long result, since a test run says how it went last. */
export function toolAnswered(output: string, failure: string | null): AgentLine {
  const lines = output.trim() ? output.trimEnd().split("\n") : [];
  const [half, excess] = [RESULT_LINES / 2, lines.length - RESULT_LINES];
  const shown = excess > 1 ? [...lines.slice(0, half), `… ${excess} more lines`, ...lines.slice(-half)] : lines;
  if (failure) shown.push(`(${failure})`);
  return { text: shown.map((line) => `  ${clip(line.trimEnd(), RESULT_LINE_LENGTH)}\n`).join(""), events: [] };
}

export function troubled(trouble: AgentTrouble): AgentLine {
  const message = oneLine(trouble.message, TROUBLE_LENGTH);
  return { ...note(`Error: ${message}`), report: { trouble: { ...trouble, message } } };
}

export function spent(usage: Usage): AgentLine {
  const count = (tokens: number | null) => tokens ?? "?";
  const tokens = `${count(usage.inputTokens)} tokens in (${count(usage.cachedInputTokens)} cached), ${count(usage.outputTokens)} out`;
  const cost = usage.costUsd === null ? "" : `${dollars(usage.costUsd)}, `;
  return { ...note(`The conversation so far: ${cost}${tokens}`), report: { usage } };
}
