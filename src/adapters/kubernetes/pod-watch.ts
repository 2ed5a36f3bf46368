import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import type { V1Pod, V1PodList } from "@kubernetes/client-node";
import { type ClusterApi, type ClusterError, unreachable } from "./api.ts";
import { nameOf } from "./manifests.ts";
import { POD_DELETED, type PodView, viewOf } from "./pod-view.ts";

const WATCH_SECONDS = 240;
const RETRY_MS = 1000;

export interface PodListener {
  /** `undefined`: the Job has no pod. A deleted pod is reported once more, with a fault. */
  seen(pod: PodView | undefined): void;
  /** Nothing is known until the next `seen`. */
  blind(problem: ClusterError): void;
}

/** One watch on all of a daemon's pods in a namespace. It runs while anyone listens. */
export class PodWatch {
  private readonly listeners = new Map<PodListener, string>();
  /** By the name of their Job. */
  private pods: Map<string, PodView> | ClusterError | undefined;
  private running: AbortController | undefined;
  private readonly api: ClusterApi;
  private readonly labelSelector: string;
  private readonly listed: (pods: PodView[]) => void;

  constructor(api: ClusterApi, labelSelector: string, listed: (pods: PodView[]) => void) {
    this.api = api;
    this.labelSelector = labelSelector;
    this.listed = listed;
  }

  /** Returns the way to stop listening. */
  listen(jobName: string, listener: PodListener): () => void {
    this.listeners.set(listener, jobName);
    if (this.pods instanceof Map) listener.seen(this.pods.get(jobName));
    else if (this.pods) listener.blind(this.pods);
    if (!this.running) void this.run((this.running = new AbortController()).signal);
    return () => {
      this.listeners.delete(listener);
      if (this.listeners.size > 0) return;
      this.running?.abort();
      this.running = this.pods = undefined;
    };
  }

  private async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      try {
        await this.listAndWatch(signal);
      } catch (error) {
        if (signal.aborted) return;
        const problem = (this.pods = unreachable(error));
        for (const listener of this.listeners.keys()) listener.blind(problem);
      }
      await sleep(RETRY_MS, undefined, { ref: false });
    }
  }

  /** Each watch starts from a fresh list, so none can miss a change. */
  private async listAndWatch(signal: AbortSignal): Promise<void> {
    const { api, labelSelector } = this;
    const list = await api.call<V1PodList>("GET", "pods", { query: { labelSelector }, signal });
    signal.throwIfAborted();
    const pods = new Map(list.items.map(viewOf).map((pod) => [nameOf(pod.job), pod]));
    this.pods = pods;
    for (const [listener, name] of this.listeners) listener.seen(pods.get(name));
    this.listed([...pods.values()]);

    const resourceVersion = list.metadata?.resourceVersion ?? "";
    const query = { labelSelector, resourceVersion, watch: "true", timeoutSeconds: String(WATCH_SECONDS) };
    const response = await api.open("GET", "pods", { query, signal });
    response.setTimeout((WATCH_SECONDS + 15) * 1000, () => response.destroy(new Error("the watch fell silent")));
    for await (const line of createInterface({ input: response })) {
      const { type, object } = JSON.parse(line) as { type: string; object: V1Pod };
      if (type === "ERROR") return void response.destroy();
      const pod = viewOf(object);
      const name = nameOf(pod.job);
      if (type === "DELETED") {
        pods.delete(name);
        pod.fault ??= POD_DELETED;
      } else pods.set(name, pod);
      for (const [listener, wanted] of this.listeners) if (wanted === name) listener.seen(pod);
    }
  }
}
