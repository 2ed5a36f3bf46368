import { createPrivateKey } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { scratchDir } from "../support/scratch.ts";
import { failureOf, labelUpdate, MINUTE, OPEN, OWN, setUp, sourceConfig } from "./set-up.ts";

const secretOf = (identity, more = {}) => ({ identity, delivery: "env", permissions: null, repositories: [], ...more });

function fileWith(content) {
  const folder = scratchDir();
  writeFileSync(join(folder, "secret"), content);
  return join(folder, "secret");
}

async function statusFor(double, token, path) {
  const reply = await fetch(double.url + path, { headers: { authorization: `Bearer ${token}` } });
  await reply.text();
  return reply.status;
}

describe("the daemon's own token", () => {
  test("is obtained once, logged without its value, and known for redaction", async () => {
    const { source, github, logs, reader } = await setUp();
    await Promise.all([source.list(OPEN), source.get("1"), source.get("2")]);
    const expiresAt = "2030-01-01T01:00:00.000Z";
    expect(logs).toEqual([{ message: "Obtained GitHub installation token", identity: "reader", expiresAt }]);
    expect(github.credentials.known()).toEqual(expect.arrayContaining([reader.tokens[0].value, reader.privateKey]));
  });

  test("is renewed every 55 minutes, so GitHub never refuses it", async () => {
    const { source, clock, double, reader } = await setUp();
    for (let minute = 0; minute < 120; minute += 5, clock.advance(5 * MINUTE)) await source.list(OPEN);
    expect(reader.tokens).toHaveLength(3);
    expect(double.requestsTo(({ status }) => status === 401)).toEqual([]);
  });

  test("is replaced within the same call when it was revoked", async () => {
    const { source, repo, reader } = await setUp();
    const issue = repo.addIssue();
    await source.list(OPEN);
    reader.revokeTokens();
    await source.postComment("1", "a", "<!-- m -->", OWN);
    expect([issue.comments.length, reader.tokens.length]).toEqual([1, 2]);
  });

  test("is not minted over and over when GitHub keeps refusing", async () => {
    const { source, double, reader } = await setUp();
    double.fail("/issues", { status: 401 });
    expect(await failureOf(source.list(OPEN))).toMatchObject({ kind: "auth" });
    expect(reader.tokens).toHaveLength(2);
  });

  test.each([-20, 20])("is obtained though GitHub's clock is %i minutes off", async (minutes) => {
    const { source, logs } = await setUp({
      clock: { now: () => Date.parse("2030-01-01T00:00:00Z") + minutes * MINUTE },
    });
    expect(await source.list(OPEN)).toEqual([]);
    expect(logs[0].expiresAt).toBe("2030-01-01T01:00:00.000Z");
  });
});

describe("keys and tokens as people store them", () => {
  test.each([
    ["on one line", (pem) => pem.replaceAll("\n", "\\n")],
    ["in quotes", (pem) => `"${pem.replaceAll("\n", "\\n")}"\n`],
    ["with CRLF", (pem) => pem.replaceAll("\n", "\r\n")],
    ["as PKCS#8", (pem) => createPrivateKey(pem).export({ type: "pkcs8", format: "pem" })],
  ])("a key %s works", async (_, stored) => {
    const { source, env, reader } = await setUp();
    env.READER_KEY = stored(reader.privateKey);
    expect(await source.list(OPEN)).toEqual([]);
  });

  test("a key file with a byte order mark works", async () => {
    const { github, identities, reader } = await setUp();
    const fromFile = { ...identities.reader, privateKey: { file: fileWith(`\uFEFF${reader.privateKey}`) } };
    expect(await github.openSource(sourceConfig("acme/app", "reader"), { reader: fromFile }).list(OPEN)).toEqual([]);
  });

  test.each([undefined, " ", "-----BEGIN RSA PRIVATE KEY-----"])(
    "the key %j is an error that names its variable",
    async (key) => {
      const { source, env } = await setUp();
      env.READER_KEY = key;
      const error = await failureOf(source.list(OPEN));
      expect([error.kind, error.message]).toEqual(["auth", expect.stringMatching(/"reader".*READER_KEY/)]);
    },
  );

  test("another App's key is refused", async () => {
    const { source, env, coder } = await setUp();
    env.READER_KEY = coder.privateKey;
    expect(await failureOf(source.list(OPEN))).toMatchObject({ kind: "auth", facts: { status: 401 } });
  });

  test("a token with a second line is an error that does not show it", async () => {
    const { source, env } = await setUp();
    env.ROBOT_TOKEN = "ghp_first\nghp_second";
    const { message } = await failureOf(source.update("1", labelUpdate(["a"]), { identity: "robot" }));
    expect(message).toContain("ROBOT_TOKEN");
    expect(message).not.toContain("ghp_");
  });

  test("an Enterprise server is reached through api_url and api_version, GraphQL included", async () => {
    const { github, identities } = await setUp();
    const server = await setUp({ basePath: "/api/v3", apiVersions: ["2022-11-28"] });
    const token = { file: fileWith(`${server.env.ROBOT_TOKEN}\n`) };
    const open = (apiVersion) =>
      github.openSource(sourceConfig("acme/app", "robot"), {
        robot: { ...identities.robot, token, apiUrl: `${server.double.url}/`, apiVersion },
      });
    for (let count = 0; count < 101; count++) server.repo.addIssue();
    expect((await failureOf(open(null).list(OPEN))).message).toContain("api_version");
    expect(await open("2022-11-28").list(OPEN)).toHaveLength(101);
    expect(await open("2022-11-28").listRefs("branches", 10)).toEqual(["main"]);
  });
});

