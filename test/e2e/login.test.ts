import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, mkdirSync, readFileSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect } from "vitest";
import { test } from "../support/e2e.ts";

const greet = { id: "greet", name: "Greet", trigger: { type: "manual" }, execute: { type: "shell", command: "true" } };
const withAuth = (auth, more = {}) => ({ "config.yaml": { auth, ...more }, "workflows/greet.yaml": greet });
const statusFor = async (daemon, headers = {}) => (await fetch(`${daemon.url}/api/v1/status`, { headers })).status;

async function logIn(daemon, body) {
  const headers = { "x-adispatch-request": "1", "content-type": "application/json" };
  const reply = await fetch(`${daemon.url}/api/v1/auth/login`, { method: "POST", headers, body: JSON.stringify(body) });
  expect(reply.status).toBe(200);
  return { cookie: reply.headers.get("set-cookie").split(";")[0] };
}

test.concurrent.for([[], ["--github", "acme/app", "--agent", "claude"]].map((flags) => ({ flags })))(
  "init $flags turns the login on",
  async ({ flags }, { project }) => {
    await project.cli("init", ...flags);
    expect(project.read("config.yaml")).toMatch(/^auth: \{ mode: token \}$/m);
  },
);

test.concurrent("the CLI needs no flag, a link's session outlasts a restart, and no log has a secret", async ({
  project,
}) => {
  mkdirSync(project.dataDir);
  chmodSync(project.dataDir, 0o777);
  const first = await project.write(withAuth({ mode: "token" })).start();
  const modes = ["", "cli.token", "control.token"].map((file) => statSync(join(project.dataDir, file)).mode & 0o777);
  expect(modes).toEqual([0o700, 0o600, 0o600]);
  expect(await statusFor(first)).toBe(401);

  expect((await project.cli("run", "greet", "--follow")).code).toBe(0);
  const [{ id }] = await first.runs();
  expect((await first.get(`/runs/${id}`)).events.filter(({ type }) => type === "audit.user_action")).toMatchObject([
    { payload: { user: "cli", action: "POST /api/v1/workflows/greet/start" } },
  ]);

  const [base, token] = (await project.cli("auth", "link")).stdout.trim().split("/#login=");
  expect(base).toBe(first.url);
  const session = await logIn(first, { token });
  const oldToken = first.loginHeaders();
  await first.kill("SIGKILL");

  const second = await project.start();
  expect([await statusFor(second, session), await statusFor(second, oldToken)]).toEqual([200, 401]);
  expect((await project.cli("audit")).stdout).toMatch(/owner +127\.0\.0\.1 +login[^]*cli .*greet\/start/);
  expect(first.logText() + second.logText()).not.toMatch(/login=|[0-9a-f]{48}\b/);
  expect((await project.cli("cancel-all", "--wait")).code).toBe(0);
  expect([await second.exited, existsSync(join(project.dataDir, "cli.token"))]).toEqual([0, false]);
});

test.concurrent("named tokens are made without a daemon and revoked under one", async ({ project }) => {
  project.write(withAuth({ mode: "token" }));
  const token = (await project.cli("token", "create", "wall")).stdout.trim();
  expect(await project.cli("token", "create", "WALL")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("already"),
  });
  expect((await project.cli("token", "create", "../up")).code).toBe(2);
  expect((await project.cli("token", "list")).stdout).toMatch(/^wall +viewer/m);

  const daemon = await project.start();
  const refused = await project.cli("pause", "--token", token);
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("needs the role operator") });
  project.env.ADISPATCH_TOKEN = `${token}\r\n`;
  expect((await project.cli("status")).code).toBe(0);
  await project.cli("token", "revoke", "wall");
  expect(await project.cli("status")).toMatchObject({ code: 1, stderr: expect.stringContaining("revoked") });
  expect((await daemon.get("/audit")).entries.map(({ action }) => action)).toEqual(["token revoke", "token create"]);
});

