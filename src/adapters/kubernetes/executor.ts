import { setTimeout as sleep } from "node:timers/promises";
import type { KubernetesSettings } from "../../domain/config/types.ts";
import { messageOf } from "../../domain/errors.ts";
import type { Executor, Job } from "../../domain/ports/executor.ts";
import type { Logger } from "../../domain/ports/logger.ts";
import { DataLayout } from "../shared/data-layout.ts";
import { releaseJobFiles } from "../shared/job-files.ts";
import { jobReading } from "../shared/job-reading.ts";
import { removeTree } from "../shared/local-files.ts";
import { OutputPump } from "../shared/output-pump.ts";
import { RunSecrets } from "../shared/run-secrets.ts";
import { lastWriteAt, segmentsIn } from "../shared/segments.ts";
import { ClusterApi, ClusterError } from "./api.ts";
import { ClusterJob } from "./cluster-job.ts";
import { Follower } from "./follower.ts";
import { RENEWALS, tokenPath } from "./job-secret.ts";
import { JobFolder, type JobRecord } from "./job-record.ts";
import { LABELS, nameOf, shortHash } from "./manifests.ts";
import type { PodView } from "./pod-view.ts";
import { PodWatch } from "./pod-watch.ts";
import { prepareJob } from "./prepare-job.ts";
import { incomingDir } from "./transfer.ts";

const REMOVAL_RETRY_MS = 5000;
const LATE_COLLECTION_TRIES = 5;

export interface KubernetesDeps {
  dataDir: string;
  knownSecrets: () => string[];
  logger: Logger;
}

