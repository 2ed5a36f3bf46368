import { isDeepStrictEqual } from "node:util";
import { isSeq } from "yaml";
import type { FilesSourceConfig, ItemUpdate } from "../../domain/config/types.ts";
import { isSameLabel } from "../../domain/filter/pushdown.ts";
import type { FieldValue } from "../../domain/item.ts";
import type { ActionEffect } from "../../domain/records.ts";
import { entryOf, FileProblem, type FrontMatter, lineOfKey, parseFrontMatter, textOf } from "./front-matter.ts";
import { addEntry, appendToList, type List, removeEntry, removeFromList, replaceValue } from "./splice.ts";
import { EXPECTED, itemIdOf, type KeyType, keyTypesOf, listOf, resolved, valueOf } from "./values.ts";

/** The file's text with only those labels and fields changed that differ. Throws a `FileProblem`. */
export function applyUpdate(
  config: FilesSourceConfig,
  text: string,
  update: ItemUpdate,
): { text: string; effect: ActionEffect } {
  let matter = parseFrontMatter(text);
  const { add, remove } = update.labels;
  const labelsAdded: string[] = [];
  const labelsRemoved: string[] = [];
  for (const label of add) {
    if (labelsOf(matter).some(sameAs(label))) continue;
    matter = withLabel(matter, label);
    labelsAdded.push(label);
  }
  for (const label of remove.filter((unwanted) => !add.some(sameAs(unwanted)))) {
    const present = labelsOf(matter).filter(sameAs(label));
    for (const written of present) matter = withoutLabel(matter, written);
    labelsRemoved.push(...present.slice(0, 1));
  }

  const types = keyTypesOf(config);
  const changed = Object.entries(update.fields).filter(([key, value]) => {
    const before = matter;
    matter = withField(matter, key, types.get(key) ?? "string", value);
    return matter !== before;
  });
  const fields = changed.length > 0 && { fields: Object.fromEntries(changed) };
  return { text: matter.text, effect: { labelsAdded, labelsRemoved, ...fields, unchanged: matter.text === text } };
}

function sameAs(label: string): (other: string) => boolean {
  return (other) => isSameLabel(other.trim(), label.trim());
}

function labelsOf(matter: FrontMatter): string[] {
  const labels = listOf(matter, "labels");
  if (!labels) throw problemAt(matter, "labels", `"labels" must be ${EXPECTED["string[]"]}.`);
  return labels;
}

function labelList(matter: FrontMatter): List | null {
  const node = entryOf(matter, "labels")?.value;
  return isSeq(node) && node.items.length > 0 ? (node as List) : null;
}

function withLabel(matter: FrontMatter, label: string): FrontMatter {
  const [list, labels] = [labelList(matter), [...labelsOf(matter), label.trim()]];
  return withLabels(matter, labels, list && appendToList(matter, list, label));
}

function withoutLabel(matter: FrontMatter, label: string): FrontMatter {
  const [list, labels] = [labelList(matter), labelsOf(matter)];
  labels.splice(labels.indexOf(label), 1);
  const item = list?.items.find((node) => textOf(resolved(matter, node)) === label);
  return withLabels(matter, labels, list && item && labels.length > 0 ? removeFromList(matter, list, item) : null);
}

/** Takes the edit within the list if there is one, and otherwise writes the list anew. */
function withLabels(matter: FrontMatter, labels: string[], editedInPlace: string | null): FrontMatter {
  const next = checked(matter, "labels", editedInPlace ?? textWith(matter, "labels", labels));
  if (!isDeepStrictEqual(listOf(next, "labels"), labels)) throw cannotEdit(matter, "labels");
  return next;
}

function withField(matter: FrontMatter, key: string, type: KeyType, value: FieldValue): FrontMatter {
  const entry = entryOf(matter, key);
  if (value === null)
    return entry ? withField(checked(matter, key, removeEntry(matter, entry)), key, type, null) : matter;
  const asNumbers = type === "item numbers" && [value].flat().map((id) => Number(itemIdOf(String(id))));
  const next = checked(matter, key, textWith(matter, key, (asNumbers || value) as FieldValue));
  const written = valueOf(next, key, type);
  if (written === undefined || (asNumbers && asNumbers.includes(NaN))) {
    throw problemAt(matter, key, `"${key}" cannot be set to ${JSON.stringify(value)}: it must be ${EXPECTED[type]}.`);
  }
  // A pull request's URL says more than its number.
  const comparedAs = type === "pull request" && /^https?:/.test(String(value)) ? "string" : type;
  return isDeepStrictEqual(valueOf(next, key, comparedAs), valueOf(matter, key, comparedAs)) ? matter : next;
}

function textWith(matter: FrontMatter, key: string, value: FieldValue): string {
  const entry = entryOf(matter, key);
  return entry ? replaceValue(matter, entry, value) : addEntry(matter, key, value);
}

/** YAML has more forms than a splice can foresee, such as anchors. An edit that would reach further is refused. */
function checked(before: FrontMatter, key: string, text: string): FrontMatter {
  try {
    const after = parseFrontMatter(text);
    const name = textOf((entryOf(before, key) ?? entryOf(after, key))?.key);
    const others = ({ document }: FrontMatter) =>
      [...((document.toJS({ mapAsMap: true }) as Map<unknown, unknown> | null) ?? [])].filter(
        ([other]) => other !== name,
      );
    if (isDeepStrictEqual(others(before), others(after))) return after;
  } catch {
    // Refused below, with the place in the file as it is.
  }
  throw cannotEdit(before, key);
}

function cannotEdit(matter: FrontMatter, key: string): FileProblem {
  const fix = 'Write each key as "key: value" on a line of its own, without anchors.';
  return problemAt(matter, key, `"${key}" cannot be changed without harming the rest of the front matter. ${fix}`);
}

function problemAt(matter: FrontMatter, key: string, message: string): FileProblem {
  return new FileProblem(lineOfKey(matter, key), message);
}
