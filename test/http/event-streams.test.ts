import { expect, test, vi } from "vitest";
import { eventually } from "../support/eventually.ts";
import { anEvent, RUN_ID, startApi } from "./fakes.ts";

async function listen(api, query = "", headers = {}) {
  const response = await api.open("GET", `/events${query}`, { headers });
  const heard = {
    response,
    text: "",
    frames: () => [...heard.text.matchAll(/^data: (.*)\n/gm)].map((it) => JSON.parse(it[1])),
  };
  response.setEncoding("utf8").on("data", (chunk) => (heard.text += chunk));
  response.on("error", () => {});
  return heard;
}

const ids = (heard) => [...heard.text.matchAll(/^id: (\d+)$/gm)].map((match) => Number(match[1]));

test("events stored while a client catches up come once each, in order", async () => {
  const api = await startApi();
  api.state.events = [1, 2, 3, 4].map((id) => anEvent(id));
  const read = api.history.eventsAfter.getMockImplementation();
  api.history.eventsAfter.mockImplementation(async (...query) => {
    api.publish("run.event", anEvent(3));
    const found = await read(...query);
    api.publish("run.event", anEvent(4));
    api.publish("run.event", anEvent(5));
    return found;
  });
  const heard = await listen(api, "?lastEventId=0", { "last-event-id": "1" });
  api.publish("run.event", anEvent(6));

  await eventually(() => expect(ids(heard).at(-1)).toBe(6));
  expect(ids(heard)).toEqual([2, 3, 4, 5, 6]);
  expect(heard.text).toMatch(/^retry: 3000\n\nevent: stream.open\n/);
  expect(heard.frames()[0].payload).toEqual({ lastEventId: 4, replayed: 3 });
});

test.each([
  ["9999", "unknown_last_event_id"],
  ["x", "unknown_last_event_id"],
  ["0", "too_many_missed_events"],
])("a client at %s is told to start afresh, and hears what follows", async (lastEventId, reason) => {
  const api = await startApi();
  api.state.events = Array.from({ length: 5001 }, (_, index) => anEvent(index + 1));
  const heard = await listen(api, `?lastEventId=${lastEventId}`);
  api.publish("run.event", anEvent(5002));
  await eventually(() => expect(ids(heard)).toEqual([5002]));
  expect(heard.frames()[1]).toMatchObject({ type: "stream.reset", payload: { reason, lastEventId: 5001 } });
});

test("a run's stream has that run's frames and the daemon's status only", async () => {
  const api = await startApi();
  const heard = await listen(api, `?run=${RUN_ID}`);
  api.publish("run.event", anEvent(2, { runId: "other" }));
  api.publish("config.reloaded", {});
  api.publish("run.output", { runId: RUN_ID, data: "a\n\nevent: forged\n" });
  api.publish("actor.transition", { id: 9, runId: RUN_ID });
  api.publish("system.status", { ready: true });
  await eventually(() => expect(heard.frames().at(-1).type).toBe("system.status"));
  expect(heard.text.match(/(?<=^event: ).*/gm)).toEqual([
    "stream.open",
    "run.output",
    "actor.transition",
    "system.status",
  ]);
  expect(ids(heard)).toEqual([]);
});

test("the daemon has one subscriber while clients listen and none after, and a frame is serialised once", async () => {
  const api = await startApi();
  await api.call("HEAD", "/events");
  expect(api.state.listeners.size).toBe(0);

  const clients = [await listen(api), await listen(api)];
  expect(api.state.listeners.size).toBe(1);
  expect((await api.call("GET", "/status")).json.sse.clients).toBe(2);
  const toJSON = vi.fn(() => ({}));
  api.publish("config.reloaded", { toJSON });
  await eventually(() => expect(clients.map((heard) => heard.frames().length)).toEqual([2, 2]));
  expect(toJSON).toHaveBeenCalledOnce();

  for (const { response } of clients) response.destroy();
  await eventually(() => expect(api.state.listeners.size).toBe(0));
});

test("a failed replay leaves no subscriber behind", async () => {
  const api = await startApi();
  api.history.lastEventId.mockRejectedValue(new Error("disk"));
  expect((await api.call("GET", "/events")).status).toBe(500);
  expect(api.state.listeners.size).toBe(0);
});

test("a stalled client is dropped, and the one beside it misses nothing", async () => {
  const api = await startApi();
  (await listen(api)).response.pause();
  const healthy = await api.open("GET", "/events");
  let received = 0;
  healthy.on("data", (chunk) => (received += chunk.length));

  const data = "x".repeat(512 * 1024);
  for (let sent = 1; (await api.call("GET", "/status")).json.sse.clients === 2; sent++) {
    expect(sent).toBeLessThan(200);
    api.publish("run.output", { runId: RUN_ID, data });
    await eventually(() => expect(received).toBeGreaterThan(sent * data.length));
  }
  expect(healthy.destroyed).toBe(false);
});

test("a replay larger than the lag limit arrives whole", async () => {
  const api = await startApi();
  const payload = { message: "x".repeat(10_000) };
  api.state.events = Array.from({ length: 2000 }, (_, index) => anEvent(index + 1, { payload }));
  const heard = await listen(api, "?lastEventId=0");
  api.publish("run.event", anEvent(2001));
  await eventually(() => expect(heard.text.slice(-500)).toContain("id: 2001\n"));
  expect(ids(heard)).toHaveLength(2001);
});
