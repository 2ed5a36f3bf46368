import { expect, test } from "vitest";
import { serveApi } from "../../src/adapters/http/server.ts";
import { eventually } from "../support/eventually.ts";
import { fakePorts, startApi } from "./fakes.ts";

test.each([
  ["localhost:1", 200],
  ["[::1]:8787", 200],
  ["BOX.example:99", 200],
  ["proxy.example", 200],
  ["proxy.example:8443", 421],
  ["localhost.example", 421],
  ["localhost:80@other.example", 421],
])("the Host %s gets %i", async (host, status) => {
  expect((await (await startApi()).call("GET", "/health", { headers: { host } })).status).toBe(status);
});

test.each([
  [{ host: "other.example", origin: "null" }, 421, "host_not_allowed"],
  [{ origin: "null", "x-adispatch-request": undefined }, 403, "origin_not_allowed"],
  [{ host: "localhost:1", origin: "http://localhost:2" }, 403, "origin_not_allowed"],
  [{ "x-adispatch-request": undefined, "sec-fetch-site": "cross-site" }, 403, "csrf_header_missing"],
  [{ "sec-fetch-site": "cross-site", "content-type": "text/plain" }, 403, "cross_site_request"],
  [{ "content-type": "text/plain" }, 415, "unsupported_media_type"],
])("a write with %j is refused before it has any effect", async (headers, status, code) => {
  const api = await startApi();
  expect(await api.call("POST", "/scheduler/pause", { headers, body: "{}" })).toMatchObject({ status, code });
  expect(api.daemon.pause).not.toHaveBeenCalled();
});

test("a write from the daemon's own origin passes, with or without a body", async () => {
  const api = await startApi();
  const pause = async (options) => (await api.call("POST", "/scheduler/pause", options)).status;
  expect(await pause({ headers: { origin: api.url, "content-type": undefined } })).toBe(200);
  expect(await pause({ body: "{}", headers: { "content-type": "Application/JSON; charset=utf-8" } })).toBe(200);
});

test("OPTIONS is refused without CORS headers, and refusals carry the safety headers too", async () => {
  const { status, headers } = await (await startApi()).call("OPTIONS", "/status");
  expect(status).toBe(405);
  expect(Object.keys(headers).filter((name) => name.startsWith("access-control"))).toEqual([]);
  expect(headers).toMatchObject({
    "cache-control": "no-store",
    "x-content-type-options": "nosniff",
    "x-frame-options": "DENY",
    "referrer-policy": "no-referrer",
  });
});

test.each([{}, { "transfer-encoding": "chunked" }])("a body over 1 MiB is refused (%j)", async (headers) => {
  const api = await startApi();
  const body = { parameters: { text: "x".repeat(8 * 1024 * 1024) } };
  const reply = await api.call("POST", "/workflows/coder/start", { body, headers });
  expect(reply).toMatchObject({ status: 413, code: "payload_too_large" });
  expect((await api.call("GET", "/health")).status).toBe(200);
});

test("a taken port is refused with the way out", async () => {
  const { port } = await startApi();
  await expect(serveApi({ ...fakePorts(), host: "127.0.0.1", port })).rejects.toMatchObject({
    code: "port_in_use",
    message: expect.stringContaining("--port"),
  });
});

test.each(["0.0.0.0", "::", "", "127.example"])("the API does not open itself to others on %j", async (host) => {
  await expect(serveApi({ ...fakePorts(), host, port: 0 })).rejects.toMatchObject({ code: "bind_not_allowed" });
});

test("closing lets a reply in flight through and ends the event streams", async () => {
  const api = await startApi();
  const stream = await api.open("GET", "/events");
  let closed;
  api.daemon.drain.mockImplementation(async () => {
    closed = api.close();
    await new Promise(setImmediate);
    return [];
  });
  expect((await api.call("POST", "/shutdown/drain")).status).toBe(202);
  await stream.toArray();
  expect(stream.complete).toBe(true);
  await closed;
});

test("a request that never finishes does not keep the server open", async () => {
  const api = await startApi();
  api.daemon.dryRun.mockReturnValue(new Promise(() => {}));
  const hanging = expect(api.call("POST", "/workflows/coder/dry-run")).rejects.toThrow();
  await eventually(() => expect(api.daemon.dryRun).toHaveBeenCalled());
  await api.close();
  await hanging;
});
