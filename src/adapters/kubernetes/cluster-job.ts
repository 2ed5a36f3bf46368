import { setTimeout as sleep } from "node:timers/promises";
import type { CoreV1EventList, V1Job } from "@kubernetes/client-node";
import { messageOf } from "../../domain/errors.ts";
import { codeOf } from "../shared/local-files.ts";
import { type ClusterApi, ClusterError, tolerate } from "./api.ts";
import { RENEWALS } from "./job-secret.ts";
import type { JobFolder } from "./job-record.ts";
import { secretData, secretManifest } from "./manifests.ts";
import { type CommandPlace, runInPod } from "./remote-command.ts";
import { DISMISS, MOUNTS } from "./scripts.ts";
import { download } from "./transfer.ts";

const RENEWAL_TRIES = 20;
const DISMISS_MS = 5000;

/** An outage or a full disk: the pod keeps everything meanwhile. */
export const mayPass = (error: unknown) => error instanceof ClusterError || codeOf(error) === "ENOSPC";

/** What the daemon asks of the cluster for one job. Each request is safe to repeat. */
export class ClusterJob {
  readonly api: ClusterApi;
  readonly name: string;
  readonly folder: JobFolder;

  constructor(api: ClusterApi, name: string, folder: JobFolder) {
    this.api = api;
    this.name = name;
    this.folder = folder;
  }

  place(container: CommandPlace["container"], signal: AbortSignal): CommandPlace {
    return { api: this.api, pod: this.folder.record?.pod ?? "", container, signal };
  }

  /** Creates the Job and its Secret, or brings the Secret up to date. */
  async publish(signal?: AbortSignal): Promise<void> {
    const { api, name, folder } = this;
    const { order, record } = folder;
    const renewals = Number(order?.given[RENEWALS]);
    if (!order || record?.published === renewals) return;
    let uid = record?.uid;
    if (uid === undefined) {
      const creation = { body: order.job, query: { fieldValidation: "Strict" }, signal };
      const created = await api.call<V1Job>("POST", "jobs", creation).catch(tolerate(409));
      uid = (created ?? (await api.call<V1Job>("GET", "jobs", { name, signal }))).metadata?.uid ?? "";
      folder.note({ uid });
    }
    if (record?.published === undefined) {
      const body = secretManifest(order.job, uid, order.given);
      await api.call("POST", "secrets", { body, signal }).catch(tolerate(409));
    }
    if (renewals > 0) {
      const body = { data: secretData(order.given) };
      await api.call("PATCH", "secrets", { name, body, signal }).catch(tolerate(404));
    }
    folder.note({ published: renewals });
  }

  /** Left alone, a kubelet takes a minute or two to notice a changed Secret. A change to the pod makes it look. */
  async hastenRenewal(): Promise<void> {
    const { record, order } = this.folder;
    if (!record?.beganAt) return;
    for (let tries = 1; tries <= RENEWAL_TRIES && !this.folder.record?.report; tries++) {
      const body = { metadata: { annotations: { "adispatch.renewed": new Date().toISOString() } } };
      await this.api.call("PATCH", "pods", { name: record.pod, body });
      await sleep(100 * tries);
      const seen = await runInPod(
        this.place("worker", new AbortController().signal),
        `cat ${MOUNTS.given}/${RENEWALS}`,
      );
      if (Number(seen) >= Number(order?.given[RENEWALS])) return;
    }
  }

  async whyNoPod(signal: AbortSignal): Promise<{ reason: string; isFinal: boolean }> {
    const { api, name } = this;
    const job = await api.call<V1Job>("GET", "jobs", { name, signal }).catch(tolerate(404));
    if (!job) return { reason: "its Job was deleted", isFinal: true };
    const failure = job.status?.conditions?.find(({ type, status }) => type === "Failed" && status === "True");
    if (failure) return { reason: `its Job has failed and has no pod: ${failure.message}`, isFinal: true };
    const query = { fieldSelector: `involvedObject.uid=${job.metadata?.uid},reason=FailedCreate` };
    const refusal = (await api.call<CoreV1EventList>("GET", "events", { query, signal })).items.at(-1)?.message;
    // Each try has a new pod name.
    const steady = refusal?.replace(/^.*?pods "[^"]*" is /, "");
    return { reason: steady ? `its pod cannot be created: ${steady}` : "its Job has no pod yet", isFinal: false };
  }

  async collect(signal: AbortSignal): Promise<void> {
    const { folder } = this;
    let problem = null;
    try {
      for (const each of folder.record?.launch?.folders ?? []) {
        if (each.comesBack) await download(this.place("keeper", signal), folder.dir, each);
      }
    } catch (error) {
      if (signal.aborted || mayPass(error)) throw error;
      problem = messageOf(error);
    }
    folder.note({ collected: { problem } });
  }

  async remove(pod = this.folder.record?.pod): Promise<void> {
    const { api, name } = this;
    // It may fail, or die with the container that it ends. The deletion holds either way.
    if (this.folder.record?.report)
      await runInPod(this.place("keeper", AbortSignal.timeout(DISMISS_MS)), DISMISS).catch(() => {});
    await api.call("DELETE", "jobs", { name, body: { propagationPolicy: "Background" } }).catch(tolerate(404));
    // A pod that was given up before its job ended need not sit out the grace period.
    if (pod) await api.call("DELETE", "pods", { name: pod, body: { gracePeriodSeconds: 1 } }).catch(tolerate(404));
  }
}
