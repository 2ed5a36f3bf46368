import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { createFilesSources } from "../../src/adapters/files/files-source.ts";
import { scratchDir } from "../support/scratch.ts";

export const OWN = { identity: null };
export const ALL = { state: "all", labels: [] };
export const file = (keys, body = "") => `---\n${keys}\n---\n${body}`;
export const change = ({ add = [], remove = [], ...fields }) => ({ labels: { add, remove }, project: {}, fields });

/** A files source on a new folder that holds `files`. */
export function folderWith(files = {}, { settleMs = 30, ...settings } = {}) {
  const root = scratchDir();
  const dir = join(root, "items");
  mkdirSync(dir);
  const path = (name) => join(dir, name);
  const write = (name, text) => writeFileSync(path(name), text);
  for (const [name, text] of Object.entries(files)) write(name, text);

  const logged = [];
  const config = {
    id: "todo",
    type: "files",
    vars: {},
    path: dir,
    closedWhen: { status: ["done", "closed"] },
    commentsHeading: "## Log",
    fields: {},
    webUrl: null,
    ...settings,
  };
  const open = createFilesSources({ logger: { warn: (message) => logged.push(message) }, settleMs });
  const source = open(config);
  function watch() {
    const reports = [];
    onTestFinished(source.watch((ids) => reports.push(...[ids].flat())));
    return reports;
  }
  return {
    root,
    dir,
    path,
    write,
    read: (name) => readFileSync(path(name), "utf8"),
    logged,
    config,
    open,
    source,
    watch,
  };
}
