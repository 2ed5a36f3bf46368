import { fieldsOf } from "../../filter/fields.ts";
import type { Place } from "../place.ts";
import type { PlaceholderScope, Site } from "../placeholders.ts";
import { NAME } from "../schema/values.ts";
import type { WrittenCheck, WrittenWorkflow } from "../schema/workflow.ts";
import type { CheckScript, Workflow } from "../types.ts";
import type { Context, WorkflowContext } from "./context.ts";
import { resolveExecute } from "./execute.ts";
import { resolveFilter } from "./filter-use.ts";
import { resolveHooks } from "./hooks.ts";
import { resolveParameter } from "./parameters.ts";
import { resolveProgram } from "./program.ts";
import { resolveActiveHours, resolveBudget, resolveFollowUp } from "./restraints.ts";
import { resolveTrigger } from "./trigger.ts";
import { mapEntries, milliseconds, refuseKeys } from "./values.ts";

/** A file without a usable `id` or `execute` has an error already. Stand-ins let the rest of it be checked. */
export function resolveWorkflow(written: WrittenWorkflow, at: Place, shared: Context): Workflow {
  const { id = "", conditions } = written;
  const { trigger, sources, hasItems } = resolveTrigger(written.trigger, at.key("trigger"), shared);
  const checkout = written.execute?.checkout;
  const context: WorkflowContext = {
    ...shared,
    scope: { sources, hasItems, parameters: declaredParameters(written, at) },
    fields: hasItems && sources?.length ? fieldsOf(sources) : null,
    trustsAnyone: written.trust === "anyone",
    hasCheckout: at.key("execute", "checkout").damaged || (checkout !== undefined && checkout !== false),
  };
  if (written.identity) context.identities.find(written.identity, at.key("identity"));
  checkItemKeys(written, at, context);
  const execute = resolveExecute(written.execute ?? { command: "" }, at.key("execute"), context);

  const checks = (key: "workflow" | "item", site: Site) =>
    (conditions?.[key] ?? []).map((check, index) =>
      resolveCheck(check, at.key("conditions", key, index), site, context),
    );

  return {
    id,
    name: written.name?.trim() ?? id,
    file: at.document.file,
    enabled: written.enabled ?? true,
    priority: written.priority ?? 0,
    maxConcurrent: written.max_concurrent ?? 1,
    maxConcurrentPerSource: written.max_concurrent_per_source ?? null,
    identity: written.identity ?? null,
    trigger,
    ...resolveFilters(written, at, context),
    repeat: written.repeat ?? "once",
    trust:
      written.trust === "anyone" ? "anyone" : { authors: written.trust?.authors.map((login) => login.trim()) ?? [] },
    retry: {
      maxTechnicalFailures: written.retry?.max_technical_failures ?? 3,
      maxRunsPerItem: written.retry?.max_runs_per_item ?? 10,
    },
    budget: resolveBudget(written, at, execute.agent, context),
    activeHours: resolveActiveHours(written.active_hours, at.key("active_hours")),
    followUp: resolveFollowUp(written, at, execute, context),
    shellFilter: written.shell_filter
      ? resolveCheck(written.shell_filter, at.key("shell_filter"), "itemCheck", context)
      : null,
    conditions: { workflow: checks("workflow", "workflowCheck"), item: checks("item", "itemCheck") },
    parameters: mapEntries(written.parameters, at.key("parameters"), NAME, (parameter, here) =>
      resolveParameter(parameter, here, trigger.type !== "manual", context),
    ),
    execute,
    hooks: resolveHooks(written, at, context),
  };
}

function declaredParameters({ parameters = {} }: WrittenWorkflow, at: Place): PlaceholderScope["parameters"] {
  if (at.key("parameters").damaged) return null;
  return new Map(
    Object.entries(parameters).map(([name, parameter]) => [
      name,
      { alwaysSet: parameter.required === true || parameter.default !== undefined },
    ]),
  );
}

function checkItemKeys(written: WrittenWorkflow, at: Place, { scope: { sources, hasItems } }: WorkflowContext): void {
  if (!hasItems) {
    const message = "is about items, so it needs a trigger of type source.";
    refuseKeys(
      written,
      ["filter", "cancel_when", "repeat", "trust", "item_priority", "max_concurrent_per_source", "shell_filter"],
      at,
      message,
    );
    refuseKeys(written.conditions ?? {}, ["item"], at.key("conditions"), message);
    refuseKeys(written.retry ?? {}, ["max_runs_per_item"], at.key("retry"), message);
  }
  if (written.repeat === "on_new_commit" && sources?.some(({ type }) => type !== "github")) {
    at.key("repeat").error("on_new_commit follows pull requests, so it needs a github source.");
  }
  if (written.repeat === "always" && written.retry?.max_runs_per_item) {
    at.key("retry", "max_runs_per_item").warn("has no effect with `repeat: always`.");
  }
}

function resolveFilters(
  { filter, cancel_when, item_priority }: WrittenWorkflow,
  at: Place,
  context: WorkflowContext,
): Pick<Workflow, "filter" | "cancelWhen" | "itemPriority"> {
  return {
    filter: filter === undefined ? null : resolveFilter(filter, at.key("filter"), { ...context, narrowsListing: true }),
    cancelWhen: cancel_when === undefined ? null : resolveFilter(cancel_when, at.key("cancel_when"), context),
    itemPriority: {
      rules: (item_priority?.rules ?? []).map(({ when, value }, index) => ({
        when: resolveFilter(when, at.key("item_priority", "rules", index, "when"), context),
        value,
      })),
      default: item_priority?.default ?? 0,
    },
  };
}

function resolveCheck(written: WrittenCheck, at: Place, site: Site, context: WorkflowContext): CheckScript {
  const { command, args } = resolveProgram(written, at, site, context);
  return {
    name: written.name?.trim() ?? null,
    command,
    args,
    timeoutMs: milliseconds(written.timeout ?? "30s"),
    cacheMs: milliseconds(written.cache ?? "0s"),
  };
}
