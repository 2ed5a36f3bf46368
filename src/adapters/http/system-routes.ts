import { finished } from "node:stream";
import { isLoopback } from "../../domain/api/address.ts";
import type * as Api from "../../domain/api/replies.ts";
import { streamReply } from "./reply.ts";
import { route, type Services } from "./route.ts";

async function status({ daemon, version, address, streams }: Services): Promise<Api.Status> {
  return {
    version,
    ...(await daemon.status()),
    server: { ...address, loopback: isLoopback(address.host) },
    sse: { clients: streams.size },
  };
}

export const systemRoutes = [
  route({
    method: "GET",
    path: "/health",
    role: "public",
    reply: "Health",
    handle: () => ({ status: "ok" as const, time: new Date().toISOString() }),
  }),
  route({
    method: "GET",
    path: "/ready",
    role: "public",
    reply: "Ready",
    status: ({ ready }) => (ready ? 200 : 503),
    handle: ({ daemon }, { caller }) => (caller.role ? daemon.readiness() : { ready: daemon.readiness().ready }),
  }),
  route({ method: "GET", path: "/api/v1/status", role: "viewer", reply: "Status", handle: status }),
  route({
    method: "POST",
    path: "/api/v1/scheduler/pause",
    role: "operator",
    reply: "Status",
    handle: (services) => services.daemon.pause().then(() => status(services)),
  }),
  route({
    method: "POST",
    path: "/api/v1/scheduler/resume",
    role: "operator",
    reply: "Status",
    handle: (services) => services.daemon.resume().then(() => status(services)),
  }),
  route({
    method: "PATCH",
    path: "/api/v1/scheduler/runtime",
    role: "operator",
    body: "SchedulerOverride",
    reply: "Status",
    handle: (services, { body }) =>
      services.daemon.overrideMaxConcurrent(body.maxConcurrent).then(() => status(services)),
  }),
  route({
    method: "POST",
    path: "/api/v1/shutdown/drain",
    role: "operator",
    reply: "ShuttingDown",
    status: 202,
    handle: async ({ daemon }) => ({ accepted: true, mode: "drain", activeRuns: await daemon.drain() }) as const,
  }),
  route({
    method: "POST",
    path: "/api/v1/shutdown/cancel-all",
    role: "operator",
    body: "Cancel",
    reply: "ShuttingDown",
    status: 202,
    handle: async ({ daemon }, { body }) =>
      ({ accepted: true, mode: "cancel", activeRuns: await daemon.cancelAll(body.reason ?? null) }) as const,
  }),
  route({
    method: "GET",
    path: "/api/v1/events",
    role: "viewer",
    query: "StreamQuery",
    reply: "text/event-stream",
    async handle({ streams, access }, { query, event, visitor }) {
      const lastEventId = event.req.headers.get("last-event-id") || query.lastEventId || null;
      const stream = await streams.open(query.run ?? null, lastEventId, query.types);
      // A stream is one long request, so it has to notice by itself that its login is gone.
      const recheck = () => access.identify(visitor).role ?? stream.destroy();
      finished(stream, access.watch(recheck));
      recheck();
      return streamReply(event, stream, {
        "content-type": "text/event-stream; charset=utf-8",
        // Keeps a reverse proxy from holding frames back.
        "x-accel-buffering": "no",
      });
    },
  }),
];
