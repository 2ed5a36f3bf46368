import { expect, test } from "vitest";
import { ROUTES } from "../../src/adapters/http/routes.ts";
import * as Replies from "../../src/domain/api/replies.ts";
import { Refusal, SourceError } from "../../src/domain/errors.ts";
import { anEvent, aRun, RUN_ID, startApi } from "./fakes.ts";

const IDS = { runs: RUN_ID, workflows: "coder", views: "board" };
const SCHEMAS = { ...Replies };
const jsonRoutes = ROUTES.filter((route) => route.reply in SCHEMAS && route.body !== "Login");

test.each(jsonRoutes)("$method $path gives its $reply, holds no secret and refuses unknown keys", async (route) => {
  const api = await startApi();
  const path = route.path.replace(/(\w+)\/:\w+/g, (_, kind) => `${kind}/${IDS[kind] ?? 1}`);
  const body = route.body === "SchedulerOverride" ? { maxConcurrent: 2 } : undefined;

  const query = route.query === "WhyQuery" ? "item=7" : "";
  const reply = await api.call(route.method, `${path}?${query}`, { body });
  expect(reply.status).toBe(typeof route.status === "number" ? route.status : 200);
  SCHEMAS[route.reply].assert(reply.json);
  expect(reply.text).not.toContain("hunter2");

  expect((await api.call(route.method, `${path}?${query}&__proto__=1`, { body })).code).toBe("invalid_request");
  if (route.method === "GET") return;
  expect((await api.call(route.method, path, { body: { ...body, constructor: 1 } })).code).toBe("invalid_request");
});

test("a daemon that is not ready says so with 503", async () => {
  const api = await startApi();
  api.daemon.readiness.mockReturnValue({ ready: false, checks: {} });
  expect(await api.call("GET", "/ready")).toMatchObject({ status: 503, json: { ready: false } });
});

test("run filters reach the history as typed values, with times in UTC", async () => {
  const api = await startApi();
  await api.call("GET", "/runs?workflow=a,b&status=crashed&item=issues:7&active=false&before=2026-05-01T12:00%2B02:00");
  expect(api.history.runs).toHaveBeenCalledWith({
    workflowIds: ["a", "b"],
    statuses: ["crashed"],
    itemKey: "issues:7",
    active: false,
    before: "2026-05-01T10:00:00.000Z",
    limit: 50,
    offset: 0,
  });
});

test.each([
  ["/why", "item", "missing"],
  ["/runs?limit=501", "limit", "at most 500"],
  ["/runs?limit=ten", "limit", "integer"],
  ["/runs?limit=1&limit=2", "limit", "twice"],
  ["/runs?status=done", "status", "completed"],
  ["/runs?before=2026-02-30", "before", "ISO time"],
  ["/runs?before=2026-02-03T10:00", "before", "offset"],
  ["/runs?worklfow=a", "worklfow", 'Did you mean "workflow"?'],
  [`/runs/${RUN_ID}/logs?tail=5&offset=0`, "tail", "combined"],
])("%s is refused with its place and cause", async (url, path, cause) => {
  const { status, json } = await (await startApi()).call("GET", url);
  expect(status).toBe(400);
  expect(json.error.details.issues).toEqual([{ path, message: expect.stringContaining(cause) }]);
});

test.each([
  ["{", "invalid_json"],
  ["[]", "invalid_request"],
  ["null", "invalid_request"],
  ['{"item": 7}', "invalid_request"],
  ['{"parameters": []}', "invalid_request"],
])("the body %s starts nothing", async (body, code) => {
  const api = await startApi();
  expect(await api.call("POST", "/workflows/coder/start", { body })).toMatchObject({ status: 400, code });
  expect(api.daemon.start).not.toHaveBeenCalled();
});

test("a body nested past the limit is refused by name, and brackets in text do not count", async () => {
  const api = await startApi();
  const start = (value) => api.call("POST", "/workflows/coder/start", { body: `{"parameters": {"a": ${value}}}` });
  const { status, json } = await start("[".repeat(99) + "]".repeat(99));
  expect([status, json.error.message]).toEqual([400, expect.stringContaining("nested more than 100 levels")]);
  expect(api.daemon.start).not.toHaveBeenCalled();
  await start(JSON.stringify(`"${"[".repeat(200)}`));
  expect(api.daemon.start).toHaveBeenCalledOnce();
});

