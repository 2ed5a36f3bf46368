import { authRoutes } from "./auth-routes.ts";
import { configRoutes } from "./config-routes.ts";
import { inspectorRoutes } from "./inspector-routes.ts";
import { repairRoutes } from "./repair-routes.ts";
import type { Route } from "./route.ts";
import { runRoutes } from "./run-routes.ts";
import { summaryRoutes } from "./summary-routes.ts";
import { systemRoutes } from "./system-routes.ts";
import { toolRoutes } from "./tool-routes.ts";
import { viewRoutes } from "./view-routes.ts";
import { workflowRoutes } from "./workflow-routes.ts";

export const ROUTES: Route[] = [
  ...systemRoutes,
  ...authRoutes,
  ...workflowRoutes,
  ...runRoutes,
  ...summaryRoutes,
  ...repairRoutes,
  ...viewRoutes,
  ...configRoutes,
  ...inspectorRoutes,
  ...toolRoutes(() => ROUTES),
];
