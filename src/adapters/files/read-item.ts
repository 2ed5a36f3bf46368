import { basename } from "node:path";
import { pathToFileURL } from "node:url";
import type { FilesSourceConfig } from "../../domain/config/types.ts";
import { type FieldValue, type Item, itemKey } from "../../domain/item.ts";
import { splitBody } from "./comments.ts";
import { FileProblem, type FrontMatter, lineOfKey, parseFrontMatter } from "./front-matter.ts";
import { EXPECTED, itemIdOf, keyTypesOf, listOf, valueOf } from "./values.ts";

export interface ItemFile {
  id: string;
  path: string;
  text: string;
  /** ISO time. */
  modifiedAt: string;
}

/** The item that one file describes, still without what depends on other files. Throws a `FileProblem`. */
export function readItem(config: FilesSourceConfig, file: ItemFile): Item {
  const matter = parseFrontMatter(file.text);
  checkId(matter, file.id);
  const url =
    config.webUrl?.replaceAll("{path}", encodeURIComponent(basename(file.path))).replaceAll("{ref}", "HEAD") ??
    pathToFileURL(file.path).href;

  const values = new Map<string, FieldValue | undefined>();
  const unknown = new Map<string, string>();
  for (const [key, type] of keyTypesOf(config)) {
    const value = valueOf(matter, key, type);
    if (value !== undefined) values.set(key, value);
    else unknown.set(key, `${file.path}:${lineOfKey(matter, key)}: "${key}" must be ${EXPECTED[type]}.`);
  }
  function derive(name: string, from: string, value = values.get(from)): void {
    const reason = unknown.get(from);
    if (reason) unknown.set(name, reason);
    else values.set(name, value);
  }
  const pr = String(valueOf(matter, "pr", "string"));
  derive("title", "title", values.get("title") ?? "");
  derive("work_branch", "branch");
  derive("work_pr", "pr");
  derive("work_pr_url", "pr", /^https?:/.test(pr) ? pr : null);

  const fields = {
    ...(Object.fromEntries(values) as Item["fields"]),
    ...splitBody(matter, config.commentsHeading),
    number: Number(file.id),
    id: Number(file.id),
    state: isClosed(matter, config) ? "closed" : "open",
    path: file.path,
    url,
    updated_at: file.modifiedAt,
  };
  return {
    sourceId: config.id,
    id: file.id,
    key: itemKey(config.id, file.id),
    type: "issue",
    url,
    title: String(values.get("title") ?? ""),
    createdAt: (values.get("created_at") as string | null | undefined) ?? null,
    updatedAt: file.modifiedAt,
    fields,
    ...(unknown.size > 0 && { unknown: Object.fromEntries(unknown) }),
  };
}

function checkId(matter: FrontMatter, id: string): void {
  const written = valueOf(matter, "id", "string");
  if (written === null || itemIdOf(String(written)) === id) return;
  throw new FileProblem(
    lineOfKey(matter, "id"),
    `"id" differs from the ${id} in the file's name. Correct or remove it.`,
  );
}

function isClosed(matter: FrontMatter, config: FilesSourceConfig): boolean {
  return Object.entries(config.closedWhen).some(([key, closing]) => {
    const values = listOf(matter, key);
    // Taken for open, a finished item could run again; taken for closed, it would free those that it blocks.
    if (!values) throw new FileProblem(lineOfKey(matter, key), `"${key}" must be ${EXPECTED.string}.`);
    const written = [...values, values.join(", ")].map((value) => value.toLowerCase());
    return closing.some((value) => written.includes(value.toLowerCase()));
  });
}
