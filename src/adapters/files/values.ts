// Front-matter values by field type. `undefined` means that the value is not of that type.
import { isAlias, isScalar, isSeq } from "yaml";
import type { FilesSourceConfig } from "../../domain/config/types.ts";
import { parseDate } from "../../domain/filter/dates.ts";
import type { FieldValue } from "../../domain/item.ts";
import { iso } from "../../domain/records.ts";
import { entryOf, type FrontMatter, textOf } from "./front-matter.ts";

export type KeyType = FilesSourceConfig["fields"][string] | "item numbers" | "pull request";

const BUILT_IN_KEYS: Record<string, KeyType> = {
  title: "string",
  status: "string",
  milestone: "string",
  branch: "string",
  spec: "string",
  labels: "string[]",
  files: "string[]",
  blocked_by: "item numbers",
  pr: "pull request",
  created_at: "date",
};

export const EXPECTED: Record<KeyType, string> = {
  string: "text. Put it in quotes",
  number: "a number, such as 3 or 1.5",
  boolean: "true or false",
  date: "a date, such as 2026-03-01 or 2026-03-01T09:30Z",
  "string[]": "a list of texts, such as [a, b]",
  "item numbers": "numbers of items in this folder, such as [3, 12]",
  "pull request": "a pull request's number or URL",
};

/** The front-matter keys that are fields. */
export function keyTypesOf(config: FilesSourceConfig): Map<string, KeyType> {
  return new Map([...Object.entries(config.fields), ...Object.entries(BUILT_IN_KEYS)]);
}

export function valueOf(matter: FrontMatter, key: string, type: KeyType): FieldValue | undefined {
  if (type === "string[]") return listOf(matter, key);
  if (type === "item numbers") return itemNumbers(listOf(matter, key));
  const text = textOf(resolved(matter, entryOf(matter, key)?.value ?? null));
  if (text === null || text === undefined) return text;
  switch (type) {
    case "string":
      return text;
    case "number":
      return /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d{1,2})?$/i.test(text) ? Number(text) : undefined;
    case "boolean":
      return /^(true|yes|false|no)$/i.test(text) ? /^[ty]/i.test(text) : undefined;
    case "date": {
      const instant = parseDate(text.replace(/^(\S+) +(?=\d)/, "$1T").replace(/ (?=[-+Z])/, ""));
      return instant === null ? undefined : iso(instant);
    }
    case "pull request": {
      const number = /^(?:#?|https?:\/\/\S+\/(?:pulls?|merge_requests|pull-requests)\/)(\d{1,15})(?:[/?#]\S*)?$/.exec(
        text,
      );
      return number ? Number(number[1]) : undefined;
    }
  }
}

/** One value stands for a list of one, and `a, b` without quotes for a list of two. */
export function listOf(matter: FrontMatter, key: string): string[] | undefined {
  const node = resolved(matter, entryOf(matter, key)?.value ?? null);
  let texts = isSeq(node) ? node.items.map((item) => textOf(resolved(matter, item))) : [textOf(node)];
  if (texts.includes(undefined)) return undefined;
  if (isScalar(node) && node.type === "PLAIN") texts = (texts[0] ?? "").split(",").map((text) => text.trim());
  return texts.filter((text): text is string => Boolean(text));
}

/** `#007` is item `7`. */
export function itemIdOf(text: string): string | undefined {
  return /^#?\d{1,15}$/.test(text) ? String(Number(text.replace("#", ""))) : undefined;
}

function itemNumbers(texts: string[] | undefined): string[] | undefined {
  const ids = texts?.flatMap((text) => text.split(/[\s,]+/).filter(Boolean)).map(itemIdOf);
  return ids?.every((id) => id !== undefined) ? [...new Set(ids)] : undefined;
}

export function resolved(matter: FrontMatter, node: unknown): unknown {
  return isAlias(node) ? node.resolve(matter.document) : node;
}
