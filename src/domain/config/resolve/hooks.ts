import type { Place } from "../place.ts";
import type { Site } from "../placeholders.ts";
import type { WrittenAction } from "../schema/actions.ts";
import { ID } from "../schema/values.ts";
import type { WrittenWorkflow } from "../schema/workflow.ts";
import type { Action } from "../types.ts";
import type { WorkflowContext } from "./context.ts";
import { resolveItemUpdate } from "./item-update.ts";
import { checkTemplate, resolveProgram } from "./program.ts";
import { resolveActionRetry } from "./settings.ts";
import { mapEntries, milliseconds, refuseRepeats } from "./values.ts";

const HOOK_SITES = [
  ["on_start", "start"],
  ["on_success", "closing"],
  ["on_failure", "closing"],
  ["on_crash", "closing"],
  ["on_start_error", "closing"],
  ["on_timeout", "closing"],
  ["on_cancel", "closing"],
  ["on_error", "closing"],
  ["on_retry_block", "block"],
  ["on_retry_unblock", "unblock"],
] as const;

export function resolveHooks(
  written: WrittenWorkflow,
  root: Place,
  context: WorkflowContext,
): Record<string, Action[]> {
  const hooks: Record<string, Action[]> = {};
  const ids: { id: string; at: Place }[] = [];
  const addHook = (actions: WrittenAction[], at: Place, site: Site) => {
    const hook = at.path.join(".");
    hooks[hook] = actions.map((action, index) => {
      const id = action.id?.trim() ?? `${hook}.${index}`;
      ids.push({ id, at: at.key(index, "id") });
      return resolveAction(id, action, at.key(index), site, context);
    });
  };

  for (const [hook, site] of HOOK_SITES) if (written[hook]) addHook(written[hook], root.key(hook), site);
  mapEntries(written.on_result, root.key("on_result"), ID, (actions, at) => addHook(actions, at, "closing"));

  refuseRepeats(
    ids.map(({ id }) => id),
    (index) => ids[index]?.at ?? root,
  );
  if (hooks.on_error && hooks.on_crash && hooks.on_start_error && hooks.on_timeout && hooks.on_cancel) {
    root.key("on_error").warn("never runs, as on_crash, on_start_error, on_timeout and on_cancel are all defined.");
  }
  return hooks;
}

function resolveAction(id: string, written: WrittenAction, at: Place, site: Site, context: WorkflowContext): Action {
  const common = {
    id,
    continueOnError: written.continue_on_error ?? false,
    retry: resolveActionRetry(written.retry, context.actionRetry),
  };
  if (written.type === "shell") {
    const timeoutMs = milliseconds(written.timeout ?? "5m");
    return { ...common, type: written.type, ...resolveProgram(written, at, site, context), timeoutMs };
  }
  if (!context.scope.sources) at.key("type").error(`${written.type} needs an item, so a trigger of type source.`);
  if (written.type === "source.update") {
    return { ...common, type: written.type, ...resolveItemUpdate(written, at, context) };
  }
  if (written.identity !== undefined) context.identities.find(written.identity, at.key("identity"));
  const message = checkTemplate(written.message.trim(), at.key("message"), site, context);
  return { ...common, type: written.type, message, identity: written.identity ?? null, key: null };
}
