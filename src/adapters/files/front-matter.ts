import { type Document, isMap, isScalar, type Pair, type ParsedNode, type YAMLError } from "yaml";
import { MAX_YAML_DEPTH, parseDocuments } from "../shared/yaml-documents.ts";

/** What is wrong with an item file, and how to put it right. */
export class FileProblem extends Error {
  readonly line: number;

  constructor(line: number, message: string) {
    super(message);
    this.line = line;
  }
}

export type Entry = Pair<ParsedNode, ParsedNode | null>;

/** All offsets, those in the YAML nodes too, count from the start of the file. */
export interface FrontMatter {
  /** The whole file. */
  text: string;
  document: Document.Parsed;
  entries: Entry[];
  /** Where the closing `---` starts. */
  end: number;
  bodyStart: number;
  lineEnd: string;
}

const MAX_LENGTH = 65_536;
const OPENING = /^\ufeff?[ \t\r\n]*?---[ \t]*(\r?\n)/;
const CLOSING = /\n(?:---|\.\.\.)[ \t]*(?:\r?\n|$)/g;

// To YAML, `#12` starts a comment, so `blocked_by: #12` would block nothing. Under the keys where people mean an item
// by it, the `#` is hidden from the parser behind a noncharacter, which keeps every offset.
const HIDDEN_HASH = "\ufdd0";
const KEYS_WITH_REFERENCES = /(?<=\n)(?:blocked[-_ ]?by|pr|title)[ \t]*:[^\n]*(?:\n(?=[-#\s])[^\n]*)*/gi;
const ONLY_REFERENCES = /^[^:]*:[\s#\d,]*$/;
/** Not one that starts a line or follows a finished value: that is a comment. */
const REFERENCE = /#(?=\d)(?<![\n"'\]][ \t]*#)/g;

/** Text copied from a web page has them. */
const NO_BREAK_SPACE_AFTER_KEY = /(\n *(?:[\w-]+:|-))\u00a0/g;

const FIXES: Partial<Record<YAMLError["code"], string>> = {
  TAB_AS_INDENT: "This line is indented with a tab. Use spaces.",
  BLOCK_AS_IMPLICIT_KEY:
    'A value here holds ": " or the next line is indented. Put the value in quotes, or align the keys.',
};

export function parseFrontMatter(text: string): FrontMatter {
  const opening = OPENING.exec(text);
  if (!opening) {
    if (/^\ufeff?---\r/.test(text)) throw new FileProblem(1, "Lines end in a lone CR. Save the file with LF or CRLF.");
    throw new FileProblem(1, 'The file has no front matter. Start it with a line "---", its keys, and another "---".');
  }
  const start = opening[0].length;
  CLOSING.lastIndex = start - 1;
  const closing = CLOSING.exec(text);
  if (!closing)
    throw new FileProblem(lineAt(text, start - 1), 'The front matter never ends. Add a line "---" after its keys.');
  const end = closing.index + 1;
  if (end > MAX_LENGTH) throw new FileProblem(1, "The front matter is over 65,536 characters. Move text below it.");

  const yaml = ("\n".repeat(start) + text.slice(start, end))
    .replace(NO_BREAK_SPACE_AFTER_KEY, "$1 ")
    .replace(KEYS_WITH_REFERENCES, (entry) =>
      entry.replace(ONLY_REFERENCES.test(entry) ? /#(?=\d)/g : REFERENCE, HIDDEN_HASH),
    );
  // The library's search for repeated keys is quadratic.
  const documents = parseDocuments(yaml, { uniqueKeys: false });
  if ("tooDeepAt" in documents) {
    throw new FileProblem(
      lineAt(text, documents.tooDeepAt),
      `Values are nested more than ${MAX_YAML_DEPTH} levels deep.`,
    );
  }
  const [document, second] = documents as [Document.Parsed, Document.Parsed?];
  if (second) throw new FileProblem(lineAt(text, second.range[0]), 'A line "---" must have nothing else on it.');
  const [error] = document.errors;
  if (error) {
    const fix = FIXES[error.code] ?? `${error.message}. Write "key: value", and quote a value with special characters.`;
    throw new FileProblem(lineAt(text, Math.min(error.pos[0], end - 1)), `The front matter is not valid YAML. ${fix}`);
  }
  const root = document.contents;
  if (root !== null && !isMap(root)) {
    throw new FileProblem(
      lineAt(text, root.range[0]),
      'The front matter holds no keys. Write "key: value", with the space.',
    );
  }
  const seen = new Set<unknown>();
  for (const { key } of root?.items ?? []) {
    const name = isScalar(key) ? key.value : key;
    if (seen.has(name))
      throw new FileProblem(lineAt(text, key.range[0]), "This key is given twice. Keep one of the two.");
    seen.add(name);
  }
  const bodyStart = closing.index + closing[0].length;
  return { text, document, entries: root?.items ?? [], end, bodyStart, lineEnd: opening[1] ?? "\n" };
}

/** `Blocked-By` and `blockedBy` count as `blocked_by`, since overlooking them would start work that must wait. */
export function entryOf({ entries }: FrontMatter, key: string): Entry | undefined {
  const loose = loosely(key);
  return (
    entries.find((entry) => textOf(entry.key) === key) ??
    entries.find((entry) => loosely(textOf(entry.key) ?? "") === loose) ??
    (key === "created_at" ? entries.find((entry) => loosely(textOf(entry.key) ?? "") === "created") : undefined)
  );
}

function loosely(key: string): string {
  return key.toLowerCase().replace(/[-_ ]/g, "");
}

/** A scalar as it was typed, so that `1.10` and `007` stay what they are; `null` if empty, `undefined` if no scalar. */
export function textOf(node: unknown): string | null | undefined {
  if (node === null) return null;
  if (!isScalar(node)) return undefined;
  if (node.value === null) return null;
  return (node.source ?? String(node.value)).replaceAll(HIDDEN_HASH, "#").trim() || null;
}

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split("\n").length;
}

export function lineOfKey(matter: FrontMatter, key: string): number {
  return lineAt(matter.text, entryOf(matter, key)?.key.range[0] ?? 0);
}
