import type { KeptReport } from "../records.ts";
import type { Stream } from "./executor.ts";

/** A run's folders, as the daemon tidies them. Each method is safe to repeat and copes with a missing folder. */
export interface RunFiles {
  /** Copies the workspace's matching files to the run's own folder, redacted. */
  keep(runId: string, workspacePath: string, globs: string[], maxBytes: number): Promise<KeptReport>;
  /**
   * Deletes a real directory strictly below `baseDir`. With `spareGitWork`, one that holds uncommitted or unpushed git
   * work stays. `reason` says why it was not deleted.
   */
  deleteWorkspace(
    path: string,
    baseDir: string,
    options: { spareGitWork: boolean },
  ): Promise<{ deleted: boolean; reason: string | null }>;
  /**
   * Removes every unredacted trace of the run's ended jobs: raw output, secrets, the raw result file, and the
   * secrets in `keptWorkspace` if that lies in the data directory.
   */
  scrub(runId: string, keptWorkspace?: string): Promise<void>;
  /** Removes the run's logs and files, for retention, and with them a `stateDir` that no other run will use. */
  remove(runId: string, stateDir?: string): Promise<void>;
}

export interface LogSlice {
  exists: boolean;
  offset: number;
  length: number;
  nextOffset: number;
  size: number;
  eof: boolean;
  data: string;
}

/** The redacted files of a run's worker, as the API serves them. */
export interface RunOutput {
  /** Cut on UTF-8 boundaries. */
  readLog(
    runId: string,
    stream: Stream,
    range: { offset: number; limit: number } | { tail: number },
  ): Promise<LogSlice>;
  logSizes(runId: string): Promise<Record<Stream, { size: number; truncated: boolean }>>;
  /** Parsed JSON; both are `null` if there is no such file (yet). */
  readDocument(runId: string, name: "context" | "result"): Promise<{ content: unknown; error: string | null }>;
  listKept(runId: string): Promise<{ path: string; size: number }[]>;
  /** `null` unless `path` names a kept file. */
  openKept(runId: string, path: string): Promise<{ size: number; body: AsyncIterable<Uint8Array> } | null>;
}
