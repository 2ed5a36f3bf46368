import type { Config, Workflow } from "./config/types.ts";
import type { Scalar } from "./item.ts";

export const WORKFLOW_SETTINGS = ["enabled", "priority", "maxConcurrent"] as const;
export type WorkflowSettings = Pick<Workflow, (typeof WORKFLOW_SETTINGS)[number]>;

/** A value set at run time, with the configured one that it hides: editing that one drops the override. */
export interface Override {
  /** `null` for the global limit. */
  workflowId: string | null;
  setting: keyof WorkflowSettings;
  value: Scalar;
  configured: Scalar;
}

type Target = Pick<Override, "workflowId" | "setting">;

function configuredValue(config: Config, { workflowId, setting }: Target): Scalar | undefined {
  return workflowId === null ? config.scheduler.maxConcurrent : config.workflows[workflowId]?.[setting];
}

export function withOverride(overrides: Override[], config: Config, target: Target, value: Scalar | null): Override[] {
  const others = overrides.filter((each) => each.workflowId !== target.workflowId || each.setting !== target.setting);
  const configured = configuredValue(config, target);
  return value === null || configured === undefined ? others : [...others, { ...target, value, configured }];
}

export function survivesReload(override: Override, config: Config): boolean {
  return configuredValue(config, override) === override.configured;
}

export function overridesOf(overrides: Override[], workflowId: string | null): Partial<WorkflowSettings> {
  const own = overrides.filter((override) => override.workflowId === workflowId);
  return Object.fromEntries(own.map(({ setting, value }) => [setting, value]));
}
