import type * as Api from "../../domain/api/replies.ts";
import { findWorkflow } from "../../domain/config/find.ts";
import { masked } from "./masked.ts";
import { route } from "./route.ts";
import { toRun } from "./run-shapes.ts";

function withoutSecrets<Workflow extends Api.Workflow>(workflow: Workflow): Workflow {
  return { ...workflow, execute: masked(workflow.execute), conditions: masked(workflow.conditions) };
}

export const workflowRoutes = [
  route({
    method: "GET",
    path: "/api/v1/workflows",
    role: "viewer",
    reply: "WorkflowList",
    handle: async ({ daemon }) => ({
      workflows: (await daemon.workflows()).map(withoutSecrets),
      overrides: daemon.overrides(),
    }),
  }),
  route({
    method: "GET",
    path: "/api/v1/workflows/:id",
    role: "viewer",
    reply: "WorkflowDetail",
    async handle({ daemon }, { params }) {
      const workflow = await daemon.workflow(params.id);
      return { ...withoutSecrets(workflow), hooks: masked(workflow.hooks) };
    },
  }),
  route({
    method: "PATCH",
    path: "/api/v1/workflows/:id/runtime",
    role: "operator",
    body: "WorkflowOverride",
    reply: "Workflow",
    handle: ({ daemon }, { params, body }) => daemon.overrideWorkflow(params.id, body).then(withoutSecrets),
  }),
  route({
    method: "POST",
    path: "/api/v1/workflows/:id/start",
    role: "operator",
    body: "Start",
    reply: "Started",
    status: 202,
    async handle({ daemon }, { params, body }) {
      const { alongside = [], ...run } = await daemon.start(params.id, body);
      return { run: toRun(run), runs: [run, ...alongside].map(toRun) };
    },
  }),
  route({
    method: "POST",
    path: "/api/v1/workflows/:id/dry-run",
    role: "viewer",
    reply: "DryRun",
    handle: ({ daemon }, { params }) => daemon.dryRun(params.id),
  }),
  route({
    method: "GET",
    path: "/api/v1/why",
    role: "viewer",
    query: "WhyQuery",
    reply: "Why",
    handle: ({ daemon }, { query }) => daemon.why(query.item),
  }),
  route({
    method: "GET",
    path: "/api/v1/workflows/:id/firings",
    role: "viewer",
    query: "FiringsQuery",
    reply: "FiringList",
    async handle({ daemon, history }, { params: { id }, query }) {
      findWorkflow(daemon.config(), id);
      return { firings: await history.firings(id, query.limit ?? 100) };
    },
  }),
  route({
    method: "GET",
    path: "/api/v1/workflows/:id/parameters/:name/options",
    role: "viewer",
    reply: "ParameterOptions",
    handle: ({ daemon }, { params }) => daemon.parameterOptions(params.id, params.name),
  }),
];
