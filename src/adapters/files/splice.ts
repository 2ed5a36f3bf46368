// Edits of single front-matter entries. Each gives the file's new text, with every other byte as it was.
import { isMap, isSeq, type ParsedNode, parseDocument, type YAMLSeq } from "yaml";
import type { FieldValue } from "../../domain/item.ts";
import type { Entry, FrontMatter } from "./front-matter.ts";

export type List = YAMLSeq.Parsed<ParsedNode>;

export function addEntry(matter: FrontMatter, key: string, value: FieldValue): string {
  const first = matter.entries[0];
  const indent = first ? leadOf(matter.text, first.key.range[0]) : "";
  return splice(matter.text, matter.end, matter.end, `${indent}${yamlOf(key)}: ${yamlOf(value)}${matter.lineEnd}`);
}

export function removeEntry({ text }: FrontMatter, entry: Entry): string {
  return splice(text, lineStart(text, entry.key.range[0]), nextLine(text, endOf(text, entry.value ?? entry.key)), "");
}

export function replaceValue({ text }: FrontMatter, entry: Entry, value: FieldValue): string {
  const afterColon = text.indexOf(":", entry.key.range[1]) + 1;
  const old = entry.value;
  if (!old || old.range[0] === old.range[1]) return splice(text, afterColon, afterColon, ` ${yamlOf(value)}`);
  const gap = text.slice(afterColon, old.range[0]);
  if (!gap.includes("\n")) return splice(text, old.range[0], endOf(text, old), yamlOf(value));
  // The value moves up to its key, in front of a comment that may stand there.
  const restOfKeyLine = gap.slice(0, gap.search(/\r?\n/));
  const oldLinesEnd = nextLine(text, endOf(text, old));
  const lineEnd = text.slice(afterColon + restOfKeyLine.length, nextLine(text, afterColon));
  return splice(text, afterColon, oldLinesEnd, ` ${yamlOf(value)}${restOfKeyLine}${lineEnd}`);
}

/** The list must not be empty. */
export function appendToList({ text, lineEnd }: FrontMatter, list: List, value: string): string {
  const end = endOf(text, list.items.at(-1) ?? list);
  if (list.flow) return splice(text, end, end, `, ${yamlOf(value)}`);
  const next = nextLine(text, end);
  return splice(text, next, next, `${leadOf(text, list.range[0])}- ${yamlOf(value)}${lineEnd}`);
}

/** The list must keep at least one item. */
export function removeFromList({ text }: FrontMatter, list: List, item: ParsedNode): string {
  const [start, end] = [item.range[0], endOf(text, item)];
  const comma = /^[ \t]*,[ \t]*/.exec(text.slice(end, nextLine(text, end)))?.[0] ?? "";
  const aloneOnItsLine =
    leadOf(text, start).trim() === "" && /^\s*(#|$)/.test(text.slice(end + comma.length, nextLine(text, end)));
  if (!list.flow || aloneOnItsLine) return splice(text, lineStart(text, start), nextLine(text, end), "");
  if (comma) return splice(text, start, end + comma.length, "");
  return splice(text, start - (/,[ \t]*$/.exec(leadOf(text, start))?.[0].length ?? 0), end, "");
}

/** Always on one line, and in quotes unless it reads back the same without. */
function yamlOf(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(yamlOf).join(", ")}]`;
  const isPlain =
    typeof value === "string" && /^[\p{L}\p{N}_][\p{L}\p{N} _./@+:-]*$/u.test(value) && readsBackAsItself(value);
  return isPlain ? value : JSON.stringify(value);
}

function readsBackAsItself(text: string): boolean {
  const document = parseDocument(`[${text}]`, { logLevel: "silent" });
  return document.errors.length === 0 && document.get(0) === text;
}

/** Where a node's own text ends. The range of a block also takes in the line end and comments after it. */
function endOf(text: string, node: ParsedNode): number {
  const last = isSeq(node) ? node.items.at(-1) : isMap(node) ? node.items.at(-1)?.value : null;
  if (last && !(node as List).flow) return endOf(text, last as ParsedNode);
  return node.range[0] + text.slice(node.range[0], node.range[1]).trimEnd().length;
}

function lineStart(text: string, offset: number): number {
  return text.lastIndexOf("\n", offset - 1) + 1;
}

function nextLine(text: string, offset: number): number {
  return text.indexOf("\n", offset) + 1;
}

function leadOf(text: string, offset: number): string {
  return text.slice(lineStart(text, offset), offset);
}

function splice(text: string, start: number, end: number, inserted: string): string {
  return text.slice(0, start) + inserted + text.slice(end);
}
