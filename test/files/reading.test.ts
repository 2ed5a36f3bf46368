import { mkdirSync, rmSync, symlinkSync, utimesSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { FILE_FIELDS } from "../../src/domain/filter/fields.ts";
import { eventually } from "../support/eventually.ts";
import { ALL, file, folderWith } from "./folder.ts";

const DECLARED = {
  fields: { points: "number", urgent: "boolean", due: "date", team: "string[]", constructor: "string" },
};
const FULL = file(
  "id: 7\ntitle: Fix it\nstatus: todo\nlabels: [a, b]\nblocked_by: [2]\nbranch: fix\npr: https://example.com/o/r/pull/5\ncreated: 2026-03-01",
  "\nThe text.\n\n## Log\n\n### 2026-03-02T10:00:00Z — someone\n\nA note.\n\n## Later\n\nMore.\n",
);

test("a file gives every field that filters know", async () => {
  const { source, path } = folderWith({ "007-fix it.md": FULL, "2.md": file("status: Done") });
  utimesSync(path("007-fix it.md"), 1e9, 1e9);
  const item = await source.get("7");
  expect(item).toMatchObject({
    key: "todo:7",
    createdAt: "2026-03-01T00:00:00.000Z",
    updatedAt: "2001-09-09T01:46:40.000Z",
  });
  expect(item.fields).toEqual({
    number: 7,
    id: 7,
    title: "Fix it",
    state: "open",
    status: "todo",
    milestone: null,
    branch: "fix",
    spec: null,
    pr: 5,
    work_branch: "fix",
    work_pr: 5,
    work_pr_url: "https://example.com/o/r/pull/5",
    labels: ["a", "b"],
    blocked_by: ["2"],
    files: [],
    body: "The text.\n\n## Later\n\nMore.",
    comments: [{ at: "2026-03-02T10:00:00Z", author: "someone", text: "A note." }],
    path: path("007-fix it.md"),
    url: pathToFileURL(path("007-fix it.md")).href,
    created_at: item.createdAt,
    updated_at: item.updatedAt,
    "dependencies.status": "ok",
    "dependencies.blocked": false,
    "dependencies.blocked_by_total": 1,
    "dependencies.blocked_by_open": 0,
  });
  expect(Object.keys(item.fields).sort()).toEqual([...FILE_FIELDS.keys()].sort());
  expect((await source.get("2")).fields).toMatchObject({ state: "closed", title: "", labels: [], created_at: null });
});

test.each([
  ["CRLF", FULL.replaceAll("\n", "\r\n")],
  ["a BOM", `\ufeff${FULL}`],
  ["blank lines first", `\n \n${FULL}`],
  ["spaces after the dashes", FULL.replaceAll("---", "--- ")],
  ["no-break spaces after its keys", FULL.replaceAll(": ", ":\u00a0")],
  ["no last line end", FULL.trimEnd()],
  ["a hyphen in an entry's heading", FULL.replace("—", "-")],
])("a file saved with %s reads like a clean one", async (_, text) => {
  const [odd, clean] = await Promise.all(
    [text, FULL].map((content) => folderWith({ "7.md": content }).source.get("7")),
  );
  const { path, url, updated_at } = clean.fields;
  expect({ ...odd.fields, path, url, updated_at }).toEqual(clean.fields);
});

test.each([
  ["blocked_by: #12", { blocked_by: ["12"] }],
  ["blocked_by: #12, #3 # soon", { blocked_by: ["12", "3"] }],
  ["blocked_by: [#12, '#3', 012]", { blocked_by: ["12", "3"] }],
  ["blocked_by: 12 3", { blocked_by: ["12", "3"] }],
  ["blocked_by:\n- #12\n#4 is done\n\n- #3", { blocked_by: ["12", "3"] }],
  ["blocked_by:\n  #12\n  #3", { blocked_by: ["12", "3"] }],
  ["Blocked-By: 12", { blocked_by: ["12"] }],
  ["blocked_by: # none", { blocked_by: [] }],
  ["pr: #12", { pr: 12, work_pr_url: null }],
  ["title: Follow up on #12", { title: "Follow up on #12" }],
  ["title: 2024", { title: "2024" }],
  ["milestone: 1.10", { milestone: "1.10" }],
  ["status: done #12 fixed it", { state: "closed" }],
  ["Status: DONE", { state: "closed" }],
  ["labels: 2024", { labels: ["2024"] }],
  ["labels: a, b c", { labels: ["a", "b c"] }],
  ['labels: "a, b"', { labels: ["a, b"] }],
  ["labels:", { labels: [] }],
  ["team: &t [x]\nlabels: *t", { labels: ["x"], team: ["x"] }],
  ["points: '1.5'\nurgent: yes", { points: 1.5, urgent: true, constructor: null }],
  ["due: 2026-03-01 09:30 +02:00", { due: "2026-03-01T07:30:00.000Z" }],
])("%j is read as it is meant", async (keys, fields) => {
  const { source } = folderWith({ "1.md": file(keys) }, DECLARED);
  expect((await source.get("1")).fields).toMatchObject(fields);
});

test.each([
  ["labels: {a: 1}", "labels"],
  ["blocked_by: other/repo#3", "dependencies.blocked"],
  ["points: 1,5", "points"],
  ["due: 01/02/2026", "due"],
  ["due: 2026-02-30", "due"],
  ["pr: soon", "work_pr"],
])("%j leaves only that field unknown, and says where", async (keys, field) => {
  const { source, path, logged } = folderWith({ "1.md": file(`title: T\n${keys}`) }, DECLARED);
  const [item] = await source.list(ALL);
  expect(item.fields).not.toHaveProperty([field]);
  expect(item.title).toBe("T");
  expect(item.unknown[field]).toContain(`${path("1.md")}:3: `);
  expect([source.warnings(), logged]).toEqual([[item.unknown[field]], [item.unknown[field]]]);
});

test.each([
  ["no front matter", "# Title\n", /:1: .*no front matter/],
  ["nothing", "", /:1: .*no front matter/],
  ["no closing line", "---\ntitle: a\n", /:1: .*never ends/],
  ["a colon in a value", file("status: a\ntitle: Fix: this"), /:3: .*in quotes/],
  ["a key twice", file("title: a\r\ntitle: b"), /:3: .*twice/],
  ["a tab", file("labels:\n\t- a"), /:3: .*tab/],
  ["no space after the colon", file("status:done"), /:2: .*space/],
  ["another id", file("id: 2"), /:2: .*differs/],
  ["a status that is no text", file("status: {a: b}"), /:2: .*must be text/],
  ["Latin-1", Buffer.from(file("title: é"), "latin1"), /:2: .*UTF-8/],
  ["too much text", file("title: a", "x".repeat(2 ** 20)), /:1: .*1 MiB/],
  ["too much front matter", file("a: b\n".repeat(20_000)), /:1: .*65,536/],
  ["values 10,000 deep", file(`a: ${"[".repeat(10_000)}${"]".repeat(10_000)}`), /:2: .*more than 64 levels/],
  ["text after its closing dashes", "---\na: b\n--- c\n---\n", /:3: .*nothing else/],
  ["lone CRs", "---\rtitle: a\r---\r", /:1: .*lone CR/],
  ["a twin", ({ write }) => ["1-a.md", "01-b.md"].forEach((name) => write(name, file("title: a"))), /same number/],
  ["a link", ({ path }) => symlinkSync(path("2.md"), path("1.md")), /symbolic link/],
  ["a folder", ({ path }) => mkdirSync(path("1.md")), /not a regular file/],
])("a file with %s is skipped with one warning, and is never taken for gone", async (_, content, message) => {
  const folder = folderWith({ "2.md": file("blocked_by: 1") });
  const { source, logged } = folder;
  if (typeof content === "function") content(folder);
  else folder.write("1.md", content);
  const [other, ...rest] = await source.list(ALL);
  expect([other.id, rest]).toEqual(["2", []]);
  expect(other.fields["dependencies.status"]).toBe("unknown");
  expect(other.unknown["dependencies.blocked"]).toMatch(message);
  expect(source.warnings()).toEqual([expect.stringMatching(message)]);
  await expect(source.get("1")).rejects.toMatchObject({
    kind: "invalid",
    message: expect.stringContaining(folder.dir),
  });
  await source.list(ALL);
  expect(logged).toEqual(source.warnings());
});

test("a repaired file comes back", async () => {
  const { source, write, logged } = folderWith({ "1.md": "oops" });
  await source.list(ALL);
  await eventually(() => expect(logged).toHaveLength(1));
  write("1.md", file("title: a"));
  expect(await source.list(ALL)).toHaveLength(1);
  expect(source.warnings()).toEqual([]);
});

test("a misnamed file is pointed out, and an editor's own files are not", async () => {
  const names = ["12_fix.md", "README.md", "_template.md", ".1.md.swp", "1.md~", ".#1.md", "notes.txt"];
  const { source, path } = folderWith(Object.fromEntries(names.map((name) => [name, file("title: a")])));
  expect(await source.list(ALL)).toEqual([]);
  expect(source.warnings()).toEqual([expect.stringContaining(path("12_fix.md"))]);
  expect(await source.get("../items/README")).toBeNull();
});

test("a missing blocker is unknown, and a missing folder is an outage", async () => {
  const { source, dir } = folderWith({ "1.md": file("blocked_by: 9") });
  expect((await source.get("1")).unknown["dependencies.blocked"]).toMatch(/blocker 9 has no file/);
  rmSync(dir, { recursive: true });
  const outage = { kind: "outage", message: expect.stringContaining(dir) };
  await expect(source.list(ALL)).rejects.toMatchObject(outage);
  await expect(source.get("1")).rejects.toMatchObject(outage);
});

test("equal settings share one source, and other settings apply", async () => {
  const { source, open, config } = folderWith({ "1-a b.md": file("archived: true") });
  expect(open(structuredClone(config))).toBe(source);
  const other = open({ ...config, closedWhen: { archived: ["true"] }, webUrl: "https://example.com/items/{path}" });
  expect(await other.get("1")).toMatchObject({
    url: "https://example.com/items/1-a%20b.md",
    fields: { state: "closed" },
  });
  expect((await source.list(ALL))[0]).toBe((await source.list(ALL))[0]);
});
