// Output is handled as byte strings (latin1: one character per byte), so that binary output passes unchanged.
import { createSieve, type Sieve } from "./sieve.ts";

export const REDACTED = "[REDACTED]";
const MIN_SECRET_LENGTH = 4;
/** Shorter lines of a multi-line secret, such as `},`, say nothing alone and would match everywhere. */
const MIN_LINE_LENGTH = 8;
/** A stream that ends this far into a secret was cut off while printing it. */
const TELLING_PREFIX_LENGTH = 24;
/** Most jobs print too little at a time to be worth building a sieve. */
const SIEVE_FROM_BYTES = 4096;

/** What a stream's redaction carries from one chunk to the next. */
export interface Carry {
  /** The end of the input so far, which may turn out to begin a secret or a multi-byte character. */
  held: string;
  /** How much of `held` belongs to a secret that has been replaced already. */
  covered: number;
}

export const NO_CARRY: Carry = { held: "", covered: 0 };

export const toBytes = (text: string): string => Buffer.from(text).toString("latin1");
export const fromBytes = (bytes: string): string => Buffer.from(bytes, "latin1").toString();

export class Redactor {
  private readonly forms: string[];
  readonly byteForms: string[];
  private sieve: Sieve | undefined;

  constructor(secrets: Iterable<string>) {
    this.forms = [...new Set([...secrets].flatMap(formsOf))];
    this.byteForms = this.forms.map(toBytes);
  }

  get isEmpty(): boolean {
    return this.forms.length === 0;
  }

  text(text: string): string {
    return replaceBefore(text.length, text, this.forms, 0).output;
  }

  /** Redacts a parsed JSON value, keys included. */
  json<T>(value: T): T {
    return this.isEmpty ? value : (this.walk(value) as T);
  }

  /** Redacts the next bytes of a stream. Only what could still become a secret is held back. */
  chunk(carry: Carry, bytes: string): { output: string; carry: Carry } {
    const input = carry.held + bytes;
    const cut = this.byteForms.reduce(
      (earliest, form) => Math.min(earliest, startOfUnfinished(form, input)),
      wholeCharacters(input),
    );
    const forms =
      input.length < SIEVE_FROM_BYTES ? this.byteForms : (this.sieve ??= createSieve(this.byteForms))(input);
    const { output, covered } = replaceBefore(cut, input, forms, carry.covered);
    return { output, carry: { held: input.slice(cut), covered } };
  }

  /** What is left when a stream ends. */
  rest({ held, covered }: Carry): string {
    if (held.length - covered >= TELLING_PREFIX_LENGTH) return REDACTED;
    return replaceBefore(held.length, held, this.byteForms, covered).output;
  }

  private walk(value: unknown): unknown {
    if (typeof value === "string") return this.text(value);
    if (typeof value === "number") return this.text(String(value)) === String(value) ? value : REDACTED;
    if (Array.isArray(value)) return value.map((element) => this.walk(element));
    if (value === null || typeof value !== "object") return value;
    return Object.fromEntries(Object.entries(value).map(([key, member]) => [this.text(key), this.walk(member)]));
  }
}

/** The length of `bytes` without a UTF-8 sequence that is cut off at its end. */
export function wholeCharacters(bytes: string): number {
  const unfinished = /(?:[\xc2-\xf4]|[\xe0-\xf4][\x80-\xbf]|[\xf0-\xf4][\x80-\xbf]{2})$/.exec(bytes.slice(-3));
  return bytes.length - (unfinished?.[0].length ?? 0);
}

/** The spellings in which programs commonly print a value. */
function formsOf(secret: string): string[] {
  const value = Buffer.from(secret.trim()).toString();
  if (value.length < MIN_SECRET_LENGTH) return [];
  const json = escapeJson(value);
  const lines = value.split("\n").map((line) => line.trim());
  return [
    value,
    value.replaceAll(/\r?\n/g, "\r\n"),
    ...lines.filter((line) => line.length >= MIN_LINE_LENGTH),
    json,
    escapeJson(json),
    json.replaceAll("/", "\\/"),
    json.replaceAll(/[\u0080-\uffff]/g, escapeUnit),
    json.replaceAll(/[<>&]/g, escapeUnit),
    encodeURIComponent(value),
    ...[0, 1, 2].map((shift) => base64Within(value, shift)),
  ].filter((form) => form.length >= MIN_SECRET_LENGTH);
}

const escapeJson = (text: string) => JSON.stringify(text).slice(1, -1);
const escapeUnit = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** The base64 digits that depend only on `value` when `shift` bytes precede it, as in `Basic base64(user:token)`. */
function base64Within(value: string, shift: number): string {
  const bytes = Buffer.from(" ".repeat(shift) + value);
  return bytes.toString("base64").slice(Math.ceil((shift * 4) / 3), Math.floor((bytes.length * 4) / 3));
}

function startOfUnfinished(form: string, input: string): number {
  const first = form.charAt(0);
  let at = input.indexOf(first, input.length - form.length + 1);
  while (at !== -1 && !form.startsWith(input.slice(at))) at = input.indexOf(first, at + 1);
  return at === -1 ? input.length : at;
}

/** Replaces the matches that start before `cut`. Overlapping ones become one, so that no part of either shows. */
function replaceBefore(cut: number, input: string, forms: string[], covered: number) {
  const matches: [start: number, end: number][] = [];
  for (const form of forms) {
    for (let at = input.indexOf(form); at !== -1 && at < cut; at = input.indexOf(form, at + 1)) {
      matches.push([at, at + form.length]);
    }
  }
  let output = "";
  let done = covered;
  for (const [start, end] of matches.sort((a, b) => a[0] - b[0])) {
    if (start >= done) output += input.slice(done, start) + REDACTED;
    done = Math.max(done, end);
  }
  return { output: output + input.slice(done, cut), covered: Math.max(0, done - cut) };
}
