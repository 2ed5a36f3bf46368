import type * as Api from "../../domain/api/replies.ts";
import { findView } from "../../domain/config/find.ts";
import type { View } from "../../domain/config/types.ts";
import { route } from "./route.ts";

function toView({ id, title, file, sources, columns, sort, filter, groupByFirst, sections }: View): Api.View {
  return { id, title, file, sources, columns, sort, filter, groupByFirst, sections: sections.map((it) => it.title) };
}

export const viewRoutes = [
  route({
    method: "GET",
    path: "/api/v1/views",
    role: "viewer",
    reply: "ViewList",
    handle: ({ daemon }) => ({ views: Object.values(daemon.config().views).map(toView) }),
  }),
  route({
    method: "GET",
    path: "/api/v1/views/:id",
    role: "viewer",
    reply: "View",
    handle: ({ daemon }, { params }) => toView(findView(daemon.config(), params.id)),
  }),
  route({
    method: "GET",
    path: "/api/v1/views/:id/items",
    role: "viewer",
    query: "ViewItemsQuery",
    reply: "ViewItems",
    handle: ({ daemon }, { params, query }) => daemon.viewItems(findView(daemon.config(), params.id).id, query),
  }),
];