/** Runs each job as a Kubernetes Job. The executors of all settings share their connections and watches. */
export function createKubernetes({ dataDir, knownSecrets, logger }: KubernetesDeps) {
  const layout = new DataLayout(dataDir);
  const secrets = new RunSecrets(layout, knownSecrets);
  const instance = shortHash(layout.root);
  const clusters = new Map<string, { api: ClusterApi; watch: PodWatch }>();
  const followers = new Map<string, Follower>();
  const folderOf = (job: Job) => new JobFolder(layout.jobDir(job));
  const warn = ({ runId }: Job, text: string) => logger.warn(`Run ${runId}: ${text}`, { runId });

  function reach(job: Job, { context, namespace }: NonNullable<JobRecord["launch"]>) {
    const cluster = clusters.getOrInsertComputed(`${namespace}/${context}`, () => {
      const api = new ClusterApi(context, namespace);
      return { api, watch: new PodWatch(api, `${LABELS.instance}=${instance}`, (pods) => void sweep(api, pods)) };
    });
    return { remote: new ClusterJob(cluster.api, nameOf(job), folderOf(job)), watch: cluster.watch };
  }

  /** For Jobs that were released during an outage, by a daemon that has stopped since. */
  async function sweep(api: ClusterApi, pods: PodView[]): Promise<void> {
    for (const { job, name, fault } of pods) {
      try {
        if (!fault && folderOf(job).record?.released)
          await new ClusterJob(api, nameOf(job), folderOf(job)).remove(name);
      } catch (error) {
        warn(job, `its Job could not be removed: ${messageOf(error)}`);
      }
    }
  }

  /** Only the first try holds up the run. */
  async function remove(job: Job, remote: ClusterJob, isFirstTry = true): Promise<void> {
    try {
      await remote.remove();
    } catch (error) {
      if (isFirstTry) warn(job, `its Job could not be removed yet: ${messageOf(error)}`);
      if (error instanceof ClusterError && error.isRefusal && !remote.folder.record?.uid) return;
      setTimeout(() => void remove(job, remote, false), REMOVAL_RETRY_MS).unref();
    }
  }

  async function collectLate(job: Job, remote: ClusterJob): Promise<void> {
    for (let tries = 1; ; tries++) {
      try {
        return await remote.collect(new AbortController().signal);
      } catch (error) {
        if (tries === LATE_COLLECTION_TRIES) return warn(job, `its files did not come back: ${messageOf(error)}`);
        await sleep(1000 * tries);
      }
    }
  }

  const common: Omit<Executor, "launch"> = {
    async follow(job, observer, signal) {
      const folder = folderOf(job);
      const { launch, exit: known } = folder.fence();
      if (!launch) return known!;
      const { dir: jobDir } = folder;
      const files = { jobDir, logDir: layout.logDir(job), raw: segmentsIn(jobDir), maxLogBytes: launch.maxLogBytes };
      const pump = new OutputPump({ ...files, redactor: secrets.liveRedactor(job.runId), observer, signal });
      let exit = known;
      if (!exit) {
        const { remote, watch } = reach(job, launch);
        const follower = new Follower({ job: remote, pump, observer, signal, warn: (text) => warn(job, text) });
        const stopListening = watch.listen(remote.name, follower);
        followers.set(jobDir, follower);
        try {
          exit = await follower.untilExit();
        } finally {
          stopListening();
          if (followers.get(jobDir) === follower) followers.delete(jobDir);
        }
        if (exit.kind === "disrupted") exit.reason = secrets.redactor(job.runId).text(exit.reason);
        folder.note({ exit });
      }
      const { report, beganAt } = folder.fence();
      if (!beganAt) observer.waiting?.(null);
      await pump.finish(report?.notes.includes("gap") ? "Some output was lost: the pod's disk was full." : null);
      return exit;
    },

    async stop(job, signal) {
      const folder = folderOf(job);
      const { exit, stop } = folder.fence();
      if (exit) return;
      if (stop !== "SIGKILL") folder.note({ stop: signal });
      await followers.get(folder.dir)?.stopRequested();
    },

    async lastOutputAt(job) {
      const { dir, record } = folderOf(job);
      // A job that waits for the cluster, or that cannot be heard, is not idle.
      return followers.get(dir)?.isCaughtUp ? Math.max(record?.beganAt ?? 0, lastWriteAt(dir)) : Date.now();
    },

    lastOutageAt: async (job) => followers.get(folderOf(job).dir)?.lastOutageAt ?? 0,

    ...jobReading(layout, secrets),

    async renewSecret(job, secret) {
      const folder = folderOf(job);
      const { order, record } = folder;
      if (!order || !record?.launch) return;
      secrets.record(job, [secret]);
      if (secret.delivery !== "file" || record.report) return;
      const renewals = String(Number(order.given[RENEWALS]) + 1);
      folder.saveOrder({
        ...order,
        given: { ...order.given, [tokenPath(secret)]: secret.value, [RENEWALS]: renewals },
      });
      const { remote } = reach(job, record.launch);
      await remote.publish();
      await remote.hastenRenewal().catch((error: unknown) => warn(job, `a new token is late: ${messageOf(error)}`));
    },

    async release(job) {
      const folder = folderOf(job);
      const { launch, report, collected, exit, released } = folder.record ?? {};
      if (launch && !released) {
        const { remote } = reach(job, launch);
        if (report && !collected && exit?.kind !== "disrupted") await collectLate(job, remote);
        const problem = folder.record?.collected?.problem;
        if (problem) warn(job, `its files did not come back: ${problem}`);
        for (const each of launch.folders) await removeTree(incomingDir(folder.dir, each));
        await remove(job, remote);
        folder.note({ released: true });
      }
      await releaseJobFiles(folder.dir);
    },
  };

  return (settings: KubernetesSettings): Executor => ({
    ...common,
    async launch(job, makePlan, signal) {
      const folder = folderOf(job);
      signal.throwIfAborted();
      if (!folder.record) {
        const plan = await makePlan();
        signal.throwIfAborted();
        const { launch } = folder.record ? {} : prepareJob({ layout, secrets, instance }, settings, job, plan);
        const remote = launch && reach(job, launch).remote;
        // `follow` tries again, and says what is in the way.
        await remote?.publish(signal).catch(() => {});
      }
      const { startedAt, launch } = folder.fence();
      return { pid: null, startedAt, ...(!launch && { refused: true }) };
    },
  });
}