test.concurrent("the data directory's token goes to no other address", async ({ project }) => {
  const daemon = await project.write(withAuth({ mode: "token" })).start();
  const heard = [];
  const other = createServer((request, response) => {
    heard.push(JSON.stringify(request.headers));
    response.writeHead(401).end('{"error": {"code": "authentication_required", "message": "Log in."}}');
  }).listen(0, "127.0.0.1");
  await once(other, "listening");
  const elsewhere = await project.cli("status", "--url", `127.0.0.1:${other.address().port}`);
  other.close();
  expect(elsewhere).toMatchObject({ code: 1, stderr: expect.stringContaining("$ADISPATCH_TOKEN") });
  expect(heard).toEqual([expect.not.stringContaining("adt_")]);
  expect((await project.cli("status", "--url", daemon.url)).code).toBe(0);
});

test.concurrent("a reload turns on passwords, hashed by hash-password", async ({ project }) => {
  const input = "correct horse\r\n";
  project.env.OPS_HASH = execFileSync(process.execPath, project.args("auth", "hash-password"), { input }).toString();
  const daemon = await project.write(withAuth({ mode: "none" })).start();
  expect([await statusFor(daemon), daemon.loginHeaders()]).toEqual([200, {}]);

  project.write(withAuth({ mode: "password", users: [{ name: "ops", password_hash_env: "OPS_HASH", role: "admin" }] }));
  expect((await daemon.post("/config/reload")).diff.settings.changed).toEqual(["auth"]);
  const control = JSON.parse(readFileSync(join(project.dataDir, "control.token"), "utf8"));
  expect(control).toMatchObject({ port: Number(new URL(daemon.url).port), pid: daemon.child.pid });
  expect(await statusFor(daemon)).toBe(401);
  expect(await statusFor(daemon, await logIn(daemon, { name: "ops", password: "correct horse" }))).toBe(200);
});

test.concurrent("listening beyond loopback needs a login, which no reload can take away", async ({ project }) => {
  project.write(withAuth({ mode: "none" }));
  const refused = await project.cli("start", "--host", "0.0.0.0", "--port", "0");
  expect(refused).toMatchObject({ code: 78, stderr: expect.stringContaining("Set auth.mode to token") });

  const daemon = await project.write(withAuth({ mode: "token" }, { server: { host: "0.0.0.0" } })).start();
  expect(daemon.url).toMatch(/^http:\/\/127\.0\.0\.1:/);
  expect((await daemon.get("/status")).server.loopback).toBe(false);
  project.write(withAuth({ mode: "none" }));
  expect(await project.cli("config", "reload")).toMatchObject({ code: 1, stderr: expect.stringContaining("restart") });
  expect(await statusFor(daemon)).toBe(401);
});

test.concurrent("a folder that all users share is refused as the data directory, and left as it is", async ({
  project,
}) => {
  mkdirSync(project.dataDir);
  chmodSync(project.dataDir, 0o1777);
  expect((await project.write(withAuth({})).cli("start", "--port", "0")).code).toBe(78);
  expect(statSync(project.dataDir).mode & 0o7777).toBe(0o1777);
});

test.concurrent("mistakes in auth are reported with their place", async ({ project }) => {
  const user = (name) => ({ name, password_hash_env: "HASH", role: "admin" });
  const trusted_header = { header: "Cookie", users: [{ login: "a b", role: "admin" }] };
  const trusted_proxies = ["10.0.0.0/33", "proxy", "0.0.0.0/0", "fd00::/8", "10.0.0.1"];
  project.write(withAuth({ users: [user("ops"), user("OPS")], session_ttl: "31d", trusted_proxies, trusted_header }));
  const { errors, warnings } = JSON.parse((await project.cli("config", "validate", "--json")).stdout);
  const paths = (problems) => problems.map(({ path }) => path.replace("auth.", ""));
  expect(paths(errors)).toEqual([
    "users[1].name",
    "session_ttl",
    "trusted_proxies[0]",
    "trusted_proxies[1]",
    "trusted_header.header",
    "trusted_header.users[0].login",
  ]);
  expect(paths(warnings)).toEqual(["users", "trusted_proxies[2]"]);
});
