import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { jobUnderTest, MIB, TOKEN } from "../support/executor-suite.ts";
import { create } from "./support.ts";

const GIT_ENV = {
  PATH: process.env.PATH,
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_AUTHOR_NAME: "test",
  GIT_AUTHOR_EMAIL: "test@example.com",
  GIT_COMMITTER_NAME: "test",
  GIT_COMMITTER_EMAIL: "test@example.com",
};
const CLONE =
  'git init -q "$ROOT/origin"; (cd "$ROOT/origin"; echo a >a; echo out >.gitignore; git add .; git commit -qm a)';

function workspaceAfter(script: string) {
  const t = jobUnderTest(create, { known: [TOKEN] });
  mkdirSync(t.workspace, { recursive: true });
  const env = { ...GIT_ENV, ROOT: t.root, TOKEN };
  execFileSync("sh", ["-ec", script], { cwd: t.workspace, env, stdio: "pipe" });
  const clean = (spareGitWork = true) =>
    t.runFiles.deleteWorkspace(t.workspace, join(t.workspace, ".."), { spareGitWork });
  return Object.assign(t, { clean });
}

describe("deleting a workspace", () => {
  test.each([
    ["a clean clone", "echo built >out"],
    ["a pushed branch", "git checkout -qb work; echo b >a; git commit -qam b; git push -q origin work"],
    ["a repository without commits", "git init -q ../../empty"],
    [
      "a clean worktree of a repository elsewhere",
      'git clone -q . "$ROOT/c"; git -C "$ROOT/c" worktree add -q "$PWD/../w"',
    ],
  ])("%s goes", async (_, script) => {
    const t = workspaceAfter(`${CLONE}; git clone -q "$ROOT/origin" sub/repo; cd sub/repo; ${script}`);
    expect(await t.clean()).toEqual({ deleted: true, reason: null });
    expect(existsSync(t.workspace)).toBe(false);
    expect(await t.clean()).toEqual({ deleted: true, reason: null });
  });

  test.each([
    ["echo b >a", "sub/repo has uncommitted changes"],
    ["git config status.showUntrackedFiles no; touch new", "uncommitted changes"],
    ["git checkout -qb work; echo b >a; git commit -qam b; git checkout -q -", "unpushed commits"],
    ["git checkout -q --detach; echo b >a; git commit -qam b", "unpushed commits"],
    ["echo b >a; git stash -q", "a stash"],
    ["git worktree add -q ../tree; echo b >../tree/a", "sub/tree has uncommitted changes"],
    ["git clone -q . out; echo b >out/a", "sub/repo/out has uncommitted changes"],
    ["echo broken >.git/HEAD", "could not be checked"],
  ])("after `%s` it stays, unless git work need not be spared", async (script, reason) => {
    const t = workspaceAfter(`${CLONE}; git clone -q "$ROOT/origin" sub/repo; cd sub/repo; ${script}`);
    expect(await t.clean()).toEqual({ deleted: false, reason: expect.stringContaining(reason) });
    expect(await t.clean(false)).toEqual({ deleted: true, reason: null });
  });

  test("nothing that the worker configured in git is run", async () => {
    const t = workspaceAfter(`${CLONE}; git clone -q "$ROOT/origin" .
      git -c protocol.file.allow=always submodule -q add "$ROOT/origin" module; git commit -qm module
      printf '#!/bin/sh\\ntouch "%s/ran"; cat' "$ROOT" >"$ROOT/program"; chmod +x "$ROOT/program"
      for repo in module .; do (cd $repo; dir=$(git rev-parse --git-dir); mkdir -p "$dir/hooks" "$dir/info"
        git config core.fsmonitor "$ROOT/program"; git config filter.x.clean "$ROOT/program"
        cp "$ROOT/program" "$dir/hooks/post-index-change"; echo '* filter=x' >"$dir/info/attributes"
        touch -t 202001010000 a) done`);
    expect(await t.clean()).toEqual({ deleted: false, reason: "the workspace has unpushed commits or a stash" });
    expect(existsSync(join(t.root, "ran"))).toBe(false);
    execFileSync("git", ["status"], { cwd: t.workspace, env: GIT_ENV, stdio: "ignore" });
    expect(existsSync(join(t.root, "ran"))).toBe(true);
  });

  test("only a real directory strictly below the base directory goes, read-only folders included", async () => {
    const t = workspaceAfter(
      'mkdir -p "$ROOT/outside/dir" ro/ro; touch ro/ro/f; chmod -R a-w ro; ln -s "$ROOT/outside" link',
    );
    for (const path of [
      t.workspace,
      join(t.workspace, "link"),
      join(t.workspace, "link/dir"),
      join(t.root, "outside"),
    ]) {
      expect(await t.runFiles.deleteWorkspace(path, t.workspace, { spareGitWork: false })).toMatchObject({
        deleted: false,
      });
    }
    expect(await t.clean()).toMatchObject({ deleted: true });
    expect(existsSync(join(t.root, "outside/dir"))).toBe(true);
  });
});

