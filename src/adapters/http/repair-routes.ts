// What waits for a person: retry blocks, failed hook actions and undelivered notifications.
import { integerId, route } from "./route.ts";
import { toAction, toRun } from "./run-shapes.ts";

export const repairRoutes = [
  route({
    method: "GET",
    path: "/api/v1/blocks",
    role: "viewer",
    query: "BlocksQuery",
    reply: "BlockList",
    handle: async ({ history }, { query }) => ({ blocks: await history.activeBlocks(query.workflow ?? null) }),
  }),
  route({
    method: "POST",
    path: "/api/v1/blocks/:id/clear",
    role: "operator",
    body: "BlockClear",
    reply: "BlockCleared",
    handle: ({ daemon }, { params, body, caller }) =>
      daemon.clearBlock(integerId(params.id, "block"), caller.login?.user ?? body.clearedBy ?? "api"),
  }),
  route({
    method: "GET",
    path: "/api/v1/actions/failed",
    role: "viewer",
    reply: "FailedActionList",
    handle: async ({ daemon, history }) => ({
      actions: (await history.failedActions()).map(({ action, run }) => ({
        ...toAction(action),
        workflowId: run.workflowId,
        sourceItemKey: run.sourceItemKey,
        sourceUrl: run.sourceUrl,
        run: toRun(run),
        busy: daemon.isRunningHooks(run.id),
      })),
    }),
  }),
  route({
    method: "POST",
    path: "/api/v1/actions/:id/retry",
    role: "operator",
    reply: "ActionAccepted",
    status: 202,
    handle: async ({ daemon }, { params }) =>
      ({ accepted: true, action: toAction(await daemon.retryAction(integerId(params.id, "action"))) }) as const,
  }),
  route({
    method: "POST",
    path: "/api/v1/actions/:id/skip",
    role: "operator",
    reply: "ActionAccepted",
    status: 202,
    handle: async ({ daemon }, { params }) =>
      ({ accepted: true, action: toAction(await daemon.skipAction(integerId(params.id, "action"))) }) as const,
  }),
  route({
    method: "GET",
    path: "/api/v1/notifications",
    role: "viewer",
    query: "NotificationsQuery",
    reply: "NotificationList",
    handle: async ({ daemon, history }, { query: { state, limit = 100, offset = 0 } }) => ({
      notifications: await history.notifications({ state, limit, offset }),
      counts: (await history.counts()).notifications,
      channels: daemon.config().notifications.channels.map(({ id, type, on }) => ({ id, type, on })),
    }),
  }),
  route({
    method: "POST",
    path: "/api/v1/notifications/:id/retry",
    role: "operator",
    reply: "NotificationRequeued",
    status: 202,
    handle: ({ daemon }, { params }) => daemon.retryNotification(integerId(params.id, "notification")),
  }),
];