test("a body saved with a byte order mark is read, and an override keeps null apart from absent", async () => {
  const api = await startApi();
  await api.call("PATCH", "/workflows/coder/runtime", { body: '\uFEFF{"priority": null}\r\n' });
  expect(api.daemon.overrideWorkflow.mock.calls).toStrictEqual([["coder", { priority: null }]]);
});

test.each([
  [{ status: "finalizing", active: true, finishedAt: null }, "active", null],
  [{ businessResult: "failure" }, "failure", 90_000],
  [{ status: "cancelled", businessResult: null, startedAt: null }, "cancelled", null],
  [{ status: "timed_out", businessResult: null }, "technical_error", 90_000],
])("the run %j has the outcome %s", async (fields, outcome, durationMs) => {
  const api = await startApi();
  api.state.runs = [aRun(fields)];
  expect((await api.call("GET", "/runs")).json.runs[0]).toMatchObject({ outcome, durationMs });
});

test("a run's events come in pages, and its detail says when it holds only the first", async () => {
  const api = await startApi();
  api.state.events = Array.from({ length: 501 }, (_, index) => anEvent(index + 1));
  const page = async (query) => (await api.call("GET", `/runs/${RUN_ID}/events?${query}`)).json;
  expect(await page("limit=500")).toMatchObject({ hasMore: true, nextAfter: 500 });
  expect(await page("after=500&limit=1")).toMatchObject({ hasMore: false, nextAfter: 501 });
  expect(await page("after=501")).toEqual({ events: [], hasMore: false, nextAfter: 501 });
  const { json } = await api.call("GET", `/runs/${RUN_ID}`);
  expect(json).toMatchObject({ eventsTruncated: true, events: { length: 500 }, block: { id: 3 } });
});

test("a kept file is a download, never a page, and no path leads out of the kept files", async () => {
  const api = await startApi();
  const kept = (path) => api.call("GET", `/runs/${RUN_ID}/kept/${path}`);
  expect(await kept("out/r%C3%A9sum%C3%A9%201.html")).toMatchObject({
    text: "<hi>",
    headers: {
      "content-type": "application/octet-stream",
      "content-disposition": "attachment; filename*=UTF-8''r%C3%A9sum%C3%A9%201.html",
      "x-content-type-options": "nosniff",
    },
  });
  expect((await kept("other")).code).toBe("not_found");
  api.runOutput.openKept.mockClear();
  for (const path of ["..%2Fsecret", "%2Fetc", "a%00", "../secret"]) expect((await kept(path)).status).toBe(400);
  expect(api.runOutput.openKept).not.toHaveBeenCalled();
});

test.each([
  ["GET", "/runs/nope", 404, "not_found"],
  ["GET", "/runs/nope/logs", 404, "not_found"],
  ["GET", "/runs/%E0", 400, "invalid_request"],
  ["GET", "/views/constructor", 404, "view_not_found"],
  ["GET", "/workflows/__proto__/firings", 404, "config_unknown_workflow"],
  ["POST", "/blocks/1e3/clear", 404, "not_found"],
  ["GET", "/nothing", 404, "not_found"],
])("%s %s gives %i %s", async (method, path, status, code) => {
  expect(await (await startApi()).call(method, path)).toMatchObject({ status, code });
});

test.each([
  [new Refusal("lock_conflict", "Taken.", { holderRunId: RUN_ID }), 409],
  [new Refusal("invalid_parameters", "Bad.", { errors: [] }), 400],
  [new Refusal("storage_unavailable", "Disk full."), 503],
  [new Refusal("source_unavailable", "Down."), 502],
])("the refusal %s keeps its code and details", async (refusal, status) => {
  const api = await startApi();
  api.daemon.start.mockRejectedValue(refusal);
  const reply = await api.call("POST", "/workflows/coder/start");
  expect(reply.status).toBe(status);
  expect(reply.json.error).toEqual({ code: refusal.code, message: refusal.message, details: refusal.details });
});

test("an unexpected failure is logged and not shown; a source's failure is shown", async () => {
  const api = await startApi();
  api.daemon.start.mockRejectedValueOnce(Object.assign(new Error("hunter2"), { status: 404 }));
  const reply = await api.call("POST", "/workflows/coder/start");
  expect(reply).toMatchObject({ status: 500, code: "internal_error", text: expect.not.stringContaining("hunter2") });
  expect(api.logger.error.mock.calls[0][0]).toContain("hunter2");

  api.daemon.start.mockRejectedValueOnce(new SourceError("outage", "GitHub is down"));
  expect(await api.call("POST", "/workflows/coder/start")).toMatchObject({ status: 502, code: "source_unavailable" });
});
