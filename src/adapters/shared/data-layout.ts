import { createHash } from "node:crypto";
import { join, resolve } from "node:path";
import { type Job, MAIN_STEP, type Stream } from "../../domain/ports/executor.ts";

export const STREAMS = ["stdout", "stderr"] as const;

/** In the data directory: a file for each container that is still to be removed. */
export const LEFTOVER_CONTAINERS = "leftover-containers";

/** Names within a job's folder. */
export const FILES = {
  context: "context.json",
  result: "result.json",
  /** What `scrub` leaves of the result file. */
  redactedResult: "result.redacted.json",
  /** The executor's record that the job was started or stopped. It holds no secret. */
  claim: "claim",
  /** Marks a job on this machine that is stopped with SIGINT. */
  interrupt: "interrupt",
  tokens: "secrets",
  scratch: "scratch",
  /** The launch plan's `files`. */
  given: "files",
  stdin: "stdin",
  /** Stands in for the `stateDir` of a plan that names none. */
  ownState: "state",
  /** Starts the name of every file that only the copying of output needs. */
  rawPrefix: "raw.",
  // These four are only in a run's own folder, which is also its worker's.
  issued: "issued.jsonl",
  kept: "kept",
  actions: "actions",
  steps: "steps",
} as const;

/** Where a run's files are in the data directory. */
export class DataLayout {
  readonly root: string;

  constructor(dataDir: string) {
    this.root = resolve(dataDir);
  }

  jobDir(job: Job): string {
    return this.below("runs", job);
  }

  logDir(job: Job): string {
    return this.below("logs", isExtraStep(job) ? workerOf(job.runId) : job);
  }

  /** The hash keeps names apart that differ only in case or punctuation. */
  stateDir(name: string): string {
    const hash = createHash("sha256").update(name).digest("hex").slice(0, 16);
    return join(this.root, "job-state", `${name.replaceAll(/\W+/g, "-").slice(0, 80)}-${hash}`);
  }

  runFile(runId: string, name: string): string {
    return join(this.jobDir(workerOf(runId)), name);
  }

  private below(area: string, { runId, step }: Job): string {
    // Run ids arrive in URLs, and these folders get deleted recursively.
    if (!/^\w[\w.-]*$/.test(runId)) throw new Error(`${JSON.stringify(runId)} is not a run id.`);
    return join(this.root, area, runId, step === MAIN_STEP ? "" : step);
  }
}

export const workerOf = (runId: string): Job => ({ runId, step: MAIN_STEP });
export const isExtraStep = ({ step }: Job) => step.startsWith(`${FILES.steps}/`);
export const logFile = (logDir: string, stream: Stream) => join(logDir, `${stream}.log`);
/** Exists once the stream's log has reached the cap. */
export const truncationMark = (logDir: string, stream: Stream) => join(logDir, `${stream}.truncated`);
