import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { NamedTokens } from "../../src/adapters/auth/named-tokens.ts";
import { ROUTES } from "../../src/adapters/http/routes.ts";
import { RUN_ID, startApi } from "./fakes.ts";

// Written down apart from the routes' own `role`. Any other GET needs a viewer and any other write an operator.
const EXCEPTIONS = {
  "GET /health": "nobody",
  "GET /ready": "nobody",
  "GET /auth/me": "nobody",
  "POST /auth/login": "nobody",
  "POST /auth/logout": "nobody",
  "POST /workflows/:id/dry-run": "viewer",
  "POST /config/validate": "viewer",
  "GET /audit": "admin",
};
const FOR_CONTROL_TOKEN = [
  "GET /status",
  "POST /scheduler/pause",
  "POST /scheduler/resume",
  "POST /shutdown/drain",
  "POST /shutdown/cancel-all",
  "POST /config/reload",
  "POST /workflows/:id/dry-run",
];
const RANKS = ["nobody", "viewer", "operator", "admin"];
const IDS = { runs: RUN_ID, workflows: "coder", views: "board" };

const rows = ROUTES.map((route) => {
  const name = `${route.method} ${route.path.replace("/api/v1", "")}`;
  return { route, name, least: EXCEPTIONS[name] ?? (route.method === "GET" ? "viewer" : "operator") };
});

/** "in", or the refusal, which must have come before anything was asked of the daemon. */
async function tryRoute(api, { method, path }, headers) {
  const filled = path.replace("**:path", "a").replace(/(\w+)\/:\w+/g, (_, kind) => `${kind}/${IDS[kind] ?? 1}`);
  const ports = [api.daemon, api.history, api.runOutput].flatMap(Object.values);
  for (const spy of ports) spy.mockClear();
  const response = await fetch(api.url + filled, { method, headers: { ...headers, "x-adispatch-request": "1" } });
  if (![401, 403].includes(response.status)) {
    await response.body?.cancel();
    return "in";
  }
  expect(ports.filter((spy) => spy !== api.daemon.config && spy.mock.calls.length > 0)).toEqual([]);
  return `${response.status} ${(await response.json()).error.code}`;
}

test.each(rows)("$name lets in $least and above, and no one else", async ({ route, name, least }) => {
  const api = await startApi({ auth: { mode: "token" } });
  const tokens = new NamedTokens(api.dataDir);
  const admitted = (role, refusal) => (RANKS.indexOf(role) >= RANKS.indexOf(least) ? "in" : refusal);
  const expected = (role) => admitted(role, role === "nobody" ? "401 authentication_required" : "403 forbidden");

  for (const role of RANKS.slice(1)) {
    const authorization = `Bearer ${tokens.create(role, role).token}`;
    expect([role, await tryRoute(api, route, { authorization })]).toEqual([role, expected(role)]);
  }
  expect(await tryRoute(api, route, { authorization: "Bearer adt_admin_0" })).toBe(expected("nobody"));

  const { token } = JSON.parse(readFileSync(join(api.dataDir, "control.token"), "utf8"));
  expect(await tryRoute(api, route, { "x-adispatch-control-token": token })).toBe(
    FOR_CONTROL_TOKEN.includes(name) ? "in" : admitted("nobody", "403 control_token_not_allowed"),
  );
  expect(await tryRoute(api, route, { authorization: `Bearer ${token}` })).toBe(expected("nobody"));

  for (const mode of ["token", "password", "trusted_header"]) {
    api.setAuth({ mode });
    expect([mode, await tryRoute(api, route, {})]).toEqual([mode, expected("nobody")]);
  }
  api.setAuth({ mode: "token", read_requires_login: false });
  expect(await tryRoute(api, route, {})).toBe(admitted("viewer", "401 authentication_required"));
  api.setAuth({ mode: "none" });
  expect(await tryRoute(api, route, {})).toBe("in");
});

test("a HEAD request needs the login that its GET needs", async () => {
  const api = await startApi({ auth: { mode: "token" } });
  expect((await api.call("HEAD", "/status")).status).toBe(401);
});
