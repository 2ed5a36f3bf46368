import { hash } from "node:crypto";
import type { V1Container, V1Job, V1PodTemplateSpec, V1Secret } from "@kubernetes/client-node";
import type { KubernetesSettings } from "../../domain/config/types.ts";
import { type Job, type LaunchPlan, MAIN_STEP } from "../../domain/ports/executor.ts";
import { type Given, isProgram } from "./job-secret.ts";
import { HOLD_SECONDS, keeperScript, MOUNTS, PRE_STOP, workerScript } from "./scripts.ts";

export const LABELS = { instance: "adispatch.instance", run: "adispatch.run", workflow: "adispatch.workflow" };
export const STEP_ANNOTATION = "adispatch.step";
/** Output that no daemon has fetched yet. Past this, the kubelet evicts the pod. */
const SPOOL_LIMIT = "2Gi";
/** After a deleted pod's worker has had its grace, the daemon has this long to fetch what is left. */
const LAST_CALL_SECONDS = 30;

export function nameOf({ runId, step }: Job): string {
  const suffix = step === MAIN_STEP ? "" : `-${step.replace("steps/", "")}`;
  return `adispatch-${runId}${suffix}`.toLowerCase().replaceAll(/[^a-z\d]+/g, "-");
}

export const shortHash = (text: string) => hash("sha256", text).slice(0, 16);

/** A key has no slashes. */
const keyOf = (path: string) => (path.includes("/") ? `${path.split("/")[0]}.${shortHash(path)}` : path);
/** The kubelet would fill in `$(NAME)` and turn `$$` into `$`. */
const shell = (script: string) => ["sh", "-c", script.replaceAll("$", "$$$$")];

interface JobFacts {
  job: Job;
  plan: LaunchPlan;
  given: Given;
  instance: string;
  awaitsUpload: boolean;
}

export function jobManifest(settings: KubernetesSettings, facts: JobFacts): V1Job {
  const { job, plan, instance } = facts;
  const workflow = plan.env.ADISPATCH_WORKFLOW_ID;
  const labels = {
    "app.kubernetes.io/managed-by": "adispatchd",
    [LABELS.instance]: instance,
    [LABELS.run]: job.runId,
    ...(typeof workflow === "string" && { [LABELS.workflow]: workflow.slice(0, 63).replace(/[_-]+$/, "") }),
  };
  const limit = plan.limits?.maxDurationMs ? Math.ceil(plan.limits.maxDurationMs / 1000) : null;
  const grace = Math.ceil((plan.limits?.graceMs ?? 0) / 1000);
  const fixed: V1PodTemplateSpec = {
    metadata: { labels, annotations: { [STEP_ANNOTATION]: job.step } },
    spec: { containers: [], restartPolicy: "Never" },
  };
  return {
    apiVersion: "batch/v1",
    kind: "Job",
    metadata: { name: nameOf(job), labels },
    spec: {
      backoffLimit: 0,
      // The pod enforces the limit itself. At this one, Kubernetes also destroys what no daemon has fetched.
      ...(limit !== null && { activeDeadlineSeconds: limit + grace + HOLD_SECONDS }),
      ttlSecondsAfterFinished: HOLD_SECONDS,
      template: [podTemplate(settings, facts, limit, grace), settings.pod, fixed].reduce(overlay, {}) as object,
    },
  };
}

function podTemplate(settings: KubernetesSettings, facts: JobFacts, limit: number | null, grace: number) {
  const container = (name: string, without: string): V1Container => ({
    name,
    image: settings.image,
    securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } },
    volumeMounts: Object.entries(MOUNTS)
      .filter(([volume]) => volume !== without)
      .map(([volume, mountPath]) => ({ name: volume, mountPath })),
  });
  const items = Object.keys(facts.given).map((path) => ({
    key: keyOf(path),
    path,
    mode: isProgram(path) ? 0o555 : 0o444,
  }));
  return {
    metadata: { annotations: { "cluster-autoscaler.kubernetes.io/safe-to-evict": "false" } },
    spec: {
      automountServiceAccountToken: false,
      enableServiceLinks: false,
      ...(settings.serviceAccount !== null && { serviceAccountName: settings.serviceAccount }),
      nodeSelector: settings.nodeSelector,
      tolerations: settings.tolerations,
      securityContext: { seccompProfile: { type: "RuntimeDefault" } },
      terminationGracePeriodSeconds: grace + LAST_CALL_SECONDS,
      containers: [
        {
          ...container("worker", "spool"),
          command: shell(workerScript(limit, grace, facts.plan.stopsOnInterrupt)),
          lifecycle: { preStop: { exec: { command: ["sh", "-c", PRE_STOP] } } },
          resources: settings.resources,
        },
        {
          ...container("keeper", "given"),
          command: [...shell(keeperScript(facts.awaitsUpload)), MOUNTS.spool],
          resources: { requests: { cpu: "10m", memory: "16Mi" }, limits: { memory: "256Mi" } },
        },
      ],
      volumes: [
        ...["work", "state", "out", "pipes"].map((name) => ({ name, emptyDir: {} })),
        { name: "spool", emptyDir: { sizeLimit: SPOOL_LIMIT } },
        { name: "given", secret: { secretName: nameOf(facts.job), items } },
      ],
    },
  } satisfies V1PodTemplateSpec;
}

export const secretData = (given: Given) =>
  Object.fromEntries(Object.entries(given).map(([path, text]) => [keyOf(path), Buffer.from(text).toString("base64")]));

export function secretManifest({ metadata: { name = "", labels } = {} }: V1Job, uid: string, given: Given): V1Secret {
  const ownerReferences = [{ apiVersion: "batch/v1", kind: "Job", name, uid }];
  return { apiVersion: "v1", kind: "Secret", metadata: { name, labels, ownerReferences }, data: secretData(given) };
}

const isMapping = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Mappings merge, and `null` removes a key. Lists add up, but entries with the same `name` merge. */
export function overlay(base: unknown, changes: unknown): unknown {
  if (Array.isArray(base) && Array.isArray(changes)) {
    const isSame = (a: unknown, b: unknown) => isMapping(a) && isMapping(b) && !!a.name && a.name === b.name;
    const merged = base.map((entry) => changes.filter((change) => isSame(entry, change)).reduce(overlay, entry));
    return [...merged, ...changes.filter((change) => !base.some((entry) => isSame(entry, change)))];
  }
  if (!isMapping(base) || !isMapping(changes)) return changes;
  const merged = new Map(Object.entries(base));
  for (const [key, value] of Object.entries(changes)) {
    if (value === null) merged.delete(key);
    else merged.set(key, overlay(merged.get(key), value));
  }
  return Object.fromEntries(merged);
}
