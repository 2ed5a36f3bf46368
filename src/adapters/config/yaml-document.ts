import { type Document, isAlias, isMap, isNode, isScalar, isSeq, LineCounter } from "yaml";
import type { ConfigDocument, Path } from "../../domain/config/place.ts";
import type { Findings } from "../../domain/config/problems.ts";
import { messageOf } from "../../domain/errors.ts";
import { nestsDeeperThan } from "../../domain/worker/json-text.ts";
import { MAX_YAML_DEPTH, parseDocuments } from "../shared/yaml-documents.ts";
import { findPitfalls, type Pitfall, syntaxPitfall, TOO_DEEP, TOO_MANY_ALIASES } from "./yaml-pitfalls.ts";

// The library's search for repeated keys is quadratic, so `findPitfalls` does it.
const OPTIONS = {
  schema: "core",
  merge: true,
  uniqueKeys: false,
  resolveKnownTags: false,
  logLevel: "error",
} as const;

/** A document without positions: an absent file (`{}`) or one that cannot be read (`null`). */
export function blankDocument(file: string, data: ConfigDocument["data"]): ConfigDocument {
  return { file, data, lineOf: () => null, textOf: () => undefined };
}

export function parseYaml(file: string, content: string, findings: Findings): ConfigDocument {
  const text = content.replace(/\r\n?/g, "\n");
  const lineCounter = new LineCounter();
  const lineAt = (offset: number) => lineCounter.linePos(offset).line;
  const documents = parseDocuments(text, { ...OPTIONS, lineCounter });
  if ("tooDeepAt" in documents) {
    findings.errors.push({ file, line: lineAt(documents.tooDeepAt), path: "", message: TOO_DEEP });
    return blankDocument(file, null);
  }
  // A stray `---` at the end opens a document with nothing in it.
  const [document, second] = documents.filter(
    ({ contents, errors }) => errors.length > 0 || (contents && !(isScalar(contents) && contents.value === null)),
  );
  if (!document) return blankDocument(file, {});

  // Only the first syntax error: the parser's later ones mostly follow from it.
  const syntaxError = document.errors[0] ?? document.warnings.find(({ code }) => code === "TAG_RESOLVE_FAILED");
  const pitfalls: Pitfall[] = syntaxError ? [syntaxPitfall(syntaxError, text)] : findPitfalls(document, text);
  if (second)
    pitfalls.push({
      offset: second.range[0],
      message: "a second YAML document starts here. Give it a file of its own.",
    });
  const result = pitfalls.every(({ harmless }) => harmless) ? dataOf(document) : null;
  if (typeof result === "string") pitfalls.push({ offset: document.contents?.range[0] ?? 0, message: result });

  for (const { offset, message, harmless } of pitfalls) {
    findings[harmless ? "warnings" : "errors"].push({ file, line: lineAt(offset), path: "", message });
  }
  return {
    file,
    data: typeof result === "string" ? null : result,
    lineOf: (path) => lineAt(locate(document, path).offset),
    textOf: (path) => {
      const { node } = locate(document, path);
      return isScalar(node) ? node.source : undefined;
    },
  };
}

/** The document's data, or why there is none. */
function dataOf(document: Document): Record<string, unknown> | string {
  if (!isMap(document.contents))
    return "the file must be a mapping: lines of `key: value`, with a space after the colon.";
  try {
    const data = document.toJS({ maxAliasCount: 101 });
    // Aliases can nest a value deeper than it is written, or inside itself.
    return nestsDeeperThan(MAX_YAML_DEPTH, data) ? TOO_DEEP : data;
  } catch (cause) {
    if (cause instanceof RangeError) return TOO_DEEP;
    return /Excessive alias/.test(messageOf(cause)) ? TOO_MANY_ALIASES : `${messageOf(cause)}.`;
  }
}

interface Located {
  node: unknown;
  offset: number;
}

/** For a path that leads nowhere, `node` is undefined and `offset` is that of the last step that exists. */
function locate(document: Document, path: Path): Located {
  const follow = (node: unknown) => (isAlias(node) ? node.resolve(document) : node);
  const offsetOf = (node: unknown) => (isNode(node) ? (node.range?.[0] ?? 0) : 0);

  const child = (parent: unknown, step: string | number): Located | undefined => {
    if (isSeq(parent)) {
      const item = parent.items[Number(step)];
      return item ? { node: follow(item), offset: offsetOf(item) } : undefined;
    }
    if (!isMap(parent)) return undefined;
    const own = pairsOf(parent).get(String(step));
    if (own) return { node: follow(own.value), offset: offsetOf(own.key) };
    const merged = follow(pairsOf(parent).get("<<")?.value);
    return (isSeq(merged) ? merged.items : [merged]).map((base) => child(follow(base), step)).find(Boolean);
  };

  return path.reduce<Located>((found, step) => child(found.node, step) ?? { node: undefined, offset: found.offset }, {
    node: document.contents,
    offset: offsetOf(document.contents),
  });
}

type Pairs = Map<string, { key: unknown; value: unknown }>;
const pairsByMap = new WeakMap<object, Pairs>();

/** Indexed once, so that many problems in one large mapping do not each search it. */
function pairsOf(map: { items: { key: unknown; value: unknown }[] }): Pairs {
  const nameOf = (key: unknown) =>
    isScalar(key) && typeof key.value === "symbol" ? "<<" : String(isScalar(key) ? key.value : key);
  return pairsByMap.getOrInsertComputed(map, () => new Map(map.items.map((pair) => [nameOf(pair.key), pair])));
}
