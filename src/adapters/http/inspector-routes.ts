import { masked } from "./masked.ts";
import { route } from "./route.ts";
import { findRun } from "./run-routes.ts";

const MOST_TRANSITIONS = 5000;

export const inspectorRoutes = [
  route({
    method: "GET",
    path: "/api/v1/machines",
    role: "viewer",
    reply: "ChartList",
    handle: ({ daemon }) => ({ machines: daemon.machines() }),
  }),
  route({
    method: "GET",
    path: "/api/v1/actors",
    role: "viewer",
    reply: "ActorList",
    handle: async ({ daemon }) => ({ actors: await daemon.actors() }),
  }),
  route({
    method: "GET",
    path: "/api/v1/actors/:id",
    role: "viewer",
    reply: "ActorDetail",
    handle: async ({ daemon }, { params }) => masked(await daemon.actor(params.id)),
  }),
  route({
    method: "GET",
    path: "/api/v1/runs/:id/transitions",
    role: "viewer",
    reply: "TransitionList",
    async handle({ history }, { params }) {
      const run = await findRun(history, params.id);
      return { transitions: await history.transitions({ runId: run.id }, MOST_TRANSITIONS) };
    },
  }),
];
