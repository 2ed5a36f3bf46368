import type { Config, Workflow } from "./config/types.ts";

/** The ids of the sources that an enabled workflow takes items from. An override may decide `isEnabled`. */
export function neededSources({ workflows }: Config, isEnabled: (workflow: Workflow) => boolean): string[] {
  return Object.values(workflows)
    .filter(isEnabled)
    .flatMap(({ trigger }) => (trigger.type === "source" ? trigger.sources : []));
}