describe("kept files", () => {
  test("matching regular files are copied, redacted and within the cap; symlinks are never followed", async () => {
    const t = workspaceAfter(`mkdir -p a/b "$ROOT/outside"; echo x >"$ROOT/outside/x.md"; echo no >a/b/no.txt
      echo 1 >.dot.md; echo 2 >'a/[id].ts'; head -c 2000000 /dev/zero >big.md; printf '\\377\\0' >a/binary.md
      { head -c 65500 /dev/zero; echo "$TOKEN"; } >a/b/z.md
      ln -s "$ROOT/outside" linked; ln -s "$ROOT/outside/x.md" link.md; mkfifo pipe.md`);
    const keep = () => t.runFiles.keep(t.job.runId, t.workspace, ["**/*.md", "?/[id].ts", "linked/*"], MIB);
    const report = await keep();
    expect(report).toMatchObject({ files: 4, totalBytes: 65_517, truncated: true });
    expect(report.skipped.map(({ path }) => path)).toEqual(["big.md", "link.md", "pipe.md"]);
    expect(await keep()).toEqual(report);
    const paths = (await t.runOutput.listKept(t.job.runId)).map(({ path }) => path);
    expect(paths).toEqual([".dot.md", "a/[id].ts", "a/b/z.md", "a/binary.md"]);
    expect((await text((await t.runOutput.openKept(t.job.runId, "a/b/z.md")).body)).slice(-12)).toBe("\0[REDACTED]\n");
    expect([...readFileSync(join(t.dataDir, "runs", t.job.runId, "kept/a/binary.md"))]).toEqual([255, 0]);
    await t.run("true");
    for (const path of ["../context.json", "a", "", "/a/binary.md", "a/\0", ".dot.md/x", "é".repeat(200)]) {
      expect(await t.runOutput.openKept(t.job.runId, path)).toBeNull();
    }
  });

  test("a missing workspace gives an empty report", async () => {
    const t = jobUnderTest(create);
    expect(await t.runFiles.keep(t.job.runId, t.workspace, ["*"], MIB)).toMatchObject({ files: 0, skipped: [] });
  });
});

test("a log can be paged at any size, and no slice splits a character", async () => {
  const t = jobUnderTest(create);
  const read = (range) => t.runOutput.readLog(t.job.runId, "stdout", range);
  expect(await read({ tail: 9 })).toMatchObject({ exists: false, size: 0, eof: true, data: "" });
  await t.run("printf 'aé€😀z'");
  for (let limit = 1; limit < 13; limit++) {
    let whole = "";
    for (let slice = { nextOffset: 0, eof: false, data: "" }; !slice.eof; whole += slice.data) {
      slice = await read({ offset: slice.nextOffset, limit });
    }
    expect(whole).toBe("aé€😀z");
  }
  expect(await read({ tail: 6 })).toMatchObject({ offset: 6, length: 5, nextOffset: 11, eof: true, data: "😀z" });
  expect(await read({ offset: 99, limit: 5 })).toMatchObject({ offset: 11, eof: true, data: "" });
});

test("removing a run deletes its files and logs, and nothing else", async () => {
  const t = jobUnderTest(create);
  await t.run("echo hi");
  writeFileSync(join(t.dataDir, "other"), "");
  symlinkSync(t.dataDir, join(t.dataDir, "runs", t.job.runId, "link"));
  await t.runFiles.remove(t.job.runId);
  await expect(t.runFiles.remove("..")).rejects.toThrow("not a run id");
  const left = [`runs/${t.job.runId}`, `logs/${t.job.runId}`, "other"].map((path) => existsSync(join(t.dataDir, path)));
  expect(left).toEqual([false, false, true]);
});
