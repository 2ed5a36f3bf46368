import { safeLine } from "../adapters/log/terminal-text.ts";
import { findEventLines, parseEventLine } from "../domain/worker/event-lines.ts";
import { fromBytes, toBytes } from "../domain/worker/redaction.ts";

/** An event's payload in one line. */
export function describePayload(type: string, payload: Record<string, unknown>): string {
  const { message, value } = payload;
  if (type === "progress" && typeof value === "number") return `${value}%`;
  if (typeof message === "string") return message;
  const known = Object.entries(payload).filter(([, it]) => it !== null);
  return known.map(([key, it]) => `${key}=${typeof it === "string" ? it : JSON.stringify(it)}`).join(" ");
}

/** Turns a log's event lines into words, such as `[status] Testing`. A line that is no valid event stays as it is. */
export class ReadableLog {
  private unfinished: string | null = "";

  /** Holds back the start of a line that could be an event, unless the log ends here. */
  next(text: string, isEnd: boolean): string {
    const fresh = toBytes(text);
    const bytes = (this.unfinished ?? "") + fresh;
    const { lines, unfinished } = findEventLines(this.unfinished, fresh, bytes.length);
    this.unfinished = isEnd && unfinished ? null : unfinished;
    let [output, at] = ["", 0];
    for (const line of lines) {
      const event = parseEventLine(line);
      if ("problem" in event) continue;
      const words = safeLine(`[${event.type}] ${describePayload(event.type, event.payload)}`).trimEnd();
      output += `${fromBytes(bytes.slice(at, line.start))}${words}\n`;
      at = line.end;
    }
    return output + fromBytes(bytes.slice(at, bytes.length - (this.unfinished?.length ?? 0)));
  }
}
