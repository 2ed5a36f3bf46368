// What other programs read: Prometheus, and generators of API clients.
import { HTTPResponse } from "h3";
import { prometheusText } from "../../domain/metrics.ts";
import { jsonReply } from "./reply.ts";
import { route, type Route } from "./route.ts";

export function toolRoutes(allRoutes: () => Route[]): Route[] {
  let description: object | undefined;
  return [
    route({
      method: "GET",
      path: "/metrics",
      role: "viewer",
      reply: "text/plain",
      handle: async ({ daemon }) =>
        new HTTPResponse(prometheusText(await daemon.metrics()), {
          headers: { "content-type": "text/plain; version=0.0.4; charset=utf-8" },
        }),
    }),
    route({
      method: "GET",
      path: "/api/v1/openapi.json",
      role: "viewer",
      reply: "application/json",
      // Nothing else needs the replies' schemas, so they are built only now.
      handle: async ({ version }) =>
        jsonReply(200, (description ??= (await import("./openapi.ts")).describeApi(allRoutes(), version))),
    }),
  ];
}
