import { type FSWatcher, watch } from "node:fs";
import type { WrapperProcess } from "./wrapper-process.ts";

/** Lets the follower of a job sleep until something may have happened. */
export class Wakeups {
  private watcher: FSWatcher | undefined;
  private changed = false;
  private exited = false;
  private recheck: (() => void) | undefined;
  private readonly wrapper: WrapperProcess;
  private readonly signal: AbortSignal;

  constructor(wrapper: WrapperProcess, signal: AbortSignal) {
    this.wrapper = wrapper;
    this.signal = signal;
    wrapper.exitListeners.add(this.onExit);
    signal.addEventListener("abort", this.onExit);
  }

  /**
   * Notes the next change in the job's folder, and only that one: a noisy job would otherwise cost a callback per
   * write. Returns false if changes may go unnoticed.
   */
  watchFolder(): boolean {
    this.changed = false;
    try {
      this.watcher ??= watch(this.wrapper.jobDir, this.onChange).on("error", this.onChange);
      return this.wrapper.table.isLinux;
    } catch {
      // The folder is gone, or the system's watches are used up.
      return false;
    }
  }

  /** Ends early when the wrapper exits. */
  pause(ms: number): Promise<boolean> {
    return this.sleep(ms, () => this.exited);
  }

  /** Gives false if the time ran out. */
  untilChange(ms: number): Promise<boolean> {
    return this.sleep(ms, () => this.exited || this.changed);
  }

  /** Call before looking at the wrapper: only a later exit then cuts a sleep short. */
  reset(): void {
    this.exited = false;
  }

  close(): void {
    this.watcher?.close();
    this.wrapper.exitListeners.delete(this.onExit);
    this.signal.removeEventListener("abort", this.onExit);
  }

  private async sleep(ms: number, isOver: () => boolean): Promise<boolean> {
    if (!isOver() && !this.signal.aborted) {
      let timer: NodeJS.Timeout | undefined;
      await new Promise<void>((resolve) => {
        timer = setTimeout(resolve, ms);
        this.recheck = () => isOver() && resolve();
      });
      clearTimeout(timer);
    }
    this.signal.throwIfAborted();
    return isOver();
  }

  private readonly onExit = () => {
    this.exited = true;
    this.recheck?.();
  };

  private readonly onChange = () => {
    this.watcher?.close();
    this.watcher = undefined;
    this.changed = true;
    this.recheck?.();
  };
}
