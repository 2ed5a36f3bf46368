import type { WorkerResult } from "../records.ts";
import type { IssuedSecret } from "./credentials.ts";

/**
 * One process tree of a run: its worker (`main`); another step (`steps/setup`, `steps/verify-1`, `steps/work-2`); or
 * a hook script (`actions/<action id>/attempt-<n>`). The worker and the other steps run one after another, and share
 * the run's log and its cap.
 */
export interface Job {
  runId: string;
  step: string;
}

export const MAIN_STEP = "main";

/** Text, or the path at which the job sees one of the plan's `files`, or its `stateDir`. */
export type LaunchValue = string | { file: string } | { stateDir: true };

export interface LaunchPlan {
  command: string;
  args: LaunchValue[];
  /** Default: empty. */
  stdin?: string;
  /** By relative path, outside the workspace, deleted with the job. Those in `bin/` are executable and first on PATH. */
  files?: Record<string, string>;
  /** Names a private folder that outlives the job; every job with the same name gets it as the last one left it. */
  stateDir?: string;
  /** A line for the log, before the job's own output. */
  heading?: string;
  /** The executor adds the base set, the secrets, and the paths of the context file, result file and workspace. */
  env: Record<string, LaunchValue>;
  secrets: IssuedSecret[];
  /** The content of the context file. */
  context: object;
  workspace:
    /** `path` is on the daemon's disk. What a job elsewhere leaves in a `disposable` one need not come back. */
    | { path: string; ifMissing: "create" | "fail" | "scratch"; disposable?: boolean }
    /** No workspace: the job runs in a scratch directory. */
    | null;
  maxLogBytes: number;
  /** Wherever the job would be asked to stop with SIGTERM, it gets SIGINT. It must set its own handler for that. */
  stopsOnInterrupt?: boolean;
  /** The daemon enforces these. An executor that can enforce them while no daemon runs does so too. */
  limits?: { maxDurationMs: number | null; graceMs: number };
}

export interface Launched {
  pid: number | null;
  /** Epoch ms of the first and only launch. */
  startedAt: number;
  /** Nothing was started, and nothing will be. `follow` gives the reason. */
  refused?: true;
}

export type Stream = "stdout" | "stderr";

/** How many raw bytes of each stream have had their events reported. */
export type OutputCursor = Record<Stream, number>;

export interface JobEvent {
  /** `orchestrator` for the `diagnostic.*` events that reading the output gives rise to. */
  origin: "worker" | "orchestrator";
  type: string;
  payload: Record<string, unknown>;
}

export interface JobObserver {
  /** Events before this cursor are stored already and are not reported again. */
  cursor: OutputCursor;
  /**
   * For an agent: each whole line is logged as the `text` that this gives, and gives only these events, all redacted.
   * An event of type `agent.report` is never dropped.
   */
  translate?(line: string): { text: string; events: JobEvent[] };
  /** Why the job has not begun yet, each time that changes; `null` once it has. */
  waiting?(reason: string | null): void;
  /** Redacted text, as it is added to the log. It is decoded only if asked for. */
  output(stream: Stream, text: () => string): void;
  /** Settles when the events are stored. Until then their raw output must be kept, so that a crash loses none. */
  events(events: JobEvent[], cursor: OutputCursor): Promise<void>;
}

export type ResultFile =
  | { kind: "absent" }
  | { kind: "valid"; result: WorkerResult; warning: string | null }
  | { kind: "invalid"; problem: string };

export type Exit = { endedAt: number } & (
  | { kind: "exited"; code: number }
  | { kind: "signalled"; signal: string }
  /** The command could not be run, or the job was stopped before it was launched. */
  | { kind: "not_started"; problem: string }
  /** It is gone and left no exit status. */
  | { kind: "lost"; cause: "reboot" | "vanished" }
  /** What it runs on failed it, before or after it `began`: an eviction, a failed pull. Not the item's fault. */
  | { kind: "disrupted"; reason: string; began: boolean }
  | { kind: "out_of_memory" }
  /** The executor stopped it at the plan's `maxDurationMs`. */
  | { kind: "overdue" }
  /** It exited with 0 elsewhere, but what it left cannot be brought back. */
  | { kind: "uncollected"; problem: string }
);

/** Runs jobs that outlive the daemon. Every method is safe to repeat, in this process or a later one. */
export interface Executor {
  /** Starts the job unless it was ever started or stopped. Only then is `plan` called. Throws if it cannot start. */
  launch(job: Job, plan: () => Promise<LaunchPlan>, signal: AbortSignal): Promise<Launched>;
  /**
   * Copies output to the log until the job's processes are all gone, then gives how it ended. Members of the group
   * that outlive the command are killed. Throws if it cannot tell whether the job lives. Aborting only stops watching.
   */
  follow(job: Job, observer: JobObserver, signal: AbortSignal): Promise<Exit>;
  /** Signals the job's whole process group. A job that has not been launched never will be. */
  stop(job: Job, signal: "SIGTERM" | "SIGKILL"): Promise<void>;
  /** Epoch ms of the job's last output, or of its start; also right for time in which no daemon ran. */
  lastOutputAt(job: Job): Promise<number>;
  /** For one that holds a stop back during an outage: epoch ms at which the job was last out of reach, or 0. */
  lastOutageAt?(job: Job): Promise<number>;
  readResult(job: Job): Promise<ResultFile>;
  /** The end of what an ended job printed, redacted: at most `maxBytes` of stdout, then of stderr. */
  outputTail(job: Job, maxBytes: number): Promise<string>;
  /** Every secret that the job was given, renewals included, oldest first. */
  secrets(job: Job): Promise<IssuedSecret[]>;
  /** Swaps a secret's file atomically; the old and the new value are both redacted from then on. */
  renewSecret(job: Job, secret: IssuedSecret): Promise<void>;
  /** Once the processes are gone: deletes raw output and token files. The values stay known until `scrub`. */
  release(job: Job): Promise<void>;
}
