import type { Place } from "../place.ts";
import type { WrittenExecute } from "../schema/execute.ts";
import type { KubernetesSettings } from "../types.ts";
import { milliseconds, refuseKeys } from "./values.ts";

const OWN_KEYS = [
  "namespace",
  "context",
  "node_selector",
  "tolerations",
  "service_account",
  "start_timeout",
  "pod",
] as const;

const SHARES_PROCESSES = "cannot be turned on: stopping a worker signals every process that its container can see.";
/** What `pod.spec` may not set, and why. */
const FIXED = {
  hostPID: SHARES_PROCESSES,
  shareProcessNamespace: SHARES_PROCESSES,
  restartPolicy: "cannot be set: a worker runs once.",
  activeDeadlineSeconds: "cannot be set. Use `timeout.max_duration`.",
};

export function resolveKubernetes(written: WrittenExecute, at: Place): KubernetesSettings | undefined {
  if (written.type !== "kubernetes") {
    refuseKeys(written, [...OWN_KEYS], at, "only applies with `type: kubernetes`.");
    refuseKeys(
      written.resources ?? {},
      ["requests", "limits"],
      at.key("resources"),
      "only applies with `type: kubernetes`.",
    );
    return undefined;
  }
  const { pod = {}, resources = {} } = written;
  checkPodSpec(pod.spec ?? {}, at.key("pod", "spec"));
  for (const kind of ["requests", "limits"] as const) {
    const memory = String(resources[kind]?.memory);
    if (!/^[\d.]+m$|^[\d.]{1,6}$/.test(memory)) continue;
    const unit = memory.endsWith("m") ? "thousandths of a byte" : "bytes";
    at.key("resources", kind, "memory").error(`counts ${unit}. Did you mean ${Number.parseFloat(memory)}Mi?`);
  }

  const selector = Object.entries(written.node_selector ?? {});
  return {
    image: written.image ?? "",
    namespace: written.namespace ?? null,
    context: written.context ?? null,
    resources,
    nodeSelector: Object.fromEntries(selector.map(([key, value]) => [key, at.key("node_selector", key).asText(value)])),
    tolerations: (written.tolerations ?? []).map(({ value, ...toleration }, index) => ({
      ...toleration,
      ...(value !== undefined && { value: at.key("tolerations", index, "value").asText(value) }),
    })),
    serviceAccount: written.service_account ?? null,
    startTimeoutMs: milliseconds(written.start_timeout ?? "10m"),
    pod,
  };
}

function checkPodSpec(spec: Record<string, unknown>, at: Place): void {
  for (const [key, message] of Object.entries(FIXED)) if (spec[key]) at.key(key).error(message);
  if (spec.containers === undefined) return;
  if (!Array.isArray(spec.containers)) return at.key("containers").error("must be a list.");
  spec.containers.forEach((container: Record<string, unknown> | null, index) => {
    const here = at.key("containers", index);
    if (!container?.name) here.error('needs a `name`: "worker" changes the container of the worker.');
    else if (container.name === "worker" || container.name === "keeper") {
      refuseKeys(container, ["command", "args", "lifecycle"], here, "is set by the daemon. Use `execute.command`.");
    }
  });
}
