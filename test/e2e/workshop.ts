// Pieces of config for the tests, the soak and the fixture generator. A worker's $HOME is its project's folder.
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { type Project, until } from "../support/project.ts";

/** A worker, hook action or condition. `script` is taken literally; `args` are templates, and arrive as $1, $2, ... */
export function sh(script: string, ...args: string[]) {
  return { type: "shell", command: "sh", args: ["-c", script.replace(/[{}]/g, "$&$&"), "sh", ...args] };
}

export const comment = (message: string) => ({ type: "source.comment", message });
export const relabel = (labels: { add?: string[]; remove?: string[] }) => ({ type: "source.update", labels });
export const hasLabel = (value: string) => ({ field: "labels", operator: "contains", value });

/** Shell code that waits until the test calls `open` with this name. */
export const waitAt = (gate: string) => `until [ -e "$HOME/${gate}" ]; do [ -d "$HOME" ] || exit 99; sleep 0.05; done`;
export const open = (project: Project, gate: string) => writeFileSync(join(project.dir, gate), "");

/** Shell code that adds a line to a file, which the test reads with `notes`. */
export const note = (file: string, text = "$ADISPATCH_RUN_ID") => `echo "${text}" >>"$HOME/${file}"`;

export function notes(project: Project, file: string): string[] {
  const path = join(project.dir, file);
  return existsSync(path) ? readFileSync(path, "utf8").split("\n").slice(0, -1) : [];
}

export function untilNoted(project: Project, file: string, count = 1): Promise<string[]> {
  return until(() => notes(project, file).length >= count && notes(project, file), `${count} line(s) in ${file}`);
}

/** Shell code that writes the result file. */
export function result(content: object): string {
  return `printf '%s' '${JSON.stringify({ schema_version: 1, ...content })}' >"$ADISPATCH_RESULT_FILE"`;
}

export const event = (content: object) => `echo '@@ADISPATCH_EVENT ${JSON.stringify(content)}'`;
export const item = (frontMatter: object, body = "") => `---\n${stringify(frontMatter)}---\n${body}`;

/** The files of these workflows, by id. One is manual unless it has a trigger. */
export function workflows(byId: Record<string, object>) {
  const files = Object.entries(byId).map(([id, rest]) => [
    `workflows/${id}.yaml`,
    { id, trigger: { type: "manual" }, ...rest },
  ]);
  return Object.fromEntries(files);
}

/** The keys of a workflow on the source `items` that takes the items with this label. */
export const onLabel = (label: string) => ({ trigger: { type: "source", source: "items" }, filter: hasLabel(label) });

/** The poll is so rare that a test which passes has not waited for one. */
export function basics(settings: object = {}) {
  return {
    "config.yaml": { scheduler: { polling_interval: "1h", max_concurrent: 100 }, ...settings },
    "sources.yaml": { sources: { items: { type: "files", path: "items" } } },
    "items/README.md": "",
  };
}

/** The texts of an item's comments, without their markers. */
export function commentsOn(project: Project, number: number, folder = "items"): string[] {
  const entries = project.read(`${folder}/${number}.md`).matchAll(/^### .*\n\n([^]*?)\n\n<!-- adispatchd:/gm);
  return [...entries].map(([, text]) => text);
}

export function isAlive(pid: number | string): boolean {
  try {
    return !execFileSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" }).includes("Z");
  } catch {
    return false;
  }
}

/** Every file below `dir`, with its size. Files that vanish meanwhile are left out. */
export function filesBelow(dir: string): { path: string; size: number }[] {
  try {
    return readdirSync(dir).flatMap((name) => {
      const path = join(dir, name);
      const stat = statSync(path, { throwIfNoEntry: false });
      return stat?.isDirectory() ? filesBelow(path) : stat ? [{ path, size: stat.size }] : [];
    });
  } catch (error) {
    if (error.code === "ENOENT") return [];
    throw error;
  }
}

export const bytesBelow = (dir: string) => filesBelow(dir).reduce((sum, { size }) => sum + size, 0);
