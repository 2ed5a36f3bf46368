import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { BRANCH, failureOf, filesBelow, placeOf, setUp } from "./set-up.ts";

test("a checkout is a whole repository of its own, on its branch, with no token in it", async () => {
  const { checkOut, origin, path, dataDir, remote, sh, unsavedWork } = await setUp();
  const checkout = await checkOut();
  expect(checkout).toMatchObject({ branch: BRANCH, base: "main", startSha: origin.tip("main") });
  expect(await unsavedWork()).toBeNull();
  for (const file of [...filesBelow(path), ...filesBelow(dataDir)]) {
    expect(statSync(file).nlink).toBe(1);
    for (const secret of [remote.token, "Authorization"]) expect(readFileSync(file, "latin1")).not.toContain(secret);
  }
  rmSync(join(dataDir, "mirrors"), { recursive: true });
  const said = await sh(
    "git fsck; git commit -q --allow-empty -m a; git log -1 --format='%an %D'; git remote get-url origin",
  );
  expect(said).toBe(`coder[bot] HEAD -> ${BRANCH}\n${origin.url}`);
  expect(await checkOut()).toEqual(checkout);
  expect(await sh("git log -1 --format=%s")).toBe("a");
});

test("parallel runs each get their own checkout from one mirror, from a branch or a tag", async () => {
  const { checkOut, origin, path, dataDir, unsavedWork } = await setUp();
  const tagged = origin.commit("gone", { a: "1" });
  origin.run(["tag", "-am", "One", "v1", "gone"]);
  origin.run(["branch", "-D", "gone"]);
  const continued = origin.commit(BRANCH, { b: "1" });
  const places = [{}, { branch: "b" }, { branch: "c", base: "v1" }];
  const all = await Promise.all(places.map((place, n) => checkOut({ ...place, runId: `run-${n}`, path: path + n })));
  expect(all.map(({ startSha }) => startSha)).toEqual([continued, origin.tip("main"), tagged]);
  expect(readdirSync(join(dataDir, "mirrors"))).toHaveLength(1);
  expect(await unsavedWork(`${path}2`)).toBeNull();
});

test("a pull request gets the approved commit, with the base's agent settings", async () => {
  const base = { ".claude/settings.json": "base", "CLAUDE.md": "base", "src/a": "1" };
  const { checkOut, deliver, double, repo, root, sh, unsavedWork } = await setUp(base);
  const fork = double.addRepo("eve/app");
  const link = { mode: "120000", content: "src" };
  double.addGit(fork, join(root, "fork"), {
    ".claude": link,
    ".mcp.json": "theirs",
    "src/AGENTS.md": "theirs",
    "src/a": "2",
  });
  const place = placeOf(repo.addPull({ fork, headRef: "main" }));
  fork.git.commit("main", { "src/a": "3" });

  const checkout = await checkOut({ ...place, baseAgentSettings: true });
  expect(await sh("git rev-parse HEAD")).toBe(place.pullRequest.headSha);
  expect(await sh("find . -name .git -prune -o ! -type d -exec grep -H . {} + | LC_ALL=C sort")).toBe(
    "./.claude/settings.json:base\n./CLAUDE.md:base\n./src/a:2",
  );
  expect(await unsavedWork()).toBeNull();
  expect((await failureOf(deliver(checkout))).message).toContain("is in a fork");
  const gone = { ...place, runId: "run-2", pullRequest: { ...place.pullRequest, headSha: "1".repeat(40) } };
  expect(await failureOf(checkOut(gone))).toMatchObject({ kind: "not_found" });
});

test("an earlier run's work is continued or set aside, and never lost", async () => {
  const { checkOut, deliver, origin, path, sh } = await setUp();
  await checkOut();
  await sh("echo work >a");
  const second = await checkOut({ runId: "run-2", continues: true });
  expect(await sh("cat a")).toBe("work");
  expect((await failureOf(deliver(second))).message).toContain("run run-2 has taken it over");

  await checkOut({ runId: "run-3" });
  expect(await sh("ls")).toBe("README.md");
  await deliver(second, { runId: "run-2" });
  expect(origin.read(BRANCH, "a")).toBe("work\n");
  await checkOut({ runId: "run-4", continues: true });
  expect(await sh("cat a")).toBe("work");
  expect(readdirSync(dirname(path))).toEqual(["issue-1", "issue-1.run-2"]);
});

