import fs, { mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { eventually } from "../support/eventually.ts";
import { ALL, change, file, folderWith, OWN } from "./folder.ts";

const READY = file("labels: [ready]");
const BLOCKED = file("blocked_by: 1");

test.each([true, false])("a save is reported with the items that it blocks (listed before: %s)", async (listed) => {
  const { source, write, watch } = folderWith({ "1.md": READY, "2.md": BLOCKED, "3.md": READY });
  const reports = watch();
  if (listed) await source.list(ALL);
  write("1.md", file("status: done"));
  await eventually(() => expect(new Set(reports)).toEqual(new Set(["1", "2"])));
  expect((await source.list(ALL)).find(({ id }) => id === "2").fields["dependencies.blocked"]).toBe(false);
});

test("new files, deleted files and a hook's own writes are reported", async () => {
  const { source, write, watch, path } = folderWith({ "1.md": READY, "2.md": BLOCKED, "3.md": READY });
  const reports = watch();
  await source.list(ALL);
  write("4-new.md", READY);
  rmSync(path("3.md"));
  await source.update("1", change({ status: "done" }), OWN);
  await eventually(() => expect(new Set(reports)).toEqual(new Set(["1", "2", "3", "4"])));
  expect((await source.list(ALL)).map(({ id }) => id).sort()).toEqual(["1", "2", "4"]);
});

test("one change does not read the other files", async () => {
  vi.useFakeTimers({ toFake: ["performance"] });
  const { source, write, watch, dir } = folderWith(
    Object.fromEntries([...Array(200).keys()].map((n) => [`${n}.md`, READY])),
  );
  const reports = watch();
  await source.list(ALL);
  const spies = ["lstatSync", "readFileSync", "readdirSync"].map((name) => vi.spyOn(fs, name));
  syncBuiltinESMExports();
  onTestFinished(() => {
    vi.useRealTimers();
    vi.restoreAllMocks();
    syncBuiltinESMExports();
  });
  write("7.md", file("labels: [other]"));
  await eventually(() => expect(reports).toContain("7"));
  await source.get("7");
  expect(await source.list({ state: "open", labels: ["other"] })).toHaveLength(1);
  const looked = spies
    .flatMap((spy) => spy.mock.calls.map(([path]) => String(path)))
    .filter((path) => path.startsWith(dir));
  expect(new Set(looked)).toEqual(new Set([join(dir, "7.md")]));
});

const SAVES = {
  "truncates, then writes": [({ write }) => write("1-a.md", ""), "1-a.md"],
  "writes in two parts": [({ write }) => write("1-a.md", "---\nlabels: []\n"), "1-a.md"],
  "renames away, then creates": [({ path }) => renameSync(path("1-a.md"), path("1-a.md~")), "1-a.md"],
  "deletes, then creates under another slug": [({ path }) => rmSync(path("1-a.md")), "1-b.md"],
};

test.each(
  Object.keys(SAVES).flatMap((how) => [
    [how, true],
    [how, false],
  ]),
)("an editor that %s never makes an item look gone, unlabelled or unblocked (watched: %s)", async (how, watched) => {
  const [begin, name] = SAVES[how];
  const folder = folderWith({ "1-a.md": READY, "2.md": BLOCKED }, { settleMs: 60_000 });
  const { source, logged } = folder;
  if (watched) folder.watch();
  const before = await source.list(ALL);
  begin(folder);
  const asked = Promise.all([source.get("1"), source.get("2")]);
  expect(await source.list(ALL)).toEqual(before);
  folder.write(name, file("labels: [ready, saved]"));
  const [saved, dependent] = await asked;
  expect([saved.fields.labels, dependent.fields["dependencies.blocked"]]).toEqual([["ready", "saved"], true]);
  expect([logged, source.warnings()]).toEqual([[], []]);
});

test("a hook waits for a save that is under way, and keeps it", async () => {
  const { source, write, read } = folderWith({ "1.md": READY }, { settleMs: 60_000 });
  write("1.md", "");
  const updating = source.update("1", change({ add: ["coding"] }), OWN);
  await source.list(ALL);
  write("1.md", file("labels: [ready]", "New text."));
  await updating;
  expect(read("1.md")).toBe(file("labels: [ready, coding]", "New text."));
});

test("a file that stays broken is reported and dropped from listings", async () => {
  const { source, write, watch, logged } = folderWith({ "1.md": READY, "2.md": BLOCKED });
  const reports = watch();
  await source.list(ALL);
  write("1.md", "---\nlabels: [ready\n---\n");
  await eventually(() => expect(new Set(reports)).toEqual(new Set(["1", "2"])));
  expect(await source.list(ALL)).toMatchObject([{ id: "2", fields: { "dependencies.status": "unknown" } }]);
  expect(logged).toEqual([expect.stringContaining("1.md:2: ")]);
});

test.each([
  ["moved away", ({ dir }) => (renameSync(dir, `${dir}.old`), mkdirSync(dir))],
  ["deleted", ({ dir }) => (rmSync(dir, { recursive: true }), mkdirSync(dir))],
  [
    "swapped for a link",
    ({ dir }) => (mkdirSync(`${dir}.new`), renameSync(dir, `${dir}.old`), symlinkSync(`${dir}.new`, dir)),
  ],
])("watching goes on after the folder was %s", async (_, replace) => {
  const folder = folderWith({ "1.md": READY }, { settleMs: 60_000 });
  const reports = folder.watch();
  await folder.source.list(ALL);
  replace(folder);
  await eventually(() => expect(reports).toContain("all"));
  expect(await folder.source.list(ALL)).toMatchObject([{ id: "1" }]);
  folder.write("5.md", READY);
  await eventually(() => expect(reports).toContain("5"));
});

test("a folder that appears later is noticed", async () => {
  const { dir, source, watch } = folderWith();
  rmSync(dir, { recursive: true });
  const reports = watch();
  await expect(source.list(ALL)).rejects.toMatchObject({ kind: "outage" });
  mkdirSync(dir);
  writeFileSync(join(dir, "1.md"), READY);
  await eventually(() => expect(reports).toContain("all"));
  expect(await source.list(ALL)).toHaveLength(1);
});
