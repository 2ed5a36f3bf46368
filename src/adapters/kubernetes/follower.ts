import { addAbortListener } from "node:events";
import { messageOf } from "../../domain/errors.ts";
import type { Exit, JobObserver } from "../../domain/ports/executor.ts";
import type { OutputPump } from "../shared/output-pump.ts";
import type { SegmentPlace } from "../shared/segments.ts";
import { ClusterError } from "./api.ts";
import { type ClusterJob, mayPass } from "./cluster-job.ts";
import { disrupted, exitOf } from "./exits.ts";
import type { JobRecord } from "./job-record.ts";
import { POD_DELETED, type PodView } from "./pod-view.ts";
import type { PodListener } from "./pod-watch.ts";
import { runInPod } from "./remote-command.ts";
import { CLOSE_PIPES, signalScript } from "./scripts.ts";
import { SpoolReader } from "./spool-reader.ts";
import { upload } from "./transfer.ts";

const LOOK_AGAIN_MS = 2000;
const INVALID = [400, 413, 422];

interface FollowerSetup {
  job: ClusterJob;
  pump: OutputPump<SegmentPlace>;
  observer: JobObserver;
  signal: AbortSignal;
  warn(message: string): void;
}

/** Sees one job through to its exit. Each pass starts from the record and the pod, so any of them may be cut off. */
export class Follower implements PodListener {
  /** Its output is being read right now, so silence means that the job is silent. */
  isCaughtUp = false;
  private pod: PodView | undefined;
  private blindness: ClusterError | "starting" | null = "starting";
  private hasNews = false;
  private wake = () => {};
  private podDueAt = Date.now() + LOOK_AGAIN_MS;
  private refusedSince: number | undefined;
  private trouble: string | null = null;
  private outageSeenAt = 0;
  private signalled: JobRecord["stop"];
  private isKillDelivered = false;
  private readonly stopped = new AbortController();
  private readonly killed = new AbortController();
  private readonly setup: FollowerSetup;

  constructor(setup: FollowerSetup) {
    this.setup = setup;
  }

  /** A request that hangs has not failed yet, so a kill counts as held up until it is known to have arrived. */
  get lastOutageAt(): number {
    const isHeldUp = !this.record.report && !(this.isKillDelivered && this.isCaughtUp);
    return isHeldUp || this.blindness ? Date.now() : this.outageSeenAt;
  }

  seen(pod: PodView | undefined): void {
    const gone = this.pod && { ...this.pod, fault: this.pod.fault ?? POD_DELETED };
    this.pod = pod ?? gone;
    this.blindness = null;
    this.nudge();
  }

  blind(problem: ClusterError): void {
    this.blindness = problem;
    this.nudge();
  }

  /** After a stop was recorded. One that cannot be delivered now is delivered by a later pass. */
  async stopRequested(): Promise<void> {
    this.stopped.abort();
    if (this.record.stop === "SIGKILL") this.killed.abort();
    this.nudge();
    if (this.record.beganAt) await this.deliverStop();
  }

  async untilExit(): Promise<Exit> {
    const { signal } = this.setup;
    using _ = addAbortListener(signal, () => this.nudge());
    for (;;) {
      signal.throwIfAborted();
      this.hasNews = false;
      const exit = await this.pass().catch((error: unknown) => this.afterFailure(error));
      signal.throwIfAborted();
      if (exit) return exit;
      if (!this.hasNews) await this.pause();
    }
  }

  private get record(): JobRecord {
    return this.setup.job.folder.fence();
  }

  private async pass(): Promise<Exit | null> {
    const { job, signal } = this.setup;
    if (this.record.stop && this.record.uid === undefined) return this.giveUp(this.trouble ?? "it has no Job yet");
    await job.publish(signal);
    if (this.blindness === "starting") return null;
    if (this.blindness) throw this.blindness;
    this.refusedSince = undefined;
    const { pod, record } = this;
    // Kubernetes does not promise that a Job has only one pod, but only the first is ours.
    if (record.pod && record.pod !== pod?.name) return this.lost(POD_DELETED);
    if (!pod) return this.awaitPod();
    if (!record.pod) job.folder.note({ pod: pod.name });

    if (pod.pending !== null && !record.beganAt) {
      if (pod.fault) return disrupted(pod.fault, record);
      // The status lags, so a job that is to stop may be running already.
      const mayRun = record.stop && pod.isScheduled && !record.launch?.awaitsUpload;
      if (!mayRun) return this.keepWaiting(pod.pending);
    }
    if (!record.beganAt && record.launch?.awaitsUpload) {
      if (pod.fault) return disrupted(pod.fault, record);
      if (record.stop) return this.giveUp("its workspace was not in its pod yet");
      await upload(this.keeperUntil(this.stopped), job.folder.dir, record.launch.folders);
      this.begin();
    }
    if (!record.report) await this.readOutput();
    // A kill must be confirmed within seconds. What is not back by then is fetched on release.
    if (!this.record.collected && this.record.stop !== "SIGKILL")
      await job.collect(this.keeperUntil(this.killed).signal);
    return exitOf(this.record, this.pod ?? pod);
  }

