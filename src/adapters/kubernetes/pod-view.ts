// What a pod's status means for its job.
import type { V1ContainerStatus, V1Pod } from "@kubernetes/client-node";
import type { Job } from "../../domain/ports/executor.ts";
import { LABELS, STEP_ANNOTATION } from "./manifests.ts";

export interface PodView {
  name: string;
  job: Job;
  isScheduled: boolean;
  /** Why its two containers have not both started; `null` once they have. */
  pending: string | null;
  /** What the cluster has done to it, or why it can never start. */
  fault: string | null;
  workerEnd: { code: number; isOutOfMemory: boolean; message: string | undefined } | null;
}

export const POD_DELETED = "its pod was deleted";

/** By the reason of the DisruptionTarget condition, or of the pod. */
const DISRUPTIONS = new Map([
  ["EvictionByEvictionAPI", "its pod was evicted"],
  ["Evicted", "its pod was evicted"],
  ["TerminationByKubelet", "its node ended its pod"],
  ["PreemptionByScheduler", "its pod was preempted"],
  ["DeletionByTaintManager", "its node was lost or tainted"],
  ["DeletionByPodGC", "its node was lost"],
  ["NodeLost", "its node was lost"],
]);
const FAILED_PULLS = ["ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName"];
const HOPELESS = ["ErrImageNeverPull", "InvalidImageName"];

const because = (text: string, ...details: (string | undefined)[]) => [text, ...details.filter(Boolean)].join(": ");

export function viewOf(pod: V1Pod): PodView {
  const { metadata = {}, status = {} } = pod;
  const end = containerOf(pod, "worker")?.state?.terminated;
  return {
    name: metadata.name ?? "",
    job: { runId: metadata.labels?.[LABELS.run] ?? "", step: metadata.annotations?.[STEP_ANNOTATION] ?? "" },
    isScheduled: !!pod.spec?.nodeName && status.phase !== "Failed",
    pending: pendingReason(pod),
    fault: disruptionOf(pod) ?? containerFault(pod),
    workerEnd: end ? { code: end.exitCode, isOutOfMemory: end.reason === "OOMKilled", message: end.message } : null,
  };
}

const containerOf = (pod: V1Pod, name: string) => pod.status?.containerStatuses?.find((each) => each.name === name);
const conditionOf = (pod: V1Pod, type: string) => pod.status?.conditions?.find((each) => each.type === type);
const allContainers = ({ status }: V1Pod) => [
  ...(status?.initContainerStatuses ?? []),
  ...(status?.containerStatuses ?? []),
];

function pendingReason(pod: V1Pod): string | null {
  const hasStarted = (container?: V1ContainerStatus) => container?.state?.running ?? container?.state?.terminated;
  if (hasStarted(containerOf(pod, "worker")) && hasStarted(containerOf(pod, "keeper"))) return null;
  if (!pod.spec?.nodeName) {
    const { reason, message } = conditionOf(pod, "PodScheduled") ?? {};
    return because(reason === "Unschedulable" ? "its pod is unschedulable" : "its pod is pending", message);
  }
  const stuck = allContainers(pod).find(({ state }) => state?.waiting?.message);
  return stuck ? waitingReason(stuck) : `its pod is starting on node ${pod.spec.nodeName}`;
}

function waitingReason({ name, image, state }: V1ContainerStatus): string {
  const { reason = "", message } = state?.waiting ?? {};
  const what = FAILED_PULLS.includes(reason) ? `image ${image} cannot be pulled` : `container ${name} cannot start`;
  return because(what, message);
}

function disruptionOf(pod: V1Pod): string | null {
  const { phase, reason, message } = pod.status ?? {};
  if (phase === "Failed" && reason) return because(DISRUPTIONS.get(reason) ?? `its pod failed (${reason})`, message);
  // The condition alone only announces a deletion, which may not come.
  if (!pod.metadata?.deletionTimestamp && phase !== "Failed") return null;
  const target = conditionOf(pod, "DisruptionTarget");
  if (target?.status !== "True") return pod.metadata?.deletionTimestamp ? POD_DELETED : null;
  return because(DISRUPTIONS.get(target.reason ?? "") ?? "its pod was disrupted", target.message);
}

function containerFault(pod: V1Pod): string | null {
  for (const container of allContainers(pod)) {
    const { waiting, terminated } = container.state ?? {};
    if (HOPELESS.includes(waiting?.reason ?? "")) return waitingReason(container);
    if (terminated?.reason === "StartError" || terminated?.reason === "ContainerCannotRun") {
      return because(`container ${container.name} cannot start`, terminated.message);
    }
  }
  const failedInit = pod.status?.initContainerStatuses?.find(({ state }) => state?.terminated?.exitCode);
  const ended = (pod.status?.phase === "Failed" && failedInit) || containerOf(pod, "keeper");
  const end = ended?.state?.terminated;
  return end ? because(`container ${ended.name} ended with code ${end.exitCode}`, end.reason, end.message) : null;
}
