import { messageOf } from "../errors.ts";

/** Deeper values would overflow the stack of whatever redacts, stores or serves them. */
const MAX_DEPTH = 100;
export const TOO_DEEP = `is nested more than ${MAX_DEPTH} levels deep`;

/** `problem` is lazy because finding the place costs more than parsing, and most bad event lines are never shown. */
export type ParsedJson = { value: unknown } | { problem: () => string };

/** Parses a worker's JSON. Problems never quote the text: a clipped quote could show part of a secret. */
export function parseJson(text: string): ParsedJson {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    return { problem: () => describeSyntaxError(text) };
  }
  return nestsDeeperThan(MAX_DEPTH, value) ? { problem: () => TOO_DEEP } : { value };
}

/** For a body from the network, which is judged unparsed: megabytes of brackets take seconds to parse. */
export function opensTooDeep(text: string): boolean {
  let depth = 0;
  let quoted = false;
  for (let at = 0; at < text.length && depth <= MAX_DEPTH; at++) {
    const character = text[at];
    if (character === '"') quoted = !quoted;
    else if (quoted) at += character === "\\" ? 1 : 0;
    else if (character === "[" || character === "{") depth++;
    else if (character === "]" || character === "}") depth--;
  }
  return depth > MAX_DEPTH;
}

/** For text that may be missing or torn, where the reason does not matter. */
export function valueOfJson<Value>(text: string | undefined): Value | undefined {
  const parsed = text ? parseJson(text) : undefined;
  return parsed && "value" in parsed ? (parsed.value as Value) : undefined;
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function nestsDeeperThan(levels: number, value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((member) => nestsDeeperThan(levels - 1, member));
}

function describeSyntaxError(text: string): string {
  if (text.trim() === "") return "is empty; it must be a JSON object";
  // V8 gives no position for an unexpected token, so search for the longest start that could still become JSON.
  let good = 0;
  for (let bad = text.length + 1; bad - good > 1;) {
    const middle = (good + bad) >>> 1;
    if (couldBecomeJson(text.slice(0, middle))) good = middle;
    else bad = middle;
  }
  const lines = text.slice(0, good).split("\n");
  const place = `line ${lines.length}, column ${(lines.at(-1) ?? "").length + 1}`;
  return `is not valid JSON at ${place}: ${causeOf(text.slice(0, good), text.charAt(good))}`;
}

function couldBecomeJson(start: string): boolean {
  try {
    JSON.parse(start);
    return true;
  } catch (error) {
    const position = / at position (\d+)(?: \(.*\))?$/.exec(messageOf(error))?.[1];
    return position ? Number(position) >= start.length : messageOf(error).startsWith("Unexpected end");
  }
}

function causeOf(before: string, found: string): string {
  if (found === "") return "it ends too early";
  if (found === "\0" || found === "\ufffd") return "it is not UTF-8 text; save it as UTF-8";
  if (found < " ") return "a string is not closed, or holds a line break or control character that is not escaped";
  if ("}]".includes(found) && before.trimEnd().endsWith(",")) return "remove the comma before the closing bracket";
  if ("'“”‘’".includes(found)) return "use straight double quotes";
  if (found === "`") return "remove the Markdown code fence";
  if ("NI".includes(found) && /[:,[]\s*-?$/.test(before.slice(-80)))
    return "JSON has no NaN, Infinity or None; use null, or quote text";
  if (/}\s*\r$/.test(before.slice(-80))) return "more follows the object; a line ends with LF or CRLF";
  if ("/#".includes(found)) return "JSON has no comments";
  return `unexpected ${JSON.stringify(found)}`;
}