describe("a job's secrets", () => {
  test("each job gets a token of its own, and revoking it touches nothing else", async () => {
    const { github, source, double, identities, reader } = await setUp();
    const scope = { identities, repositories: ["acme/app"] };
    await source.list(OPEN);
    const [first, second] = await Promise.all(
      [1, 2].map(() => github.credentials.issue("T", secretOf("reader"), scope)),
    );
    expect(first).toMatchObject({ name: "T", mintedBy: "reader", expiresAt: Date.parse("2030-01-01T01:00:00Z") });
    await github.credentials.revoke(first, scope);
    await github.credentials.revoke(first, scope);
    expect(await statusFor(double, first.value, "/repos/acme/app/issues")).toBe(401);
    expect(await statusFor(double, second.value, "/repos/acme/app/issues")).toBe(200);
    await source.list(OPEN);
    expect(reader.tokens).toHaveLength(3);
  });

  test("a token runs out after an hour, and one issued late has its own full hour", async () => {
    const { github, double, identities, clock } = await setUp();
    const issue = () => github.credentials.issue("T", secretOf("coder"), { identities, repositories: [] });
    const early = await issue();
    clock.advance(50 * MINUTE);
    const late = await issue();
    clock.advance(40 * MINUTE);
    const statuses = [early, late].map(({ value }) => statusFor(double, value, "/repos/acme/app/issues"));
    expect(await Promise.all(statuses)).toEqual([401, 200]);
  });

  test.each([
    [["acme/app"], [], [200, 404]],
    [["acme/app"], ["lib"], [200, 200]],
    [["acme/app"], "all", [200, 200]],
    [["acme/app", "other/lib"], [], [200, 404]],
    [[], ["lib"], [404, 200]],
    [[], [], [200, 200]],
  ])("for a workflow on %j with repositories %j, app and lib answer %j", async (own, repositories, expected) => {
    const { github, double, identities } = await setUp();
    const { value } = await github.credentials.issue("T", secretOf("coder", { repositories }), {
      identities,
      repositories: own,
    });
    const statuses = ["app", "lib"].map((name) => statusFor(double, value, `/repos/acme/${name}/issues`));
    expect(await Promise.all(statuses)).toEqual(expected);
  });

  test("a token has only the permissions asked for", async () => {
    const { github, double, identities } = await setUp();
    const secret = secretOf("coder", { permissions: { issues: "read" } });
    const { value } = await github.credentials.issue("T", secret, { identities, repositories: [] });
    expect(await statusFor(double, value, "/repos/acme/app/issues")).toBe(200);
    expect(await statusFor(double, value, "/repos/acme/app/pulls")).toBe(403);
  });

  test.each([[["acme/hidden"]], [["one/app", "other/lib"]]])(
    "no token is minted for %j, where the App is not",
    async (repositories) => {
      const { github, identities, coder } = await setUp();
      const error = await failureOf(github.credentials.issue("T", secretOf("coder"), { identities, repositories }));
      expect([error.kind, coder.tokens]).toEqual(["forbidden", []]);
    },
  );

  test("a given token, a variable and a file are passed on as they are, and never revoked", async () => {
    const { github, double, identities, env } = await setUp();
    env.API_KEY = " with space ";
    const scope = { identities, repositories: ["acme/app"] };
    const issue = (secret) => github.credentials.issue("T", { delivery: "file", ...secret }, scope);
    const secrets = [secretOf("robot"), { env: "API_KEY" }, { file: fileWith("one\ntwo\r\n") }];
    const issued = await Promise.all(secrets.map(issue));
    expect(issued.map(({ value }) => value)).toEqual([env.ROBOT_TOKEN, " with space ", "one\ntwo"]);
    for (const secret of issued) await github.credentials.revoke(secret, scope);
    expect(double.requests).toEqual([]);
    expect((await failureOf(issue({ env: "constructor" }))).message).toContain("constructor is not set");
    expect((await failureOf(issue({ file: "/nowhere/key" }))).message).toContain("/nowhere/key");
  });
});
