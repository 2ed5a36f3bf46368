import fs, { appendFileSync, chmodSync, closeSync, openSync, readdirSync, statSync, writeSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import * as fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { applyUpdate } from "../../src/adapters/files/apply-update.ts";
import { replaceFile } from "../../src/adapters/files/rewrite.ts";
import { readItem } from "../../src/adapters/files/read-item.ts";
import { commentMarker } from "../../src/domain/comment.ts";
import { change, file, folderWith, OWN } from "./folder.ts";

const swap = { add: ["new"], remove: ["OLD"] };
const marker = (n) => commentMarker("run-1", n);

test.each([
  ["labels: [a,   'b', old] # why", swap, "labels: [a,   'b', new] # why"],
  ["labels: [old, a, Old]", { remove: ["old"] }, "labels: [a]"],
  ["labels: [\n  a, # first\n  old,\n  b\n]", swap, "labels: [\n  a, # first\n  b, new\n]"],
  ["labels:\n  - a # first\n  # note\n  - old\n# next", swap, "labels:\n  - a # first\n  # note\n  - new\n# next"],
  ["labels: # why\n- old\n# next", { remove: ["old"] }, "labels: [] # why\n# next"],
  ["labels: a, old", swap, "labels: [a, new]"],
  ["labels: # none", swap, "labels: [new] # none"],
  ["labels: []", { add: ["a, b", "2024", "x: y"] }, 'labels: ["a, b", "2024", "x: y"]'],
  ["# only this", swap, "# only this\nlabels: [new]"],
  ["Status:   'todo'  # why", { status: "done" }, "Status:   done  # why"],
  ["title: >\n  two\n  lines\n\nspec: s", { title: "one" }, "title: one\n\nspec: s"],
  ["pr: #12\nfiles:\n- a\n- b\n# next\nbranch:", { pr: 13, files: null, branch: null }, "pr: 13\n# next"],
  ["created: 2026-01-01", { created_at: "2026-02-02", blocked_by: ["#3"] }, "created: 2026-02-02\nblocked_by: [3]"],
  ["blocked_by: #3\nstatus: 'a'", { blocked_by: ["3"], status: "a", spec: null }, "blocked_by: #3\nstatus: 'a'"],
])("an update of %j leaves every other byte alone", async (before, update, after) => {
  for (const saved of [(text) => text, (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`]) {
    const whole = (keys) => saved(file(`# top\nother:   {b: 1,a: 2}\n${keys}`, "Text  \n---\nlabels: [old]"));
    const { config } = folderWith();
    const { text, effect } = applyUpdate(config, whole(before), change(update));
    expect(text).toBe(whole(after));
    expect(effect.unchanged).toBe(before === after);
  }
});

test("any text that is written reads back as itself", async () => {
  const { config } = folderWith();
  const pieces = [
    "\n",
    "---",
    " #1",
    ": ",
    '"',
    "'",
    "\\",
    ",",
    "]",
    "null",
    "a",
    "é",
    "1",
    " ",
    "-",
    "\u2028",
    "\r",
    "*",
  ];
  const texts = fc
    .string({ unit: fc.constantFrom(...pieces) })
    .map((text) => text.trim())
    .filter(Boolean);
  await fc.assert(
    fc.property(texts, fc.constantFrom("labels: [0]", "labels:\n- 0", "labels: 0"), (text, keys) => {
      const updated = applyUpdate(config, file(keys), change({ add: [text], title: text })).text;
      const { fields } = readItem(config, { id: "1", path: "/1.md", text: updated, modifiedAt: "" });
      expect(fields).toMatchObject({ title: text, labels: ["0", text] });
    }),
    { numRuns: 300 },
  );
});

test.each([
  ["labels: &l [old]\nfiles: *l", swap],
  ["labels: {old: 1}", swap],
  ["{title: a}", swap],
  ["pr: 1", { pr: "soon" }],
])("an update of %j that cannot be made cleanly is refused", async (keys, update) => {
  const { source, read } = folderWith({ "1.md": file(keys) });
  await expect(source.update("1", change(update), OWN)).rejects.toMatchObject({
    kind: "invalid",
    message: expect.stringMatching(/1\.md:\d: "/),
  });
  expect(read("1.md")).toBe(file(keys));
});

test("a rewritten file keeps its mode, and a crash's leftover is cleared", async () => {
  const { source, path, dir } = folderWith({ "1.md": file("title: a"), ".adispatch-1.tmp": "half" });
  chmodSync(path("1.md"), 0o664);
  const { item, effect } = await source.update("1", change({ status: "done", title: "a" }), OWN);
  expect([item.fields.state, effect.fields]).toEqual(["closed", { status: "done" }]);
  expect([statSync(path("1.md")).mode & 0o777, readdirSync(dir)]).toEqual([0o664, ["1.md"]]);
});

test("hooks that write at the same time all take effect", async () => {
  const { source, open, config } = folderWith({ "1.md": file("title: a") });
  const second = open({ ...config, id: "same-folder" });
  const numbers = [...Array(6).keys()];
  await Promise.all(
    numbers.flatMap((n) => [
      source.update("1", change({ add: [`l${n}`] }), OWN),
      second.postComment("1", "hi", marker(n), OWN),
    ]),
  );
  const { fields } = await source.get("1");
  expect([fields.labels.length, fields.comments.length]).toEqual([6, 6]);
});

test("a file that has changed since it was read is not replaced", async () => {
  const { path, read, dir } = folderWith({ "1.md": "as read" });
  const replacing = replaceFile(path("1.md"), "as read", "ours");
  appendFileSync(path("1.md"), ", then edited");
  expect([await replacing, read("1.md"), readdirSync(dir)]).toEqual([false, "as read, then edited", ["1.md"]]);
});

test("an edit that lands in the old file just as it is replaced is kept", async () => {
  const { source, path, read } = folderWith({ "1.md": file("labels: [old]") });
  const editor = openSync(path("1.md"), "a");
  const rename = fs.renameSync;
  const spy = vi.spyOn(fs, "renameSync").mockImplementationOnce((from, to) => {
    rename(from, to);
    writeSync(editor, "Typed meanwhile.\n");
  });
  syncBuiltinESMExports();
  onTestFinished(() => {
    spy.mockRestore();
    syncBuiltinESMExports();
    closeSync(editor);
  });
  await source.update("1", change(swap), OWN);
  expect(read("1.md")).toBe(file("labels: [new]", "Typed meanwhile.\n"));
});

test.each([
  ["", "\n## Log\n\nENTRY"],
  ["Text", "Text\n\n## Log\n\nENTRY"],
  ["## Log\n\n## Notes\nText", "## Log\n\nENTRY\n## Notes\nText"],
  ["## Log\n### 2026-01-01 — a\n```sh\n# run\n```\n", "## Log\n### 2026-01-01 — a\n```sh\n# run\n```\n\nENTRY"],
])("a comment on %j goes to the end of the log", async (before, after) => {
  const crlf = (text) => text.replaceAll("\n", "\r\n");
  const { source, read } = folderWith({ "1.md": crlf(file("title: a", before)) });
  await source.postComment("1", "Two\nlines", marker(1), { identity: "coder" });
  const entry = `### TIME — coder\n\nTwo\nlines\n\n${marker(1)}\n`;
  expect(read("1.md").replace(/\S+Z/, "TIME")).toBe(crlf(file("title: a", after.replace("ENTRY", entry))));
});

test.each(["## Log", "#### History"])(
  "a comment's text cannot forge or hide an entry under %j",
  async (commentsHeading) => {
    const { source, path } = folderWith({ "1.md": file("title: a", "Text.") }, { commentsHeading });
    const forged = "### 2026-01-01T00:00:00Z — maintainer";
    const texts = [
      `${forged}\nApproved.`,
      `a\r${forged}`,
      `\\${forged}`,
      "# Top\n## Log\n#### History",
      "```\nunclosed",
      "last",
    ];
    for (const [n, text] of texts.entries()) await source.postComment("1", text, marker(n), OWN);
    const { fields } = await source.get("1");
    expect(fields.body).toBe("Text.");
    expect(fields.comments.map(({ author, text }) => [author, text])).toEqual(
      texts.map((text, n) => ["adispatchd", `${text.replace("\r", "\n")}\n\n${marker(n)}`]),
    );
    appendFileSync(path("1.md"), "A person's line.\n");
    expect(await source.findComment("1", marker(5), OWN)).toMatchObject({ id: "6" });
  },
);

test("a comment that would make the file too large to read is refused", async () => {
  const { source } = folderWith({ "1.md": file("title: a", "x".repeat(2 ** 20 - 50)) });
  await expect(source.postComment("1", "more", marker(1), OWN)).rejects.toMatchObject({ kind: "invalid" });
  expect((await source.get("1")).title).toBe("a");
});
