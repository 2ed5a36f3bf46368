import { randomBytes, scryptSync } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { appendToAuditTrail, readAuditTrail } from "../../src/adapters/auth/audit-trail.ts";
import { createLoginLink } from "../../src/adapters/auth/login-links.ts";
import { NamedTokens } from "../../src/adapters/auth/named-tokens.ts";
import { hashPassword } from "../../src/adapters/auth/passwords.ts";
import { Me } from "../../src/domain/api/replies.ts";
import { eventually } from "../support/eventually.ts";
import { RUN_ID, startApi } from "./fakes.ts";

const MINUTE = 60_000;
const PASSWORD = "café au lait";
const salt = randomBytes(16);
const CHEAP_HASH = `scrypt:16:1:1:${salt.toString("base64")}:${scryptSync(PASSWORD, salt, 32, { N: 16, r: 1 }).toString("base64")}`;

const passwords = (role = "operator", more = {}) => ({
  mode: "password",
  users: [{ name: "Ops", password_hash_env: "OPS_HASH", role }],
  ...more,
});
const withPassword = (more = {}) => startApi({ auth: passwords("operator", more), env: { OPS_HASH: CHEAP_HASH } });
const withTokens = () => startApi({ auth: { mode: "token" } });

async function logIn(api, body = { name: "ops", password: PASSWORD }, headers = {}) {
  const reply = await api.call("POST", "/auth/login", { body, headers });
  return { ...reply, session: { headers: { cookie: reply.headers["set-cookie"]?.[0].split(";")[0] } } };
}
const me = async (api, options) => (await api.call("GET", "/auth/me", options)).json;
const bearer = (token) => ({ headers: { authorization: `Bearer ${token}` } });
const linkCode = (api) => ({ token: createLoginLink(api.dataDir, api.url).url.split("#login=")[1] });
const localToken = (api, file) => JSON.parse(readFileSync(join(api.dataDir, file), "utf8")).token;

function skip(ms) {
  const later = Date.now() + ms;
  vi.useFakeTimers({ toFake: ["Date"], now: later });
}
afterEach(() => vi.useRealTimers());

async function openStream(api, options) {
  const stream = await api.open("GET", "/events", options);
  expect(stream.statusCode).toBe(200);
  return {
    ended: new Promise((resolve) =>
      stream
        .on("error", () => {})
        .once("close", resolve)
        .resume(),
    ),
  };
}

test("a password opens a session that scripts cannot read, and a logout ends it with its streams", async () => {
  const api = await startApi({ auth: passwords(), env: { OPS_HASH: await hashPassword(PASSWORD) } });
  const { json, headers, session } = await logIn(api, { name: " OPS ", password: PASSWORD.normalize("NFD") });
  expect(Me.assert(json)).toMatchObject({ mode: "password", user: "Ops", role: "operator", error: null });
  expect(headers["set-cookie"][0]).toMatch(/^adispatch_session=\w+; Path=\/;.* HttpOnly; SameSite=Strict$/);
  expect((await api.call("GET", "/audit", session)).json.error.details).toEqual({
    requiredRole: "admin",
    role: "operator",
  });

  const { ended } = await openStream(api, session);
  expect((await api.call("POST", "/auth/logout", session)).headers["set-cookie"][0]).toContain("Max-Age=0");
  await ended;
  expect((await api.call("GET", "/status", session)).status).toBe(401);
});

test("a wrong password, an unknown name and a user without a hash get the same answer", async () => {
  const [api, unset] = [await withPassword(), await startApi({ auth: passwords() })];
  const replies = [
    await logIn(api, { name: "ops", password: "wrong" }),
    await logIn(api, { name: "constructor", password: PASSWORD }),
    await logIn(unset, { name: "ops", password: "" }),
  ];
  expect(replies[0]).toMatchObject({ status: 401, code: "invalid_credentials" });
  expect(new Set(replies.map(({ text }) => text)).size).toBe(1);
  expect(unset.logger.warn).toHaveBeenCalledWith(expect.stringContaining("$OPS_HASH holds no password hash"));
});

test("hashing a password leaves the event loop free", async () => {
  const first = await Promise.race([hashPassword(PASSWORD), new Promise((done) => setImmediate(done, "the loop"))]);
  expect(first).toBe("the loop");
});

test("a burst of guesses is cut off, for five minutes, and does not lock out a login link", async () => {
  const api = await withPassword();
  const guesses = await Promise.all(Array.from({ length: 14 }, () => logIn(api, { name: "ops", password: "no" })));
  expect(guesses.filter(({ status }) => status === 401)).toHaveLength(10);
  const refused = await logIn(api);
  expect(refused).toMatchObject({ status: 429, code: "too_many_attempts" });
  expect(Number(refused.headers["retry-after"])).toBeGreaterThan(0);
  expect((await logIn(api, linkCode(api))).status).toBe(200);
  skip(5 * MINUTE);
  for (let count = 0; count < 12; count++) expect((await logIn(api)).status).toBe(200);
});

