import type { KubernetesSettings } from "../../domain/config/types.ts";
import type { Executor } from "../../domain/ports/executor.ts";
import type { createKubernetes, KubernetesDeps } from "./executor.ts";

/** The client takes time and memory to load, so it is loaded by the first job that needs it. */
export function kubernetesOnDemand(deps: KubernetesDeps): (settings: KubernetesSettings) => Executor {
  let loading: Promise<ReturnType<typeof createKubernetes>> | undefined;
  return (settings) => {
    const load = async () =>
      (await (loading ??= import("./executor.ts").then((m) => m.createKubernetes(deps))))(settings);
    return {
      launch: async (...args) => (await load()).launch(...args),
      follow: async (...args) => (await load()).follow(...args),
      stop: async (...args) => (await load()).stop(...args),
      lastOutputAt: async (...args) => (await load()).lastOutputAt(...args),
      readResult: async (...args) => (await load()).readResult(...args),
      outputTail: async (...args) => (await load()).outputTail(...args),
      secrets: async (...args) => (await load()).secrets(...args),
      renewSecret: async (...args) => (await load()).renewSecret(...args),
      release: async (...args) => (await load()).release(...args),
    };
  };
}
