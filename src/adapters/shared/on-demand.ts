import type { Executor } from "../../domain/ports/executor.ts";

/** Executors whose code is loaded by the first job that needs it, so that other daemons do not pay for it. */
export function onDemand<Settings>(
  create: () => Promise<(settings: Settings) => Executor>,
): (settings: Settings) => Required<Executor> {
  let loading: ReturnType<typeof create> | undefined;
  return (settings) => {
    const load = async () => (await (loading ??= create()))(settings);
    return {
      launch: async (...args) => (await load()).launch(...args),
      follow: async (...args) => (await load()).follow(...args),
      stop: async (...args) => (await load()).stop(...args),
      lastOutputAt: async (...args) => (await load()).lastOutputAt(...args),
      lastOutageAt: async (job) => (await (await load()).lastOutageAt?.(job)) ?? 0,
      readResult: async (...args) => (await load()).readResult(...args),
      outputTail: async (...args) => (await load()).outputTail(...args),
      secrets: async (...args) => (await load()).secrets(...args),
      renewSecret: async (...args) => (await load()).renewSecret(...args),
      release: async (...args) => (await load()).release(...args),
    };
  };
}
