import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { BRANCH, failureOf, placeOf, setUp } from "./set-up.ts";

test("the worker's commits and the rest are pushed once, also after a lost reply", async () => {
  const { checkOut, deliver, double, origin, sh, unsavedWork } = await setUp({ old: "1", ".gitignore": "*.log" });
  const checkout = await checkOut();
  expect(await deliver(checkout)).toEqual({ headSha: checkout.startSha, differsFromBase: false, addedCommits: false });
  expect(origin.tip(BRANCH)).toBeNull();

  await sh(`git switch -qc mine; echo 1 >a; git add a; git commit -qm Mine
    rm old; echo 2 >"b é"; touch x.log y.log; git add -f y.log; touch .git/index.lock .git/refs/heads/${BRANCH}.lock`);
  double.loseReply("POST /acme/app.git/git-receive-pack");
  await failureOf(deliver(checkout));
  expect(await deliver(checkout)).toEqual({ headSha: origin.tip(BRANCH), differsFromBase: true, addedCommits: true });
  expect(origin.log(BRANCH)).toEqual(["The rest", "Mine"]);
  expect(origin.paths(BRANCH)).toEqual([".gitignore", "a", "b é", "y.log"]);
  expect(await unsavedWork()).toBeNull();

  const next = await checkOut({ runId: "run-2", continues: true });
  expect(await sh("ls x.log")).toBe("x.log");
  expect(await deliver(next, { runId: "run-2" })).toMatchObject({ differsFromBase: true, addedCommits: false });
});

test("what someone pushes meanwhile is merged, also at the last moment", async () => {
  const { checkOut, deliver, double, origin, sh, unsavedWork } = await setUp();
  const checkout = await checkOut();
  await sh("echo 1 >a");
  const held = double.hold("POST /acme/app.git/git-receive-pack", { times: 1 });
  const delivering = deliver(checkout);
  await held.reached;
  origin.commit(BRANCH, { b: "1" });
  held.release();
  expect((await delivering).headSha).toBe(origin.tip(BRANCH));
  expect(origin.paths(BRANCH)).toEqual(["README.md", "a", "b"]);
  expect(await unsavedWork()).toBeNull();
});

test("a conflict or a rewritten branch stops the push and keeps the work", async () => {
  const { checkOut, deliver, origin, sh, unsavedWork } = await setUp();
  origin.commit(BRANCH, { secret: "oops" });
  const checkout = await checkOut();
  await sh("echo ours >a");
  const theirs = origin.commit(BRANCH, { a: "theirs" });
  expect((await failureOf(deliver(checkout))).message).toContain("conflict with this work in a");
  expect(origin.tip(BRANCH)).toBe(theirs);
  origin.commit(BRANCH, { b: "1" }, { from: origin.tip("main") });
  expect((await failureOf(deliver(checkout))).message).toContain("someone rewrote");
  expect(await sh("git status --short; cat a")).toBe("ours");
  expect(await unsavedWork()).toContain("unpushed");
});

test.each(["merge", "squash"])("after a %s the branch starts afresh, without force", async (how) => {
  const { checkOut, deliver, origin, sh } = await setUp();
  origin.commit(BRANCH, { a: "1" });
  const old = origin.commit(BRANCH, { a: "2" });
  origin.commit("main", how === "squash" ? { a: "2" } : {}, { message: "Merged", from: how === "merge" ? old : null });
  const main = origin.commit("main", { a: "3" });
  const checkout = await checkOut();
  expect(checkout.startSha).toBe(main);
  expect((await deliver(checkout)).differsFromBase).toBe(false);
  await sh("echo 1 >b");
  await deliver(checkout);
  expect(origin.run(["diff", "--name-only", `main...${BRANCH}`])).toBe("b\n");
  expect(origin.run(["merge-base", old, BRANCH]).trim()).toBe(old);
});

test("the base branch, the default branch and a token without write access push nothing", async () => {
  const { checkOut, deliver, double, origin, remote, repo, sh } = await setUp();
  origin.commit("next", {});
  const before = origin.tips();
  const checkout = await checkOut({ base: "next" });
  await sh("echo 1 >a");
  repo.setRole("ann", "read");
  const reader = { remote: { ...remote, token: double.addToken("ann") } };
  expect((await failureOf(deliver(checkout, reader))).kind).toBe("forbidden");
  expect((await failureOf(deliver({ ...checkout, branch: "next" }))).message).toContain("is the base branch");
  expect((await failureOf(deliver({ ...checkout, branch: "main" }))).message).toContain("is the default branch");
  expect(origin.tips()).toEqual(before);
});

