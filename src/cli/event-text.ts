import { safeLine } from "../adapters/log/terminal-text.ts";
import { findEventLines, parseEventLine } from "../domain/worker/event-lines.ts";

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
  next(fresh: Buffer, isEnd: boolean): Buffer {
    const bytes = this.unfinished ? Buffer.concat([Buffer.from(this.unfinished, "latin1"), fresh]) : fresh;
    const { lines, unfinished } = findEventLines(this.unfinished, fresh.toString("latin1"), bytes.length);
    this.unfinished = isEnd && unfinished ? null : unfinished;
    const parts: Buffer[] = [];
    let at = 0;
    for (const line of lines) {
      const event = parseEventLine(line);
      if ("problem" in event) continue;
      const words = safeLine(`[${event.type}] ${describePayload(event.type, event.payload)}`).trimEnd();
      parts.push(bytes.subarray(at, line.start), Buffer.from(`${words}\n`));
      at = line.end;
    }
    const rest = bytes.subarray(at, bytes.length - (this.unfinished?.length ?? 0));
    return parts.length === 0 ? rest : Buffer.concat([...parts, rest]);
  }
}
