import { join } from "node:path";
import type { ContainerSettings } from "../../domain/config/types.ts";
import type { Executor } from "../../domain/ports/executor.ts";
import { LEFTOVER_CONTAINERS } from "../shared/data-layout.ts";
import { namesIn } from "../shared/local-files.ts";
import { onDemand } from "../shared/on-demand.ts";
import type { ContainerDeps } from "./executor.ts";

export function containersOnDemand(deps: ContainerDeps): (settings: ContainerSettings) => Executor {
  return onDemand(async () => (await import("./executor.ts")).createContainers(deps));
}

/** For a daemon's start: removes the containers that an earlier one could not, if there are any. */
export async function removeLeftoverContainers(deps: Omit<ContainerDeps, "knownSecrets">): Promise<void> {
  if (namesIn(join(deps.dataDir, LEFTOVER_CONTAINERS)).length === 0) return;
  await new (await import("./leftovers.ts")).Leftovers(deps).sweep();
}
