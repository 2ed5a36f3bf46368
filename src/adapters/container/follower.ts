import { addAbortListener } from "node:events";
import { type FSWatcher, watch } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../domain/errors.ts";
import type { Exit, JobObserver } from "../../domain/ports/executor.ts";
import type { OutputPump } from "../shared/output-pump.ts";
import { LINGER_MS } from "../shared/piped-script.ts";
import { MAX_BACKLOG_BYTES } from "../shared/segment-script.ts";
import type { SegmentPlace } from "../shared/segments.ts";
import type { ContainerJob, Launch } from "./container-job.ts";
import { copyEngineLog } from "./engine-log.ts";
import { exitOfContainer, readStatus } from "./exits.ts";

/** Output is gathered this long before it is read. */
const GATHER_MS = 20;
/** Changes that come from a virtual machine, as on macOS, may not be announced. */
const LOOK_MS = 500;
/** Asking the engine costs a process, and the wrapper announces the usual end. So the wait doubles from ask to ask. */
const ASK_MS = { ending: 50, first: 1000, longest: 10_000 };
const READER_PATIENCE_MS = 10_000;

/** Copies a container's output until the engine says that it has ended. An engine that is down only delays that. */
export class Follower {
  private askAt = 0;
  private askEveryMs = ASK_MS.first;
  private lingerEndsAt: number | undefined;
  private outage: string | null = null;
  private watcher: FSWatcher | undefined;
  private changed = new AbortController();
  /** Settles with whether it read the engine's log to its end. */
  private reader: Promise<boolean> | undefined;
  private readonly done = new AbortController();
  private readonly container: ContainerJob;
  private readonly launch: Launch;
  private readonly pump: OutputPump<SegmentPlace>;
  private readonly observer: JobObserver;
  private readonly signal: AbortSignal;

  constructor(
    container: ContainerJob,
    launch: Launch,
    pump: OutputPump<SegmentPlace>,
    observer: JobObserver,
    signal: AbortSignal,
  ) {
    this.container = container;
    this.launch = launch;
    this.pump = pump;
    this.observer = observer;
    this.signal = signal;
  }

  /** The engine is down, and with it the only way to hear this job. */
  get isDeaf(): boolean {
    return !this.launch.wrapped && (this.outage !== null || this.reader === undefined);
  }

  expectEnd(): void {
    this.askEveryMs = ASK_MS.ending;
    this.askAt = performance.now() + ASK_MS.ending;
    this.changed.abort();
  }

  async untilExit(): Promise<Exit> {
    const abort = () => [this.done, this.changed].forEach((each) => each.abort());
    using _ = addAbortListener(this.signal, abort);
    try {
      for (;;) {
        this.signal.throwIfAborted();
        this.watchSpool();
        const caughtUp = await this.pump.drain(MAX_BACKLOG_BYTES);
        if (this.lingerEndsAt === undefined && this.launch.wrapped && readStatus(this.container)?.exit) {
          this.lingerEndsAt = performance.now() + LINGER_MS;
          this.expectEnd();
        }
        const exit = performance.now() >= this.askAt ? await this.tryAsking() : null;
        this.signal.throwIfAborted();
        if (exit) return exit;
        const waitMs = caughtUp ? Math.min(LOOK_MS, Math.max(0, this.askAt - performance.now())) : 0;
        await sleep(waitMs, undefined, { signal: this.changed.signal }).catch(() => sleep(GATHER_MS));
      }
    } finally {
      this.watcher?.close();
      abort();
    }
  }

  private async tryAsking(): Promise<Exit | null> {
    this.askAt = Infinity;
    try {
      const exit = await this.ask();
      this.report(null);
      return exit;
    } catch (error) {
      this.signal.throwIfAborted();
      this.report(`Waiting for the container engine ${this.container.engine.name}: ${messageOf(error)}`);
      return null;
    } finally {
      this.askAt = Math.min(this.askAt, performance.now() + this.askEveryMs);
      this.askEveryMs = Math.min(2 * this.askEveryMs, ASK_MS.longest);
    }
  }

  private async ask(): Promise<Exit | null> {
    const { container, launch, signal } = this;
    const state = await container.inTurn(async () => {
      const seen = await container.state(signal);
      if (seen.phase === "created") await container.start();
      else if (seen.phase === "running") await this.sendWhatIsDue();
      return seen;
    });
    if (state.phase === "created") return container.record?.exit ?? null;
    if (state.phase === "running") {
      if (!launch.wrapped) this.readEngineLog();
      return null;
    }
    if (!launch.wrapped && state.phase === "ended") {
      // Podman's `--follow` may stop short of the last lines, or not stop.
      const impatience = setTimeout(() => this.done.abort(), READER_PATIENCE_MS);
      const wasFollowed = (await this.reader) ?? false;
      clearTimeout(impatience);
      const isRead = await copyEngineLog(container, { follow: false, onlyIfUncut: wasFollowed }, signal);
      if (!isRead && !wasFollowed) throw new Error("it does not give the container's log");
    }
    return exitOfContainer(container, launch, state);
  }

  private async sendWhatIsDue(): Promise<void> {
    const { stop, sent } = this.container.record ?? {};
    if (stop && stop !== sent) {
      await this.container.signal(stop);
      this.container.note({ sent: stop });
      return this.expectEnd();
    }
    // A job that was asked to stop has its whole grace period instead.
    if (stop || performance.now() < (this.lingerEndsAt ?? Infinity)) return;
    await this.container.signal("SIGKILL");
    this.expectEnd();
  }

  private readEngineLog(): void {
    this.reader ??= copyEngineLog(this.container, { follow: true, onlyIfUncut: false }, this.done.signal).then(
      (reachedEnd) => {
        if (reachedEnd) this.expectEnd();
        else this.reader = undefined;
        return reachedEnd;
      },
    );
  }

  private report(outage: string | null): void {
    if (outage !== this.outage) this.observer.waiting?.(outage);
    this.outage = outage;
  }

  /** Notes the next change, and only that one: a noisy job would otherwise cost a callback per write. */
  private watchSpool(): void {
    if (this.changed.signal.aborted) this.changed = new AbortController();
    const onChange = () => {
      this.watcher?.close();
      this.watcher = undefined;
      this.changed.abort();
    };
    try {
      this.watcher ??= watch(this.container.spoolDir, onChange).on("error", onChange);
    } catch {
      // The folder is gone, or the system's watches are used up. It is looked at now and then anyway.
    }
  }
}
