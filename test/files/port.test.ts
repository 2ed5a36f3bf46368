import { appendFileSync, rmSync } from "node:fs";
import { sourceSuite } from "../support/source-suite.ts";
import { file, folderWith } from "./folder.ts";

sourceSuite("a folder of files", () => {
  const { source, write, read, path } = folderWith();
  let count = 0;
  return {
    source,
    add({ title = "An item", labels = [], closed = false, blockedBy = [] }) {
      const keys = { title, labels, blocked_by: blockedBy, status: closed ? "done" : "todo" };
      const lines = Object.entries(keys).map(([key, value]) => `${key}: ${JSON.stringify(value)}`);
      write(`${++count}.md`, file(lines.join("\n"), "Text.\n\n## Log\n"));
      return String(count);
    },
    close: (id) => write(`${id}.md`, read(`${id}.md`).replace("todo", "done")),
    remove: (id) => rmSync(path(`${id}.md`)),
    commentAsPerson: (id, text) =>
      appendFileSync(path(`${id}.md`), `\n### 2026-01-01T00:00:00Z — someone\n\n${text}\n`),
    comments: async (id) => (await source.get(id)).fields.comments.map(({ text }) => text),
  };
});
