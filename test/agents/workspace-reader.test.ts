import { execFileSync } from "node:child_process";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { WORKSPACE_READER } from "../../src/adapters/agents/workspace-reader.ts";
import { scratchDir } from "../support/scratch.ts";

test("codex's reader lists, reads and searches the workspace, and nothing beside it", () => {
  const root = scratchDir();
  for (const dir of ["ws/src", "ws-other"]) mkdirSync(join(root, dir), { recursive: true });
  const files = {
    reader: WORKSPACE_READER,
    "package.json": '{"type":"module"}',
    "ws/src/a.txt": "one\nTwo",
    "ws/long.txt": "x".repeat(100_000),
    "ws/image": "two\0",
    "ws-other/b.txt": "two",
  };
  for (const [name, content] of Object.entries(files)) writeFileSync(join(root, name), content);
  symlinkSync("../ws-other", join(root, "ws/out"));

  const missing = expect.stringMatching(/does not exist in the workspace$/);
  const cases = [
    ["list", {}, "image\nlong.txt\nsrc/a.txt\n"],
    ["read", { path: "src/a.txt", from_line: 2 }, "2: Two\n"],
    ["read", { path: "long.txt" }, expect.stringMatching(/^1: x{31997}\n\(cut off/)],
    ["read", { path: "image" }, expect.stringContaining("not a text file")],
    ["search", { query: "TWO" }, "src/a.txt:2: Two\n"],
    ...["../ws-other/b.txt", "out/b.txt", join(root, "reader"), "../none"].map((path) => ["read", { path }, missing]),
    ["search", { query: "two", path: "out" }, missing],
    ["list", { path: ".." }, missing],
  ];
  const input = cases.map(([name, args], id) =>
    JSON.stringify({ id, method: "tools/call", params: { name, arguments: args } }),
  );
  const output = execFileSync(process.execPath, [join(root, "reader")], {
    cwd: join(root, "ws"),
    input: input.join("\n"),
  });
  const replies = String(output).trimEnd().split("\n");
  expect(replies.map((reply) => JSON.parse(reply).result.content[0].text)).toEqual(cases.map((each) => each[2]));
});
