import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { until } from "../support/e2e.ts";
import { startGithubDouble } from "../support/github-double/index.ts";
import { runToEnd } from "./checked.ts";
import { build, is, keyOf, taking, test, textsOn } from "./on-github.ts";
import { comment, filesBelow, note, notes, open, sh, untilNoted, waitAt } from "./workshop.ts";

test.concurrent("missing access, a missing right or a missing key is named, and stops only its own", async ({
  site,
}) => {
  const { app, lib, reader, writer, github, project } = site;
  const viewer = github.addApp("viewer", { permissions: { issues: "read" } });
  const keyless = github.addApp("keyless");
  project.env.VIEWER_KEY = viewer.privateKey;
  const identities = Object.fromEntries([reader, writer, viewer, keyless].map((it) => [it.slug, it.identity()]));
  const [denied, readOnly, noKey] = ["todo", "look", "key"].map((label) => app.addIssue({ labels: [label] }));
  reader.deny(lib);
  writer.deny(app);
  const view = { id: "all", sources: ["app", "lib"], fields: [{ field: "number" }] };
  const daemon = await site.start(
    {
      build: build(),
      look: taking("look", { identity: "viewer", on_start: [comment("Hi")] }),
      key: taking("key", { identity: "keyless", on_start: [comment("Hi")] }),
      other: taking("todo", { trigger: { type: "source", source: "lib" } }),
    },
    { files: { "identities.yaml": { identities }, "views/all.yaml": view } },
  );

  const run = await site.ended(denied);
  expect(run).toMatchObject({
    status: "start_error",
    pid: null,
    actions: [{ status: "failed" }, { status: "failed" }],
  });
  expect((await site.ended(readOnly)).actions).toMatchObject([{ attempts: 1, lastError: { kind: "forbidden" } }]);
  expect((await site.ended(noKey)).actions[0].lastError.message).toContain("KEYLESS_KEY");
  expect((await daemon.get("/workflows/other")).diagnosis).toMatchObject({ status: "source_error" });
  const { rows, errors } = await daemon.get("/views/all/items");
  expect([rows.length, errors]).toEqual([3, [{ sourceId: "lib", message: expect.stringContaining("acme/lib") }]]);
  expect((await project.cli("workflow", "dry-run", "other", "--url", daemon.url)).code).toBe(1);
});

test.concurrent("each run has a narrow token of its own, which ends with it and is never shown", async ({ site }) => {
  const { app, lib, github, project, reader, writer } = site;
  const holding = (secret) => ({
    ...sh(`echo "token $TOKEN"; ${note("token-$1", "$TOKEN")}; ${waitAt("go")}`, "{item.number}"),
    secrets: { TOKEN: { identity: "writer", ...secret } },
  });
  const issues = ["todo", "todo", "wide", "all"].map((label) => app.addIssue({ labels: [label] }));
  lib.addIssue();
  const daemon = await site.start({
    build: build({ execute: holding({}) }),
    wide: taking("wide", { execute: holding({ repositories: ["lib"], permissions: { issues: "read" } }) }),
    all: taking("all", { execute: holding({ repositories: "all" }) }),
  });
  const tokens = (await Promise.all(issues.map(({ number }) => untilNoted(project, `token-${number}`)))).flat();
  const call = async (token, path, method = "GET", body = undefined) =>
    (await fetch(github.url + path, { method, body, headers: { authorization: `Bearer ${token}` } })).status;
  const reach = (repo) => Promise.all(tokens.map((token) => call(token, `/repos/acme/${repo}/issues/1`)));
  expect([await reach("app"), await reach("lib")]).toEqual([Array(4).fill(200), [404, 404, 200, 200]]);
  expect(await call(tokens[2], "/repos/acme/app/issues/3/comments", "POST", '{"body":"Hi"}')).toBe(403);

  expect(await call(tokens[0], "/installation/token", "DELETE")).toBe(204);
  expect(await reach("app")).toEqual([401, 200, 200, 200]);
  open(project, "go");
  const runs = await Promise.all(issues.map((issue) => site.ended(issue)));
  expect(runs[0].actions).toMatchObject(Array(3).fill({ status: "succeeded", attempts: 1 }));
  expect(await reach("app")).toEqual(Array(4).fill(401));
  expect(await daemon.logOf(runs[0].id)).toMatch(/^token \S+\n$/);

  writer.revokeTokens();
  expect((await runToEnd(daemon, "build", { item: "1" })).actions).toMatchObject(Array(3).fill({ attempts: 1 }));

  const bearers = github.requests.map(({ headers }) => headers.authorization.split(" ")[1]);
  const secrets = [...new Set(bearers), ...[reader, writer].map(({ privateKey }) => privateKey.split("\n")[1])];
  const shown = [daemon.logText(), JSON.stringify([runs, await daemon.get("/config/files")])];
  const stored = filesBelow(project.dataDir).map(({ path }) => readFileSync(path, "latin1"));
  expect(secrets.filter((secret) => [...shown, ...stored].some((text) => text.includes(secret)))).toEqual([]);
});

