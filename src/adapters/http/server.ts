import type { Server, ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { H3, HTTPResponse, serve, type H3Event } from "h3";
import { hostInUrl, reachableName } from "../../domain/api/address.ts";
import { openBindProblem } from "../../domain/config/auth-settings.ts";
import { messageOf, Refusal } from "../../domain/errors.ts";
import type { Access } from "../../domain/ports/access.ts";
import type { Daemon } from "../../domain/ports/daemon.ts";
import type { History } from "../../domain/ports/history.ts";
import type { Logger } from "../../domain/ports/logger.ts";
import type { RunOutput } from "../../domain/ports/run-files.ts";
import { codeOf } from "../shared/local-files.ts";
import { handleAudited } from "./audited.ts";
import { authorize } from "./authorize.ts";
import { EventStreams } from "./event-streams.ts";
import { guard } from "./guards.ts";
import { MAX_BODY_BYTES, readBody, readQuery } from "./input.ts";
import { errorReply, jsonReply } from "./reply.ts";
import type { Route, Services } from "./route.ts";
import { ROUTES } from "./routes.ts";
import { serveWebFile } from "./web-files.ts";

/** How long replies in flight may hold up a shutdown. */
const CLOSE_GRACE_MS = 1000;

export interface ApiDependencies {
  access: Access;
  daemon: Daemon;
  history: History;
  runOutput: RunOutput;
  logger: Logger;
  version: string;
  /** The built UI. */
  webDir: string;
  host: string;
  /** 0 picks a free one. */
  port: number;
}

export interface ApiServer {
  url: string;
  port: number;
  close(): Promise<void>;
}

export async function serveApi({ host, port, logger, webDir, ...ports }: ApiDependencies): Promise<ApiServer> {
  const name = hostInUrl(host);
  const openBind = openBindProblem(host, ports.daemon.config().auth);
  if (openBind) throw new Refusal("bind_not_allowed", openBind);
  const streams = new EventStreams(ports.daemon, ports.history);
  const services: Services = { ...ports, streams, address: { host, port } };

  const app = createApp(services, reachableName(host), logger).get("/**", (event) => serveWebFile(webDir, event));
  const listener = serve(app, {
    hostname: name.replace(/^\[|\]$/g, ""),
    port,
    maxRequestBodySize: MAX_BODY_BYTES,
    manual: true,
    silent: true,
    gracefulShutdown: false,
  });
  const server = listener.node!.server as Server;
  server.prependListener("request", (_, response) => setSafetyHeaders(response));
  try {
    await listener.serve();
  } catch (error) {
    throw listenRefusal(error, `${name}:${port}`);
  }
  // Such as running out of file descriptors while accepting a connection.
  server.on("error", (error) => logger.error(`The API server had an error: ${error.message}`));
  services.address.port = (server.address() as AddressInfo).port;

  return {
    url: `http://${reachableName(host)}:${services.address.port}`,
    port: services.address.port,
    close() {
      streams.close();
      return closeServer(server);
    },
  };
}

function createApp(services: Services, boundName: string, logger: Logger): H3 {
  const app = new H3({
    silent: true,
    onRequest({ req, runtime }) {
      guard(req.method, runtime!.node!.req.headers, boundName, services.daemon.config().server.allowedHosts);
    },
    onError: (error, event) => errorReply(error, `${event.req.method} ${event.url.pathname}`, logger),
  });
  for (const route of ROUTES) app.on(route.method, route.path, (event) => answer(route, services, event));
  return app;
}

async function answer(route: Route, services: Services, event: H3Event): Promise<HTTPResponse> {
  const visitor = event.runtime!.node!.req;
  const caller = services.access.identify(visitor);
  authorize(route, caller);

  const params = Object.fromEntries(
    Object.entries(event.context.params ?? {}).map(([key, value]) => [key, decodeURIComponent(value)]),
  );
  const query = readQuery(event, route.query ?? "Nothing");
  const body = route.method === "GET" ? {} : await readBody(event, route.body ?? "Nothing");
  const reply = await handleAudited(route, services, { params, query, body, event, visitor, caller });
  if (reply instanceof HTTPResponse) return reply;
  return jsonReply(typeof route.status === "function" ? route.status(reply) : (route.status ?? 200), reply);
}

function setSafetyHeaders(response: ServerResponse): void {
  response.setHeader("cache-control", "no-store");
  response.setHeader("x-content-type-options", "nosniff");
  response.setHeader("x-frame-options", "DENY");
  response.setHeader("referrer-policy", "no-referrer");
}

function listenRefusal(error: unknown, address: string): Refusal {
  const fix = "Choose another port with --port or server.port.";
  return codeOf(error) === "EADDRINUSE"
    ? new Refusal("port_in_use", `${address} is already in use. ${fix}`)
    : new Refusal("listen_failed", `Cannot listen on ${address} (${messageOf(error)}). ${fix}`);
}

async function closeServer(server: Server): Promise<void> {
  // A kept-alive connection turns idle only when its reply is out, and Node does not close it then by itself.
  const sweep = setInterval(() => server.closeIdleConnections(), 10);
  const deadline = setTimeout(() => server.closeAllConnections(), CLOSE_GRACE_MS);
  await new Promise((resolve) => server.close(resolve));
  clearInterval(sweep);
  clearTimeout(deadline);
}
