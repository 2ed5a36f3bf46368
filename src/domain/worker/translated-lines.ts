import type { JobObserver } from "../ports/executor.ts";
import type { PlacedEvent } from "./event-budget.ts";
import { fromBytes, NO_CARRY, type Redactor, toBytes } from "./redaction.ts";

/** An agent prints a whole tool result, such as an image, as one line. */
const MAX_TRANSLATED_LINE_BYTES = 8 * 1024 * 1024;
const LEFT_OUT = "[adispatch: a line of more than 8 MiB was left out]\n";

export interface LinePosition {
  /** The line under way, as a byte string; `null` within one that is too long. */
  unfinished: string | null;
  offset: number;
}

/**
 * Translates the lines that a stream's next bytes complete; `bytes` is `null` at its end. `output` is a redacted byte
 * string. A line is redacted first as well, because a translation may clip it in the middle of a secret.
 */
export function translateLines(
  { unfinished, offset }: LinePosition,
  bytes: string | null,
  translate: NonNullable<JobObserver["translate"]>,
  redactor: Redactor,
): { output: string; events: PlacedEvent[]; unfinished: string | null } {
  const pieces = bytes?.split("\n") ?? (unfinished ? ["", ""] : [""]);
  const events: PlacedEvent[] = [];
  let [output, line, at] = ["", unfinished, offset];
  for (const [index, piece] of pieces.entries()) {
    if (line !== null && (line += piece).length > MAX_TRANSLATED_LINE_BYTES) [output, line] = [output + LEFT_OUT, null];
    if (index === pieces.length - 1) break;
    at += piece.length + 1;
    if (line !== null) {
      const translated = translate(redactLine(line, bytes === null, redactor));
      output += toBytes(redactor.text(translated.text));
      for (const event of translated.events) events.push({ at, event });
    }
    line = "";
  }
  return { output, events, unfinished: line };
}

function redactLine(line: string, isCutOff: boolean, redactor: Redactor): string {
  if (!isCutOff) return redactor.text(fromBytes(line));
  const { output, carry } = redactor.chunk(NO_CARRY, line);
  return fromBytes(output + redactor.rest(carry));
}