test.concurrent("a token file is renewed by the next daemon, which revokes all of the run's tokens", async ({
  site,
}) => {
  const { project, github, writer } = site;
  const issue = site.app.addIssue({ labels: ["todo"] });
  const git = github.addGit(site.app, join(project.dir, "remote"));
  const noteToken = note("token", '$(cat "$ADISPATCH_GITHUB_TOKEN_FILE")');
  const secrets = { GH_TOKEN: { identity: "writer", delivery: "file" } };
  // The first tokens, GH_TOKEN and git's, are due for renewal at once, which GitHub refuses until the restart.
  const { mint } = github.accounts;
  github.accounts.mint = (...wanted) => {
    const isFirst = wanted[0] === writer && writer.tokens.length < 2;
    return site.ago(isFirst ? 50 * 60 : 0, () => mint.apply(github.accounts, wanted));
  };
  const mend = github.fail(({ path }) => path.includes(`/${writer.installationId}/`) && writer.tokens.length >= 2);
  await site.start({
    build: taking("todo", {
      execute: {
        ...sh(`until [ -e "$HOME/go" ]; do ${noteToken} || exit; sleep 0.1; done; git push -q origin HEAD:late`),
        checkout: true,
        secrets,
      },
    }),
  });
  await untilNoted(project, "token");
  await site.daemon.kill("SIGKILL");
  mend();
  await site.restart();
  await until(() => new Set(notes(project, "token")).size === 2);
  const tokens = [...new Set(notes(project, "token"))].map((value) => github.accounts.tokens.get(value));
  expect(tokens.map(({ revoked }) => revoked)).toEqual([false, false]);

  tokens[0].expiresAt = Date.now();
  open(project, "go");
  expect((await site.ended(issue)).status).toBe("completed");
  expect(git.tip("late")).not.toBeNull();
  await until(() => writer.tokens.every((token) => token.revoked || token === tokens[0]));
});

test.concurrent("an identity's api_url and api_version reach an Enterprise server, by token", async ({ site }) => {
  const server = await startGithubDouble({ basePath: "/api/v3", apiVersions: ["2022-11-28"] });
  try {
    const issue = server.addRepo("acme/app").addIssue({ labels: ["todo"] });
    issue.linkBranch("topic");
    site.project.env.PERSONAL = server.addToken("maintainer");
    const reader = { type: "github_token", token_env: "PERSONAL", api_url: server.url, api_version: "2022-11-28" };
    const on_success = [comment("On {item.work_branch}")];
    const files = { "identities.yaml": { identities: { reader } } };
    await site.start({ build: taking("todo", { on_success }, is("work_branch", "topic")) }, { files });
    expect(await site.ended(issue)).toMatchObject({ sourceItemKey: keyOf(issue), lifecycleStatus: "succeeded" });
    expect([textsOn(issue), site.github.requests]).toEqual([["On topic"], []]);
  } finally {
    await server.close();
  }
});
