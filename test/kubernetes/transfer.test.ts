import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { pack } from "tar-stream";
import { expect, test } from "vitest";
import { unpack } from "../../src/adapters/kubernetes/archive.ts";
import { merge } from "../../src/adapters/kubernetes/transfer.ts";
import { scratchDir } from "../support/scratch.ts";

function folders() {
  const root = scratchDir();
  const [incoming, workspace, outside] = ["incoming", "workspace", "outside"].map((name) => join(root, name));
  for (const dir of [workspace, outside]) mkdirSync(dir);
  writeFileSync(join(outside, "precious"), "untouched");
  const expectNothingOutside = () => {
    expect(readdirSync(root).sort()).toEqual(["incoming", "outside", "workspace"]);
    expect(readdirSync(outside)).toEqual(["precious"]);
    expect(readFileSync(join(outside, "precious"), "utf8")).toBe("untouched");
    expect(lstatSync(join(outside, "precious")).nlink).toBe(1);
  };
  return { incoming, workspace, outside, expectNothingOutside };
}

function bytesOf(headers) {
  const archive = pack();
  for (const header of headers) archive.entry(header, header.type ? undefined : "from the pod");
  archive.finalize();
  return buffer(archive);
}

const archiveOf = async (...headers) => Readable.from([await bytesOf(headers)]);
const folder = (name) => ({ name, type: "directory" });
const symlink = (name, linkname) => ({ name, type: "symlink", linkname });

test.each([
  ["a parent path", () => [{ name: "../outside/new" }]],
  ["a parent path below a folder", () => [folder("a"), { name: "a/../../outside/new" }]],
  ["an absolute path", (outside) => [{ name: `${outside}/new` }]],
  ["a file below a symlink", (outside) => [symlink("a", outside), { name: "a/new" }]],
  ["a folder over a symlink", (outside) => [symlink("a", outside), folder("a"), { name: "a/new" }]],
  ["a file over a symlink", (outside) => [symlink("a", `${outside}/precious`), { name: "a" }]],
  ["a symlink over a folder", (outside) => [folder("a"), symlink("a", outside), { name: "a/new" }]],
])("%s from a pod is refused, and writes nothing outside", async (_, headers) => {
  const t = folders();
  await expect(unpack(await archiveOf(...headers(t.outside)), t.incoming)).rejects.toThrow(/outside its|EEXIST/);
  t.expectNothingOutside();
});

test("hard links to other files, devices and set-id bits do not come back", async () => {
  const t = folders();
  const archive = await archiveOf(
    { name: "hard", type: "link", linkname: "../outside/precious" },
    { name: "disk", type: "block-device" },
    { name: "tool", mode: 0o6755 },
  );
  await unpack(archive, t.incoming);
  expect(readdirSync(t.incoming)).toEqual(["tool"]);
  expect(lstatSync(join(t.incoming, "tool")).mode & 0o7100).toBe(0o100);
  t.expectNothingOutside();
});

test.each([
  [{ bytes: 20, entries: 9 }, /larger than/],
  [{ bytes: 99, entries: 1 }, /more than 1 /],
])("files past the limit %j are refused", async (limits, problem) => {
  const archive = await archiveOf({ name: "a" }, { name: "b" });
  await expect(unpack(archive, folders().incoming, limits)).rejects.toThrow(problem);
});

test.each([518, 1024])("a connection that breaks at byte %i fails with its own error", async (length) => {
  const bytes = await bytesOf([{ name: "a" }, { name: "b" }]);
  const t = folders();
  const broken = new Error("broken");
  async function* cutOff() {
    yield bytes.subarray(0, length);
    await expect.poll(() => existsSync(join(t.incoming, "a"))).toBe(true);
    throw broken;
  }
  await expect(unpack(Readable.from(cutOff()), t.incoming)).rejects.toBe(broken);
});

test("a symlink that an earlier step left is replaced, not entered", async () => {
  const t = folders();
  symlinkSync(t.outside, join(t.workspace, "dir"));
  symlinkSync(join(t.outside, "precious"), join(t.workspace, "file"));
  await unpack(await archiveOf(folder("dir"), { name: "dir/new" }, { name: "file" }), t.incoming);
  await merge(t.incoming, t.workspace, () => true);
  for (const file of ["dir/new", "file"]) expect(readFileSync(join(t.workspace, file), "utf8")).toBe("from the pod");
  t.expectNothingOutside();
});

test("what the pod deleted goes, and what another run added meanwhile stays, also in a deleted folder", async () => {
  const t = folders();
  for (const dir of ["a", "b"]) mkdirSync(join(t.workspace, dir));
  for (const file of ["sent", "added", "a/sent", "a/added", "b/sent"]) writeFileSync(join(t.workspace, file), "");
  await unpack(await archiveOf({ name: "new" }), t.incoming);
  await merge(t.incoming, t.workspace, (path) => !path.endsWith("added"));
  expect(readdirSync(t.workspace, { recursive: true }).sort()).toEqual(["a", "a/added", "added", "new"]);
});
