import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { createWebhookDelivery } from "../../src/adapters/notify/webhook.ts";

const notification = {
  id: 7,
  eventType: "retry_block_created",
  createdAt: "2026-01-01T00:00:00.000Z",
  text: "Größe 😀",
  payload: { blockId: 1 },
  attempts: 2,
};
const channel = (more = {}) => ({
  id: "ops",
  type: "webhook",
  format: "json",
  on: [],
  url: null,
  urlEnv: "HOOK",
  headersEnv: {},
  ...more,
});

async function receiver(answer = (reply) => reply.end()) {
  const requests = [];
  const server = createServer(async (request, reply) => {
    requests.push({
      method: request.method,
      url: request.url,
      headers: request.headers,
      body: JSON.parse(await text(request)),
    });
    answer(reply);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return { requests, url: `http://127.0.0.1:${server.address().port}/s3cret?key=s3cret` };
}

test("a channel's format decides the body", async () => {
  const { url, requests } = await receiver();
  await createWebhookDelivery({ HOOK: url })(channel({ format: "discord" }), notification);
  expect(requests[0].body).toMatchObject({ content: "Größe 😀", allowed_mentions: { parse: [] } });
});

test("a notification is posted as JSON, with the channel's headers", async () => {
  const { url, requests } = await receiver();
  const deliver = createWebhookDelivery({ TOKEN: "Bearer abc\n" });
  const result = await deliver(channel({ url, urlEnv: null, headersEnv: { Authorization: "TOKEN" } }), notification);
  expect(result).toEqual({ delivered: true });
  expect(requests).toEqual([
    {
      method: "POST",
      url: "/s3cret?key=s3cret",
      headers: expect.objectContaining({ "content-type": "application/json", authorization: "Bearer abc" }),
      body: {
        source: "adispatchd",
        id: 7,
        event: "retry_block_created",
        createdAt: notification.createdAt,
        text: "Größe 😀",
        payload: { blockId: 1 },
      },
    },
  ]);
});

test("a login in the URL is sent as basic authentication", async () => {
  const { url, requests } = await receiver();
  await createWebhookDelivery({ HOOK: url.replace("//", "//me:p%40ss@") })(channel(), notification);
  expect(requests[0].headers.authorization).toBe(`Basic ${btoa("me:p@ss")}`);
});

test.each([
  [302, { location: "/s3cret/elsewhere" }, { retryable: false }],
  [404, { "retry-after": "5" }, { retryable: false }],
  [408, {}, { retryable: true }],
  [429, { "retry-after": "90" }, { retryable: true, retryAfterMs: 90_000 }],
  [429, { "retry-after": "soon" }, { retryable: true }],
  [503, { "retry-after": "Fri, 01 Jan 2100 00:00:00 GMT" }, { retryable: true, retryAfterMs: 3_600_000 }],
])("HTTP %i with %j is one failed try that gives away no secret", async (status, headers, verdict) => {
  const { url, requests } = await receiver((reply) => reply.writeHead(status, headers).end("s3cret"));
  const result = await createWebhookDelivery({ HOOK: url })(channel(), notification);
  expect(result).toEqual({ delivered: false, error: expect.stringContaining(`HTTP ${status}`), ...verdict });
  expect(result.error).not.toMatch(/s3cret|127/);
  expect(requests).toHaveLength(1);
});

test.each([
  ["hangs up", (reply) => reply.destroy(), undefined, /could not be reached/],
  ["never answers", () => {}, 50, /did not answer/],
])("a receiver that %s is tried again", async (_, answer, timeoutMs, message) => {
  const { url } = await receiver(answer);
  const result = await createWebhookDelivery({ HOOK: url }, timeoutMs)(channel(), notification);
  expect(result).toEqual({ delivered: false, retryable: true, error: expect.stringMatching(message) });
  expect(result.error).not.toMatch(/s3cret|127/);
});

test("a reply whose body never ends still counts as delivered", async () => {
  const { url } = await receiver((reply) => reply.write("ok"));
  expect(await createWebhookDelivery({ HOOK: url })(channel(), notification)).toEqual({ delivered: true });
});

test.each([
  [{ HOOK: undefined }, {}, /HOOK is not set/],
  [{ HOOK: "s3cret" }, {}, /HOOK must hold a URL/],
  [{}, { "X-Key": "constructor" }, /constructor is not set/],
  [{ KEY: "s3cret\r\nX-Other: 1" }, { "X-Key": "KEY" }, /KEY must be one line/],
  [{ KEY: "s3cret" }, { "Transfer-Encoding": "KEY" }, /headers_env/],
])("the bad setting %j %j fails for good, by name", async (env, headersEnv, message) => {
  const { url, requests } = await receiver();
  const result = await createWebhookDelivery({ HOOK: url, ...env })(channel({ headersEnv }), notification);
  expect(result).toEqual({ delivered: false, retryable: false, error: expect.stringMatching(message) });
  expect([result.error.includes("s3cret"), requests]).toEqual([false, []]);
});
