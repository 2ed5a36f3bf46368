import type * as Api from "../../domain/api/replies.ts";
import { Refusal } from "../../domain/errors.ts";
import { masked } from "./masked.ts";
import type { Input, Route, Services } from "./route.ts";

/** By the name of a reply, the runs that its request acted on. */
const RUNS_IN: Partial<Record<Route["reply"], (reply: never) => (string | null)[]>> = {
  Started: ({ runs }: Api.Started) => runs.map(({ id }) => id),
  Cancelling: ({ runId }: Api.Cancelling) => [runId],
  RecoveryAccepted: ({ run }: Api.RecoveryAccepted) => [run.id],
  ActionAccepted: ({ action }: Api.ActionAccepted) => [action.runId],
  BlockCleared: ({ block, runId }: Api.BlockCleared) => [block.runId, runId],
  ShuttingDown: ({ mode, activeRuns }: Api.ShuttingDown) => (mode === "cancel" ? activeRuns : []),
};

/** Handles the request. If it is a logged-in user's change, the audit trail and the runs concerned say who made it. */
export function handleAudited(route: Route, services: Services, input: Input): unknown {
  const { login } = input.caller;
  const changes = route.method !== "GET" && route.role !== "public" && route.role !== "viewer";
  if (!login || !changes) return route.handle(services, input);

  // Parameters may be large, and the run keeps them anyway.
  const given = masked({ ...(input.body as object), parameters: undefined });
  const action = `${route.method} ${input.event.url.pathname.slice(0, 300)}`;
  const record = (error: string | null) =>
    services.access.record(input.visitor, login, { action, input: given, error });

  return Promise.try(() => route.handle(services, input)).then(
    async (reply) => {
      const { user, role, via } = record(null);
      const runIds = (RUNS_IN[route.reply]?.(reply as never) ?? []).filter((id) => id !== null);
      if (runIds.length > 0) await services.daemon.noteUserAction(runIds, { user, role, via, action, input: given });
      return reply;
    },
    (error: unknown) => {
      record(error instanceof Refusal ? error.code : "internal_error");
      throw error;
    },
  );
}
