import { Refusal } from "../../domain/errors.ts";
import type { Caller } from "../../domain/ports/access.ts";
import { mayActAs } from "../../domain/roles.ts";
import type { Route } from "./route.ts";

const CONTROL_TOKEN_PATHS = new Set([
  "/api/v1/status",
  "/api/v1/scheduler/pause",
  "/api/v1/scheduler/resume",
  "/api/v1/shutdown/drain",
  "/api/v1/shutdown/cancel-all",
  "/api/v1/config/reload",
  "/api/v1/workflows/:id/dry-run",
]);

/** Throws unless the caller may use the route. */
export function authorize({ role: requiredRole, path }: Route, { login, role, refusal }: Caller): void {
  if (requiredRole === "public") return;
  if (login?.via === "control_token" && !CONTROL_TOKEN_PATHS.has(path)) {
    throw new Refusal(
      "control_token_not_allowed",
      "The control token is only for status, pause, resume, drain, cancel-all, reload and dry runs.",
    );
  }
  if (mayActAs(role, requiredRole)) return;
  if (!login && refusal?.code !== "forbidden") {
    throw refusal ?? new Refusal("authentication_required", 'Log in, or send "Authorization: Bearer <token>".');
  }
  const message = refusal?.message ?? `This needs the role ${requiredRole}, and ${login?.user} has the role ${role}.`;
  throw new Refusal("forbidden", message, { requiredRole, role });
}
