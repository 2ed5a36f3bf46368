// The comments section of an item file: under its heading, entries of `### <ISO time> — <author>` and text.
import { markedComment, runIdOfMarker } from "../../domain/comment.ts";
import type { FrontMatter } from "./front-matter.ts";

export type Comment = { at: string; author: string; text: string };

const MAX_COMMENT_LENGTH = 65_536;
const ENTRY = /^### +(\d{4}-\d\d-\d\d(?:T[\d:.+Z-]+)?) +[—–-]+ +(\S[^\n]*)$/;
const FENCE = /^ {0,3}(?:```|~~~)/;

/** Parts the text after the front matter into the description and the comments. */
export function splitBody(matter: FrontMatter, heading: string): { body: string; comments: Comment[] } {
  const lines = matter.text.slice(matter.bodyStart).split(/\r?\n/);
  const section = sectionOf(lines, heading);
  if (!section) return { body: joined(lines), comments: [] };
  const { start, entries, end } = section;
  const comments = entries.map((line, index) => {
    const [, at = "", author = ""] = ENTRY.exec(lines[line] ?? "") ?? [];
    const text = lines.slice(line + 1, entries[index + 1] ?? end).map((own) => unescaped(own, heading));
    return { at, author: author.trim(), text: joined(text) };
  });
  // Notes between the heading and the first entry are no comment, so they stay in the description.
  const firstEntry = entries[0] ?? end;
  const cut = joined(lines.slice(start + 1, firstEntry)) === "" ? start : firstEntry;
  return { body: joined([...lines.slice(0, cut), ...lines.slice(end)]), comments };
}

/** The file's text with one more entry at the end of the section. */
export function withComment(matter: FrontMatter, heading: string, comment: Comment, marker: string): string {
  const lines = matter.text.slice(matter.bodyStart).split("\n");
  const section = sectionOf(
    lines.map((line) => line.replace(/\r$/, "")),
    heading,
  );
  const after = lines.slice(section?.end ?? lines.length).join("\n");
  const before = matter.text.slice(0, matter.text.length - after.length);
  const added = [
    ...(before.endsWith("\n") ? [] : [""]),
    ...(/\n\r?\n$/.test(before.slice(-3)) ? [] : [""]),
    ...(section ? [] : [heading, ""]),
    ...entryLines(heading, comment, marker),
    ...(after ? ["", ""] : [""]),
  ];
  return before + added.join(matter.lineEnd) + after;
}

/** The file's text with a keyed entry rewritten. What a person added below its markers stays. */
export function withCommentReplaced(
  matter: FrontMatter,
  heading: string,
  position: number,
  comment: Comment,
  { keyMarker, marker }: { keyMarker: string; marker: string },
): string {
  const lines = matter.text.slice(matter.bodyStart).split(/(?<=\n)/);
  const bare = lines.map((line) => line.trimEnd());
  const start = sectionOf(bare, heading)!.entries[position]!;
  const keyLine = bare.indexOf(keyMarker, start);
  const end = keyLine + (runIdOfMarker(bare[keyLine + 1] ?? "") ? 2 : 1);
  const entry = entryLines(heading, comment, `${keyMarker}\n${marker}`).map((line) => line + matter.lineEnd);
  return matter.text.slice(0, matter.bodyStart) + lines.toSpliced(start, end - start, entry.join("")).join("");
}

function entryLines(heading: string, comment: Comment, markers: string): string[] {
  const text = markedComment(comment.text, markers, MAX_COMMENT_LENGTH).split(/\r\n|\r|\n/);
  const escaped = text.map((line) => (looksLikeStructure(line, heading) ? `\\${line}` : line));
  return [`### ${comment.at} — ${comment.author}`, "", ...escaped];
}

/**
 * The section ends at the first heading of its rank after its last entry. So neither a heading nor an unclosed code
 * fence in one entry can hide a later one, and a comment that was written is always found again.
 */
function sectionOf(lines: string[], heading: string): { start: number; entries: number[]; end: number } | null {
  const start = lines.findIndex((line) => line.trimEnd() === heading);
  if (start === -1) return null;
  const entries = lines.flatMap((line, index) => (index > start && ENTRY.test(line) ? [index] : []));
  let fenced = false;
  let end = (entries.at(-1) ?? start) + 1;
  for (; end < lines.length; end++) {
    const line = lines[end] ?? "";
    if (FENCE.test(line)) fenced = !fenced;
    else if (!fenced && rankOf(line) <= rankOf(heading)) break;
  }
  return { start, entries, end };
}

function rankOf(line: string): number {
  return /^(#{1,6})\s/.exec(line)?.[1]?.length ?? Infinity;
}

/** Also when it is already escaped, so that reading can take exactly one backslash off. */
function looksLikeStructure(line: string, heading: string): boolean {
  const bare = line.replace(/^\\+/, "");
  return rankOf(bare) <= Math.max(3, rankOf(heading));
}

function unescaped(line: string, heading: string): string {
  return line.startsWith("\\") && looksLikeStructure(line, heading) ? line.slice(1) : line;
}

function joined(lines: string[]): string {
  const first = lines.findIndex((line) => line.trim() !== "");
  return first === -1 ? "" : lines.slice(first).join("\n").trimEnd();
}
