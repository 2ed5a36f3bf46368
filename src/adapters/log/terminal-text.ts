// Titles, messages and logs come from strangers and from workers. Printed as they are, they could move the cursor,
// forge a line or write to the clipboard.
import { type InspectColor, stripVTControlCharacters, styleText } from "node:util";

/** Control characters, line separators, and the marks that reverse the reading direction. */
const STEERING = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;
const STEERING_IN_TEXT = new RegExp(`[${STEERING.source}--[\\n\\t]]`, "gv");
// oxlint-disable-next-line no-control-regex
const COLOUR = /(\x1b\[[\d;:]*m)/;

export function usesColour(stream: { isTTY?: boolean }, env: NodeJS.ProcessEnv): boolean {
  return stream.isTTY === true && !env.NO_COLOR && env.TERM !== "dumb";
}

/** Leaves text as it is unless `colour` is set. */
export function styler(colour: boolean): (style: InspectColor, text: string) => string {
  return (style, text) => (colour ? styleText(style, text, { validateStream: false }) : text);
}

export function safeLine(text: string): string {
  return stripVTControlCharacters(text).replace(STEERING, " ");
}

/** Keeps line breaks and tabs, and colours if asked to. */
export function safeText(text: string, { colour } = { colour: false }): string {
  const clean = (part: string) => stripVTControlCharacters(part).replace(STEERING_IN_TEXT, "");
  if (!colour) return clean(text);
  return text
    .split(COLOUR)
    .map((part, index) => (index % 2 === 1 ? part : clean(part)))
    .join("");
}

/** JSON of the same value, in which the characters that `JSON.stringify` lets through are escaped too. */
export function safeJson(value: unknown, indent?: number): string {
  return JSON.stringify(value, null, indent).replace(STEERING, (it) =>
    it === "\n" ? it : `\\u${it.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
