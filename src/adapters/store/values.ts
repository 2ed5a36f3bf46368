// What the writer and the reader agree on: how values go in, and how records and errors come out.
import { messageOf, Refusal } from "../../domain/errors.ts";

export type Value = string | number | boolean | null;

/** Read as bytes, because libsql aborts the process on damaged text. */
export const RECORD = "cast(json as blob) as json";

// oxlint-disable-next-line no-control-regex
const UNSTORABLE = /[\0\ud800-\udfff]/gu;

/** libsql cuts text at NUL and mangles lone surrogates. Escaped, keys stay distinct and JSON keeps its meaning. */
function storableText(text: string): string {
  return text.replace(UNSTORABLE, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** libsql aborts the process on a boolean or an object, so nothing is bound without passing here. */
export function bindable(value: Value): string | number | null {
  if (typeof value === "string") return storableText(value);
  if (typeof value === "number" || value === null) return value;
  if (typeof value === "boolean") return Number(value);
  throw new TypeError(`A value of type ${typeof value} cannot be stored in a column.`);
}

/** For `in (select value from json_each(?))`, which keeps a statement the same for lists of any length. */
export function listOf(keys: string[]): string {
  return JSON.stringify(keys.map(storableText));
}

export function textOf(bytes: unknown): string {
  return (Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes as ArrayBuffer)).toString();
}

export function recordOf<T>(bytes: unknown, path: string): T {
  try {
    return JSON.parse(textOf(bytes)) as T;
  } catch {
    throw unreadable(path, "a stored record is damaged");
  }
}

export const SQLITE = { BUSY: 5, READONLY: 8, CORRUPT: 11, TOOBIG: 18, CONSTRAINT: 19, MISMATCH: 20, NOTADB: 26 };

/** SQLite's primary result code, or 0 for any other error. */
export function resultCode(error: unknown): number {
  return ((error as { rawCode?: number } | null)?.rawCode ?? 0) & 0xff;
}

export function unreadable(path: string, cause: string): Refusal {
  return new Refusal(
    "database_unreadable",
    `The database ${path} cannot be read: ${cause}. Restore a backup, or move the file away to start without history.`,
    { path },
  );
}

/** Damage as a refusal that says what to do; any other error as it is. */
export function explained(error: unknown, path: string): unknown {
  const code = resultCode(error);
  return code === SQLITE.CORRUPT || code === SQLITE.NOTADB ? unreadable(path, messageOf(error)) : error;
}

export function missing(path: string): Refusal {
  return new Refusal("database_missing", `There is no database at ${path}. Check --data-dir, or start the daemon.`);
}