test("a checkout that is cut off leaves nothing to use, and a folder that is not ours is kept", async () => {
  const { checkOut, double, path, root, sh } = await setUp();
  const held = double.hold("POST /acme/app.git", { times: 1 });
  const abort = new AbortController();
  const failure = failureOf(checkOut({}, abort.signal));
  await held.reached;
  abort.abort();
  expect((await failure).kind).toBe("outage");
  held.release();
  expect(readdirSync(dirname(path))).toEqual([]);

  await sh("git init -q work/issue-1", { cwd: root });
  await checkOut({ continues: true });
  expect(await sh("ls")).toBe("README.md");
  expect(existsSync(`${path}.before-run-1/.git`)).toBe(true);
});

test.each([
  ["a stale lock", (mirror) => writeFileSync(join(mirror, "refs/heads/main.lock"), "")],
  ["a broken config", (mirror) => writeFileSync(join(mirror, "config"), "[[")],
  ["a half-made folder", (mirror) => rmSync(join(mirror, "HEAD"))],
  [
    "emptied objects",
    (mirror) => filesBelow(join(mirror, "objects")).forEach((f) => (rmSync(f), writeFileSync(f, ""))),
  ],
  ["a lost file", (mirror, blob) => rmSync(join(mirror, "objects", blob.slice(0, 2), blob.slice(2)))],
])("a mirror with %s heals", async (_, damage) => {
  const { checkOut, origin, dataDir, sh } = await setUp();
  await checkOut();
  const mirror = join(dataDir, "mirrors", readdirSync(join(dataDir, "mirrors"))[0]);
  damage(mirror, origin.run(["rev-parse", "main:README.md"]).trim());
  origin.commit("main", { a: "new" });
  await checkOut({ runId: "run-2" });
  expect(await sh("git fsck; cat README.md a")).toBe("Hello\nnew");
});

test("each failure has its kind and cause, and no token", async () => {
  const { checkOut, double, repo, remote } = await setUp();
  const other = double.addRepo("acme/other");
  const app = double.addApp("coder", { repos: [repo, other] });
  const minted = (scope) => ({ remote: { ...remote, token: double.accounts.mint(app, scope).value } });
  async function expectFailure(given, kind, cause) {
    const error = await failureOf(checkOut(given));
    expect(error).toMatchObject({ kind, message: expect.stringContaining(cause) });
    expect(error.message).not.toContain((given.remote ?? remote).token);
  }
  for (const branch of ["", "a b", "--force", "a..b", "a:b", "x.lock", "HEAD", "refs/heads/a", "a/", "a\nb"]) {
    await expectFailure({ branch }, "invalid", "execute.checkout.branch");
  }
  await expectFailure({ base: "nope" }, "not_found", '"nope"');
  await expectFailure({ remote: { ...remote, token: "expired-token" } }, "auth", "refused");
  await expectFailure(minted({ repositories: ["other"] }), "not_found", "no access");
  await expectFailure(minted({ permissions: { issues: "read" } }), "forbidden", "Contents");
  double.fail(".git/", { times: 1 });
  await expectFailure({}, "outage", "503");
  double.outage("POST /acme/app.git");
  await expectFailure({}, "outage", remote.url);
});

test("git and gh in a worker read the token at each use, and git gives it to no other host", async () => {
  const { checkOut, checkouts, double, origin, root, remote, sh } = await setUp();
  await checkOut();
  const { files, env } = checkouts.tokenHelpers("GH_TOKEN", remote.url);
  const GH_TOKEN_FILE = join(root, "the token");
  const worker = { ...env, GH_TOKEN_FILE, HOME: root, PATH: `${root}/shim:${root}/real:${process.env.PATH}` };
  await sh('mkdir shim real; printf "[credential]\\nhelper = store\\n" >.gitconfig', { cwd: root });
  writeFileSync(join(root, "shim/gh"), files["bin/gh"], { mode: 0o700 });
  writeFileSync(join(root, "real/gh"), '#!/bin/sh\necho "$GH_ENTERPRISE_TOKEN $1"', { mode: 0o700 });

  writeFileSync(GH_TOKEN_FILE, "expired");
  expect((await failureOf(sh("git fetch", worker))).stderr).toContain("Authentication failed");
  const renewed = double.addToken("maintainer");
  writeFileSync(GH_TOKEN_FILE, renewed);
  expect(await sh("git commit -q --allow-empty -m Mine; git push -q; gh 'a b'", worker)).toBe(`${renewed} a b`);
  expect(origin.log(BRANCH)).toEqual(["Mine"]);
  expect(existsSync(join(root, ".git-credentials"))).toBe(false);
  expect(await sh("echo url=https://other.example | git credential fill || echo none", worker)).toBe("none");
});
