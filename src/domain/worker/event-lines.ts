import { isObject, parseJson } from "./json-text.ts";
import { fromBytes, toBytes } from "./redaction.ts";

const MARKER = "@@ADISPATCH_EVENT";
/** A file that is printed as it is may bring its byte order mark along. */
const BOM = toBytes("\ufeff");
const MAX_LINE_BYTES = 64 * 1024;
const MAX_TYPE_LENGTH = 64;

export interface EventLine {
  /** What follows the marker, as a byte string; `null` if the line is too long. */
  body: string | null;
  /** The stream offsets of its first byte, and of the point at which it was known; neither depends on chunking. */
  start: number;
  end: number;
}

/**
 * Finds the event lines in a stream's next bytes, which end at `endOffset`. `unfinished` is the line under way while
 * it could be an event, and `null` within any other line; a stream begins with "".
 */
export function findEventLines(unfinished: string | null, bytes: string, endOffset: number) {
  const skipped = unfinished === null ? bytes.indexOf("\n") : 0;
  if (skipped === -1) return { lines: [], unfinished: null };
  const text = (unfinished ?? "") + bytes.slice(skipped);
  const base = endOffset - text.length;
  const lines: EventLine[] = [];
  const startsLine = (at: number) => at === 0 || text[at - 1] === "\n";

  for (let at = text.indexOf(MARKER); at !== -1; at = text.indexOf(MARKER, at + 1)) {
    if (!startsLine(at) && !(text.endsWith(BOM, at) && startsLine(at - BOM.length))) continue;
    const newline = text.indexOf("\n", at);
    const stop = newline === -1 ? text.length : newline;
    const start = base + at;
    if (stop - at - Number(text[stop - 1] === "\r") > MAX_LINE_BYTES) {
      lines.push({ body: null, start, end: start + MAX_LINE_BYTES + 1 });
      if (newline === -1) return { lines, unfinished: null };
    } else if (newline !== -1) {
      lines.push({ body: text.slice(at + MARKER.length, newline), start, end: base + newline + 1 });
    }
  }
  const last = text.slice(text.lastIndexOf("\n") + 1);
  const couldBeEvent = [MARKER, BOM + MARKER].some((lead) => lead.startsWith(last.slice(0, lead.length)));
  return { lines, unfinished: couldBeEvent ? last : null };
}

export type ParsedEvent = { type: string; payload: Record<string, unknown> } | { problem: () => string };

export function parseEventLine({ body }: EventLine): ParsedEvent {
  if (body === null) return { problem: () => "is longer than 64 KiB" };
  // Blanks in place of the marker keep an error's column true to the line.
  const parsed = parseJson(" ".repeat(MARKER.length) + fromBytes(body));
  if ("problem" in parsed) return { problem: () => parsed.problem().replace("line 1, ", "") };
  if (!isObject(parsed.value)) return { problem: () => "must be a JSON object" };
  const { type, ...payload } = parsed.value;
  if (typeof type === "string" && type.length > 0 && type.length <= MAX_TYPE_LENGTH) return { type, payload };
  return { problem: () => `needs a "type": a string of 1 to ${MAX_TYPE_LENGTH} characters` };
}
