import { mkdirSync, watch } from "node:fs";

/** Catches sessions that expire, and stands in where the system has no file watches left. */
const RECHECK_MS = 5000;

/** Tells listeners when a token or session may be gone. It costs nothing while there are none. */
export class Changes {
  private readonly listeners = new Set<() => void>();
  private folder: string | null = null;
  private stops: (() => void)[] = [];

  listen(listener: () => void): () => void {
    this.listeners.add(listener);
    if (this.listeners.size === 1) this.arm();
    return () => {
      if (this.listeners.delete(listener) && this.listeners.size === 0) this.arm();
    };
  }

  /** `null` while there is no login. */
  follow(folder: string | null): void {
    this.folder = folder;
    this.arm();
    this.announce();
  }

  private announce = (): void => this.listeners.forEach((listener) => listener());

  private arm(): void {
    for (const stop of this.stops.splice(0)) stop();
    if (this.folder === null || this.listeners.size === 0) return;
    const timer = setInterval(this.announce, RECHECK_MS).unref();
    this.stops.push(() => clearInterval(timer));
    try {
      mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      const watcher = watch(this.folder, { persistent: false }, this.announce).on("error", this.announce);
      this.stops.push(() => watcher.close());
    } catch {
      // The timer is left.
    }
  }
}