test.each([
  [["127.0.0.1"], 20],
  [["10.0.0.0/8"], 10],
])("with the proxies %j, changing X-Forwarded-For buys %i guesses at a name", async (trusted_proxies, most) => {
  const api = await withPassword({ trusted_proxies });
  const guess = (n) => logIn(api, { name: "ops", password: "no" }, { "x-forwarded-for": `192.0.2.${n}` });
  for (let n = 0; n < most; n++) expect((await guess(n)).status).toBe(401);
  expect((await guess(most)).status).toBe(429);
});

test("behind an HTTPS proxy the cookie is Secure, and the trail has the address that the proxy saw", async () => {
  const api = await withPassword();
  const proxied = { "x-forwarded-proto": "https", "x-forwarded-for": "192.0.2.1, 192.0.2.7" };
  expect((await logIn(api, undefined, proxied)).headers["set-cookie"][0]).toMatch(/; Secure$/);
  expect(await api.access.auditTrail({ limit: 9, offset: 0 })).toMatchObject([
    { action: "login", address: "192.0.2.7" },
  ]);
});

test("a session follows its user's role, and ends with its time, its password or its user", async () => {
  const env = { OPS_HASH: CHEAP_HASH };
  const api = await startApi({ auth: passwords(), env });
  const { session } = await logIn(api);
  api.setAuth(passwords("viewer"));
  expect((await me(api, session)).role).toBe("viewer");

  env.OPS_HASH = CHEAP_HASH.replace(":16:", ":32:");
  expect((await me(api, session)).user).toBe(null);
  env.OPS_HASH = CHEAP_HASH;

  const { ended } = await openStream(api, session);
  api.daemon.reloadConfig.mockImplementation(async () => api.setAuth({ mode: "password" }));
  await api.call("POST", "/config/reload", bearer(localToken(api, "cli.token")));
  await ended;

  api.setAuth(passwords());
  skip(12 * 60 * MINUTE - MINUTE);
  expect((await me(api, session)).user).toBe("Ops");
  skip(MINUTE);
  expect((await me(api, session)).user).toBe(null);
});

test("a login link works once, and only for 15 minutes", async () => {
  const api = await withTokens();
  const [code, late] = [linkCode(api), linkCode(api)];
  expect((await api.call("GET", "/status", bearer(code.token))).status).toBe(401);
  const tries = await Promise.all([logIn(api, code), logIn(api, code)]);
  expect(tries.map(({ status, json }) => [status, json.role]).sort()).toEqual([
    [200, "admin"],
    [401, undefined],
  ]);
  skip(15 * MINUTE);
  expect((await logIn(api, late)).status).toBe(401);
});

test("two daemons on one host share the browser's cookie without logging each other out", async () => {
  const [one, two] = [await withTokens(), await withTokens()];
  const first = await logIn(one, linkCode(one));
  const { session } = await logIn(two, linkCode(two), first.session.headers);
  expect([(await me(one, session)).role, (await me(two, session)).role]).toEqual(["admin", "admin"]);
});

test.each(["token", "password", "trusted_header"])(
  "in %s mode, revoking a token ends its requests, sessions and streams, and no one else's",
  async (mode) => {
    const api = await startApi({ auth: { mode } });
    const tokens = new NamedTokens(api.dataDir);
    const [{ token }, other] = [tokens.create("my_ci", "viewer"), tokens.create("other", "viewer")];
    const { session } = await logIn(api, { token: `${token}\n` });
    const streams = [await openStream(api, bearer(token)), await openStream(api, session)];
    await openStream(api, bearer(other.token));
    const folder = join(api.dataDir, "access");
    const stored = readdirSync(folder).map((name) => name + readFileSync(join(folder, name), "utf8"));
    for (const secret of [token, session.headers.cookie]) expect(stored.join()).not.toContain(secret.slice(-40));

    tokens.revoke("MY_CI");
    tokens.create("my_ci", "admin");
    await Promise.all(streams.map(({ ended }) => ended));
    for (const old of [bearer(token), session]) expect((await api.call("GET", "/status", old)).status).toBe(401);
    await eventually(async () =>
      expect((await api.call("GET", "/status", bearer(other.token))).json.sse.clients).toBe(1),
    );
  },
);