test("the base's agent settings are not committed, and the pull request's head moves", async () => {
  const { checkOut, deliver, origin, repo, sh, unsavedWork } = await setUp({
    "CLAUDE.md": "base",
    "AGENTS.md": "base",
  });
  origin.commit("fix", { "CLAUDE.md": "theirs", "AGENTS.md": null, ".mcp.json": "theirs" });
  const pull = repo.addPull({ headRef: "fix" });
  const checkout = await checkOut({ ...placeOf(pull), baseAgentSettings: true });
  await sh("git read-tree HEAD; git add -Af; git commit -qm All; echo 1 >a");
  await deliver(checkout);
  expect(origin.run(["diff", "--name-only", checkout.startSha, "fix"])).toBe("a\n");
  expect(pull.pull.headSha).toBe(origin.tip("fix"));
  expect(await unsavedWork()).toBeNull();
});

test("on an issue's branch, an agent's changes to its settings are delivered", async () => {
  const { checkOut, deliver, origin, sh } = await setUp({ "CLAUDE.md": "base\n" });
  origin.commit(BRANCH, { "CLAUDE.md": "first\n" });
  const checkout = await checkOut({ baseAgentSettings: true });
  await sh("echo second >>CLAUDE.md");
  await deliver(checkout);
  expect(origin.read(BRANCH, "CLAUDE.md")).toBe("first\nsecond\n");
});

test("nothing that the worker left is executed, redirects the push, or brings in files from outside", async () => {
  const { checkOut, deliver, origin, root, sh } = await setUp();
  const checkout = await checkOut();
  origin.commit(BRANCH, { theirs: "1" });
  await sh(`printf '#!/bin/sh\\ntouch "%s/ran"\\n' "$ROOT" >"$ROOT/trap"; chmod +x "$ROOT/trap"
    commit() { git -c user.name=a -c user.email=a@example.com commit -qm In; }
    git init -q --bare "$ROOT/elsewhere"; git init -q unborn; git init -q sub
    (cd sub; echo 1 >f; git add f; commit); git add sub 2>/dev/null; echo 2 >sub/f
    cp -R sub "$ROOT/outside"; mkdir pointer; echo "gitdir: $ROOT/outside/.git" >pointer/.git
    ln -s "$ROOT/outside" link; echo '* filter=x merge=x diff=x' | tee .gitattributes >sub/.gitattributes
    for repo in . sub; do
      mkdir -p $repo/.git/hooks
      for hook in pre-commit pre-push post-merge reference-transaction post-index-change; do cp "$ROOT/trap" $repo/.git/hooks/$hook; done
      for key in core.fsmonitor filter.x.clean filter.x.smudge merge.x.driver credential.helper gpg.program; do
        git -C $repo config $key "$ROOT/trap"
      done
    done
    git config "url.$ROOT/elsewhere.insteadOf" "${origin.url}"; git config commit.gpgSign true
    git config core.worktree "$ROOT/outside"`);
  await deliver(checkout);
  expect(existsSync(join(root, "ran"))).toBe(false);
  expect(origin.paths(BRANCH)).toEqual([".gitattributes", "README.md", "link", "sub", "theirs"]);
  expect(origin.read(BRANCH, "link")).toBe(join(root, "outside"));
});

test("a repository that points elsewhere, or is in the middle of something, is refused", async () => {
  const { checkOut, deliver, origin, root, sh } = await setUp();
  const checkout = await checkOut();
  await sh('echo 1 >a; cp -R . "$ROOT/copy"');
  for (const [script, cause] of [
    ['rm -rf .git; ln -s "$ROOT/copy/.git" .git', "no longer a plain folder"],
    ['rm -rf .git; echo "gitdir: $ROOT/copy/.git" >.git', "no longer a plain folder"],
    ['rm -rf .git/objects; ln -s "$ROOT/copy/.git/objects" .git/objects', ".git/objects is not a plain file"],
    ["mkfifo .git/refs/heads/pipe", "not a plain file"],
    ['echo "$ROOT/origin/objects" >.git/objects/info/alternates', "points to another repository"],
    ["mkdir .git/rebase-merge", "a rebase is unfinished"],
    ["git add a; git commit -qm A; git switch -q main", "the worker left"],
    [
      "git stash -qu; echo x >README.md; git stash -q; echo y >README.md; git commit -qam Y; git stash pop || :",
      "unresolved",
    ],
  ]) {
    await sh(`rm -rf work/issue-1; cp -R copy work/issue-1; cd work/issue-1; ${script}`, { cwd: root });
    expect((await failureOf(deliver(checkout))).message).toContain(cause);
  }
  expect(origin.tip(BRANCH)).toBeNull();
});
