import type { KubernetesSettings } from "../../domain/config/types.ts";
import type { Executor } from "../../domain/ports/executor.ts";
import { onDemand } from "../shared/on-demand.ts";
import type { KubernetesDeps } from "./executor.ts";

/** The client takes time and memory to load, so it is loaded by the first job that needs it. */
export function kubernetesOnDemand(deps: KubernetesDeps): (settings: KubernetesSettings) => Executor {
  return onDemand(async () => (await import("./executor.ts")).createKubernetes(deps));
}