test("turning the login on ends the streams that were opened without one", async () => {
  const api = await startApi();
  const { ended } = await openStream(api);
  api.daemon.reloadConfig.mockImplementation(async () => api.setAuth({ mode: "token" }));
  await api.call("POST", "/config/reload");
  await ended;
  expect((await api.call("GET", "/status")).status).toBe(401);
});

test.each([
  ["a listed login", {}, { "x-user": "OPS@example.com" }, 200],
  ["the proxy's own bearer token", {}, { "x-user": "ops@example.com", authorization: "Bearer theirs" }, 200],
  ["another login", {}, { "x-user": "guest@example.com" }, 403],
  ["two logins", {}, { "x-user": ["guest@example.com", "ops@example.com"] }, 403],
  [
    "another peer",
    { trusted_proxies: ["10.0.0.1"] },
    { "x-user": "ops@example.com", "x-forwarded-for": "10.0.0.1" },
    401,
  ],
  ["the secret", { proxy_secret_env: "SECRET" }, { "x-user": "ops@example.com", "x-adispatch-proxy-secret": "s" }, 200],
  ["no secret", { proxy_secret_env: "SECRET" }, { "x-user": "ops@example.com" }, 401],
  [
    "an unset secret",
    { proxy_secret_env: "UNSET" },
    { "x-user": "ops@example.com", "x-adispatch-proxy-secret": "" },
    401,
  ],
])("a trusted header with %s", async (_, more, headers, status) => {
  const trusted_header = { header: "X-User", users: [{ login: "ops@example.com", role: "viewer" }], ...more };
  const api = await startApi({ auth: { mode: "trusted_header", trusted_header }, env: { SECRET: "s" } });
  expect((await api.call("GET", "/status", { headers })).status).toBe(status);
  api.setAuth({ mode: "token", trusted_header });
  expect((await api.call("GET", "/status", { headers })).status).toBe(401);
});

test("the data directory's tokens work only on this machine, and not through a proxy", async () => {
  const api = await withTokens();
  const control = { "x-adispatch-control-token": localToken(api, "control.token") };
  const cli = bearer(localToken(api, "cli.token")).headers;
  const from = (remoteAddress, headers) =>
    api.access.identify({ headers, socket: { remoteAddress, localAddress: "192.0.2.1" } });
  expect(from("::ffff:127.0.0.1", control).role).toBe("operator");
  expect(from("192.0.2.1", cli).role).toBe("admin");
  expect(from("192.0.2.2", cli).role).toBe(null);
  expect(from("192.0.2.2", control).refusal.code).toBe("control_token_not_local");
  expect(from("127.0.0.1", { ...control, "x-forwarded-for": "192.0.2.2" }).role).toBe(null);
  expect(from("127.0.0.1", { "x-adispatch-control-token": "old" }).refusal.code).toBe("invalid_control_token");
});

test("readiness shows its checks only with a login", async () => {
  const api = await withPassword();
  expect((await api.call("GET", "/ready")).json).toEqual({ ready: true });
  expect((await api.call("GET", "/ready", (await logIn(api)).session)).json.checks.database).toBe(true);
});

test("changes are put down to the login, whatever the request claims, and reads leave no trace", async () => {
  const api = await withPassword();
  const { session } = await logIn(api);
  await api.call("POST", "/blocks/1/clear", { ...session, body: { clearedBy: "someone else" } });
  expect(api.daemon.clearBlock).toHaveBeenCalledWith(1, "Ops");
  await api.call("POST", "/workflows/coder/dry-run", session);
  await api.call("POST", "/actions/x/retry", session);
  await api.call("POST", `/runs/${RUN_ID}/cancel`, { ...session, body: { reason: "wrong branch" } });

  const cancel = { user: "Ops", action: `POST /api/v1/runs/${RUN_ID}/cancel`, input: { reason: "wrong branch" } };
  expect(api.daemon.noteUserAction).toHaveBeenLastCalledWith([RUN_ID], expect.objectContaining(cancel));
  expect((await api.call("GET", "/audit", bearer(localToken(api, "cli.token")))).json.entries).toMatchObject([
    { ...cancel, via: "password", address: "127.0.0.1", error: null },
    { action: "POST /api/v1/actions/x/retry", error: "not_found" },
    { action: "POST /api/v1/blocks/1/clear" },
    { action: "login" },
  ]);
});

test("the audit trail stops growing, and pages across its files", async () => {
  const { dataDir } = await startApi();
  const input = { text: "x".repeat(1024 * 1024) };
  for (let n = 1; n <= 25; n++) appendToAuditTrail(dataDir, { action: `${n}`, input });
  expect(readdirSync(dataDir)).toHaveLength(10);
  const page = await readAuditTrail(dataDir, { limit: 4, offset: 1 });
  expect(page.map(({ action }) => action)).toEqual(["24", "23", "22", "21"]);
});
