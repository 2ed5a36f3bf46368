// The ways in which YAML reads a file differently from how its author meant it, each with the fix.
import { type Document, isMap, isScalar, type Scalar, visit, type YAMLError, type YAMLMap } from "yaml";
import { MAX_YAML_DEPTH } from "../shared/yaml-documents.ts";

const MAX_ALIASES = 100;

export const TOO_DEEP = `values are nested more than ${MAX_YAML_DEPTH} levels deep.`;
export const TOO_MANY_ALIASES = `aliases are expanded more than ${MAX_ALIASES} times.`;

const ODD_SPACE = /[\u00a0\u2000-\u200b\u202f\u3000\ufeff]/;
const ODD_SPACE_FIX = "There is a non-breaking or invisible space on this line. Replace it with a normal one.";
const STAR_FIX = 'A value that starts with "*" needs quotes, as in "*/5 * * * *".';

export interface Pitfall {
  offset: number;
  message: string;
  /** It may be meant as written, so it is only a warning. */
  harmless?: boolean;
}

/** By what the faulty line looks like. The first match counts. */
const FIXES: [RegExp, string][] = [
  [/^ *\t/, "Indent with spaces, not tabs."],
  [ODD_SPACE, ODD_SPACE_FIX],
  [/^```/, "Remove the lines with ```, which belong to Markdown."],
  [/^(<{7}|={7}|>{7})/, "Resolve the merge conflict."],
  [/[:,[-] ?\*/, STAR_FIX],
  [/[:,[-] ?[@`%!]/, 'A value that starts with "@", "`", "%" or "!" needs quotes.'],
  [/(?<!["'])\{ ?[\w.]+ ?\}/, 'Text with a placeholder in it needs quotes, as in "{item.title}".'],
  [/".*\\/, "Inside \"double quotes\" a backslash is an escape. Use 'single quotes'."],
  [/[[{].* #/, 'A value with "#" in it needs quotes.'],
  [/^[^:]*: +[^\s"'{[].*:( |$)/, 'Text with ": " in it needs quotes.'],
];

export function syntaxPitfall({ message, pos: [offset] }: YAMLError, text: string): Pitfall {
  const start = text.lastIndexOf("\n", offset - 1) + 1;
  const [line = ""] = text.slice(start, start + 500).split("\n");
  const fix =
    FIXES.find(([looks]) => looks.test(line))?.[1] ?? "Check the indentation and the quotes here and just above.";
  return { offset, message: `not valid YAML (${message.slice(0, 100)}). ${fix}` };
}

export function findPitfalls(document: Document, text: string): Pitfall[] {
  const pitfalls: Pitfall[] = [];
  const anchors = new Set<string | undefined>();
  let aliases = 0;
  visit(document, {
    Value(_, node) {
      anchors.add(node.anchor);
      pitfalls.push(...pitfallsOf(node, text));
    },
    Alias(_, { source, range }) {
      const offset = range?.[0] ?? 0;
      if (!anchors.has(source)) pitfalls.push({ offset, message: `there is no anchor &${source} above. ${STAR_FIX}` });
      if (++aliases <= MAX_ALIASES) return;
      pitfalls.push({ offset, message: TOO_MANY_ALIASES });
      return visit.BREAK;
    },
  });
  return pitfalls;
}

function pitfallsOf(node: unknown, text: string): Pitfall[] {
  if (isScalar(node)) return node.type === "PLAIN" ? unquotedPitfalls(node, text) : [];
  return isMap(node) ? keyPitfalls(node) : [];
}

function keyPitfalls(map: YAMLMap): Pitfall[] {
  const seen = new Set<string>();
  return map.items.flatMap(({ key }) => {
    if (!isScalar(key) || typeof key.value === "symbol") return [];
    const name = String(key.value);
    const offset = key.range?.[0] ?? 0;
    if (name === "__proto__") return [{ offset, message: "__proto__ cannot be used as a key." }];
    if (seen.has(name)) return [{ offset, message: `the key "${name}" is given twice. Keep one of them.` }];
    seen.add(name);
    return [];
  });
}

function unquotedPitfalls({ value, source = "", range }: Scalar, text: string): Pitfall[] {
  const [offset = 0, end = 0] = range ?? [];
  const [, lost] = /^ *(#(?:\d+|\{[\w. ]+\}))/.exec(text.slice(end, end + 40)) ?? [];
  if (lost && (typeof value === "string" || source === "")) {
    const message = `YAML reads ${lost} and what follows as a comment. Put the value in quotes, or a space after the "#".`;
    return [{ offset, message, harmless: source !== "" && !lost.includes("{") }];
  }
  if (/^[“„‘].*[”“’]$/.test(source)) {
    return [{ offset, message: "curly quotes become part of the value in YAML. Use straight ones." }];
  }
  const edges = `${source.at(0)}${source.at(-1)}${/:(.)/.exec(source)?.[1]}`;
  return ODD_SPACE.test(edges) ? [{ offset, message: ODD_SPACE_FIX }] : [];
}
