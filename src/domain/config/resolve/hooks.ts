import type { Place } from "../place.ts";
import type { Site } from "../placeholders.ts";
import type { WrittenAction } from "../schema/actions.ts";
import { ID } from "../schema/values.ts";
import type { WrittenWorkflow } from "../schema/workflow.ts";
import type { Action } from "../types.ts";
import { resolveAction } from "./action.ts";
import type { WorkflowContext } from "./context.ts";
import { mapEntries, refuseRepeats } from "./values.ts";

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
