// What `doctor` reports, and what a config needs of the world around it.
import type { Action, Config, GithubSourceConfig, Secret, Workflow } from "./config/types.ts";
import { messageOf } from "./errors.ts";
import { fieldNamesOf, costlyGroupsOf, predicatesOf } from "./filter/fields.ts";
import type { FilterNode } from "./filter/types.ts";

export type Finding = { subject: string; message: string } & (
  | { level: "ok" }
  | { level: "warning" | "problem"; fix: string }
);

export const fine = (subject: string, message: string): Finding => ({ level: "ok", subject, message });
export const warning = (subject: string, message: string, fix: string): Finding => ({
  level: "warning",
  subject,
  message,
  fix,
});
export const problem = (subject: string, message: string, fix: string): Finding => ({
  level: "problem",
  subject,
  message,
  fix,
});

/** What `check` throws becomes a problem, so that the other checks go on. */
export async function checking(subject: string, fix: string, check: () => Promise<Finding[]>): Promise<Finding[]> {
  try {
    return await check();
  } catch (error) {
    return [problem(subject, messageOf(error), fix)];
  }
}

export const enabledWorkflows = (config: Config) => Object.values(config.workflows).filter(({ enabled }) => enabled);
export const actionsOf = (workflow: Workflow): Action[] => Object.values(workflow.hooks).flat();

export function workflowsOn(config: Config, sourceId: string): Workflow[] {
  return enabledWorkflows(config).filter(({ trigger }) => trigger.sources?.includes(sourceId));
}

/** The sources that an enabled workflow or a view reads. */
export function sourcesInUse(config: Config) {
  const shown = Object.values(config.views).flatMap((view) => view.sources);
  return Object.values(config.sources).filter(({ id }) => shown.includes(id) || workflowsOn(config, id).length > 0);
}

export function secretsOf(workflow: Workflow): [string, Secret][] {
  const listers = Object.values(workflow.parameters).map(({ optionsFrom }) => optionsFrom);
  return [workflow.execute, ...actionsOf(workflow), ...listers].flatMap((it) =>
    it && "secrets" in it ? Object.entries(it.secrets) : [],
  );
}

function filtersOf({ filter, cancelWhen, itemPriority }: Workflow): FilterNode[] {
  return [filter, cancelWhen, ...itemPriority.rules.map(({ when }) => when)].filter((node) => node !== null);
}

/** The labels that filters look for or hooks remove, and that no hook creates by adding them. */
export function expectedLabels(workflows: Workflow[]): string[] {
  const updates = workflows.flatMap(actionsOf).flatMap((it) => (it.type === "source.update" ? [it.labels] : []));
  const added = workflows.flatMap(actionsOf).flatMap((it) => (it.type === "source.pull_request" ? it.labels : []));
  const created = [...added, ...updates.flatMap(({ add }) => add)].map((label) => label.toLowerCase());
  const sought = workflows
    .flatMap(filtersOf)
    .flatMap(predicatesOf)
    .flatMap(({ field, value }) => (field === "labels" ? [value].flat() : []));
  const named = [...sought, ...updates.flatMap(({ remove }) => remove)].filter((label) => typeof label === "string");
  return [...new Set(named)].filter((label) => !label.includes("{") && !created.includes(label.toLowerCase()));
}

/** The fixed values that filters compare project fields with, and that hooks write to them. */
export function projectValues(workflows: Workflow[]): [field: string, value: string][] {
  const compared = workflows
    .flatMap(filtersOf)
    .flatMap(predicatesOf)
    .filter(({ field, operator }) => field.startsWith("project.") && ["equals", "not_equals", "in"].includes(operator))
    .flatMap(({ field, value }) => [value].flat().map((it) => [field.slice("project.".length), it] as const));
  const written = workflows.flatMap(actionsOf).flatMap((it) => ("project" in it ? Object.entries(it.project) : []));
  return [...compared, ...written].flatMap(([field, value]) =>
    typeof value === "string" && !value.includes("{") ? [[field, value] as [string, string]] : [],
  );
}

export interface Right {
  identity: string;
  /** GitHub's name for it. */
  permission: string;
  level: "read" | "write";
}

/** What the daemon itself does on the repository. What workers do there with their tokens is not known. */
export function rightsNeeded(source: GithubSourceConfig, workflows: Workflow[]): Right[] {
  const read = (permission: string): Right => ({ identity: source.identity, permission, level: "read" });
  const groups = costlyGroupsOf(workflows.flatMap(filtersOf).flatMap(fieldNamesOf), source);
  const readsChecks = groups.includes("checks") || workflows.some((it) => it.followUp?.on.includes("check_failure"));
  return [
    read("issues"),
    ...(readsChecks || groups.includes("pull_request") || groups.includes("links") ? [read("pull_requests")] : []),
    ...(readsChecks ? [read("checks"), read("statuses")] : []),
    ...workflows.flatMap((workflow) => {
      const own = workflow.identity ?? source.identity;
      const write = (permission: string, identity = own): Right => ({ identity, permission, level: "write" });
      const ofHooks = actionsOf(workflow).flatMap((action) => {
        if (action.type === "shell") return [];
        if (action.type === "source.update")
          return action.labels.add.length + action.labels.remove.length > 0 ? [write("issues")] : [];
        const identity = action.identity ?? own;
        if (action.type === "source.comment") return [write("issues", identity)];
        return [
          write("pull_requests", identity),
          ...(action.type === "source.review" ? [] : [write("contents", identity)]),
        ];
      });
      return workflow.execute.checkout ? [{ ...read("contents"), identity: own }, ...ofHooks] : ofHooks;
    }),
  ];
}
