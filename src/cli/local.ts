import type * as Api from "../domain/api/replies.ts";
import type { Config } from "../domain/config/types.ts";
import type { Logger } from "../domain/ports/logger.ts";

/** Both are absolute. */
export interface Dirs {
  configDir: string;
  dataDir: string;
}

export interface StartedDaemon {
  url: string;
  config: Config;
  /** Starts nothing more, waits for the active runs, and cancels those that outlast `drainTimeoutMs`. */
  drain(timeouts: { drainTimeoutMs: number; cancelTimeoutMs: number }): void;
  cancelAll(timeoutMs: number): void;
  /** Stops at once and leaves the workers for the next start to adopt. */
  handOver(): void;
  stopped: Promise<{ leftRunning: { runId: string; pid: number | null }[] }>;
}

/**
 * What needs the daemon's own code, which the other commands never load. A bad config is
 * `Refusal("config_invalid")` with `details.errors`.
 */
export interface Local {
  startDaemon(options: Dirs & { host?: string; port?: number; logger: Logger }): Promise<StartedDaemon>;
  dryRun(dirs: Dirs, workflowId: string): Promise<Api.DryRun>;
}