  private async readOutput(): Promise<void> {
    const { job, pump, signal } = this.setup;
    const keeper = job.place("keeper", signal);
    const reader = new SpoolReader(keeper, job.folder.dir);
    try {
      for (let passes = 0; ; passes++) {
        const delivering = this.deliverStop();
        const report = await reader.fetch(pump.holdsEvents || this.record.stop !== undefined);
        if (passes === 0) this.begin();
        if (report) return void job.folder.note({ report });
        await Promise.all([pump.drain(), delivering]);
        this.isCaughtUp = true;
        if (this.pod?.workerEnd && passes > 0) await runInPod(keeper, CLOSE_PIPES);
      }
    } finally {
      this.isCaughtUp = false;
      reader.close();
    }
  }

  private begin(): void {
    const { job, observer } = this.setup;
    const { beganAt, stop } = this.record;
    if (!beganAt) job.folder.note({ beganAt: Date.now() });
    if (!beganAt || (stop && this.trouble)) observer.waiting?.(null);
    if (this.trouble) this.outageSeenAt = Date.now();
    this.trouble = null;
  }

  private async deliverStop(): Promise<void> {
    const { job, signal } = this.setup;
    const { stop, report } = this.record;
    if (!stop || report || stop === this.signalled) return;
    this.signalled = stop;
    try {
      await runInPod(job.place("worker", signal), signalScript(stop));
      this.isKillDelivered ||= stop === "SIGKILL";
      if (this.isKillDelivered) this.outageSeenAt = Date.now();
    } catch {
      this.signalled = undefined;
    }
  }

  private async awaitPod(): Promise<Exit | null> {
    if (Date.now() < this.podDueAt) return null;
    const { reason, isFinal } = await this.setup.job.whyNoPod(this.setup.signal);
    if (this.pod) return null;
    return isFinal ? disrupted(reason, this.record) : this.keepWaiting(reason);
  }

  private keepWaiting(reason: string, until = this.record.launch?.startBy ?? 0): Exit | null {
    if (this.record.stop || Date.now() >= until) return this.giveUp(reason);
    this.setup.observer.waiting?.(`Waiting: ${reason}`);
    return null;
  }

  /** Releasing the job deletes it. */
  private giveUp(reason: string): Exit {
    return disrupted(reason, this.record);
  }

  /** The pod is out of reach for good. A job that had ended, with nothing left to fetch, still has its own exit. */
  private lost(fault: string): Exit {
    const { record } = this;
    const isWhole = record.collected || !record.launch?.folders.some(({ comesBack }) => comesBack);
    return (isWhole && exitOf(record, { fault, workerEnd: this.pod?.workerEnd ?? null })) || disrupted(fault, record);
  }

  private afterFailure(error: unknown): Exit | null {
    this.setup.signal.throwIfAborted();
    const { pod, record } = this;
    const problem = messageOf(error);
    if (error === this.stopped.signal.reason || error === this.killed.signal.reason) return null;
    if (pod?.fault && !this.blindness) return this.lost(pod.fault);
    if (!mayPass(error)) {
      if (record.beganAt) throw error;
      return { kind: "not_started", problem: `its pod could not be set up: ${problem}`, endedAt: Date.now() };
    }
    if (record.stop && pod?.pending && !record.beganAt && !this.blindness) return this.giveUp(pod.pending);
    if (problem !== this.trouble) this.setup.warn(problem);
    this.trouble = problem;
    if (record.beganAt && record.stop) this.setup.observer.waiting?.(`Waiting to stop it: ${problem}`);
    if (record.beganAt) return null;

    const failure = error instanceof ClusterError ? error : null;
    if (INVALID.includes(failure?.status ?? 0)) return this.giveUp(`the cluster refused its Job: ${problem}`);
    if (failure?.isRefusal) {
      this.refusedSince ??= Date.now();
      return this.keepWaiting(problem, this.refusedSince + (record.launch?.startBy ?? 0) - record.startedAt);
    }
    this.setup.observer.waiting?.(`Waiting: ${problem}`);
    return null;
  }

  private keeperUntil({ signal }: AbortController) {
    return this.setup.job.place("keeper", AbortSignal.any([this.setup.signal, signal]));
  }

  private nudge(): void {
    this.hasNews = true;
    this.wake();
  }

  private pause(): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(() => this.wake(), LOOK_AGAIN_MS);
      this.wake = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  }
}
