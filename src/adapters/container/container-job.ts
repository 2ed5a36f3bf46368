import { hash } from "node:crypto";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Exit, type Job, MAIN_STEP } from "../../domain/ports/executor.ts";
import type { DataLayout } from "../shared/data-layout.ts";
import { statOf } from "../shared/local-files.ts";
import { STOPPED_FIRST } from "../shared/piped-script.ts";
import { RecordedJob } from "../shared/recorded-job.ts";
import { createTurns } from "../shared/turns.ts";
import { CALL_TIMEOUT_MS, type CallOptions, type ContainerState, type Engine, EngineError } from "./engine.ts";
import { STATUS } from "./wrapper.ts";

type StopSignal = "SIGTERM" | "SIGKILL";

export interface Launch {
  maxLogBytes: number;
  /** Whether the wrapper records its output. Otherwise the engine does. */
  wrapped: boolean;
  command: string;
}

/** Holds no secret. */
interface ContainerRecord {
  startedAt: number;
  /** The last engine call that could change the container. Until there is one, there is no container. */
  client?: { pid: number; at: number; ended?: true };
  /** The container is created, and will never be created again. */
  launch?: Launch;
  began?: true;
  stop?: StopSignal;
  sent?: StopSignal;
  exit?: Exit;
  loss?: string;
  removed?: true;
}

const turns = createTurns();

/** One job's container. Whatever changes it happens in turn, also across the death of a daemon. */
export class ContainerJob extends RecordedJob<ContainerRecord> {
  readonly name: string;
  readonly labels: Record<string, string>;
  /** The two folders that the container can write to, so nothing in them is trusted. */
  readonly outDir = join(this.dir, "out");
  readonly spoolDir = join(this.dir, "spool");
  readonly engine: Engine;
  readonly job: Job;

  constructor(engine: Engine, layout: DataLayout, job: Job) {
    super(layout.jobDir(job));
    this.engine = engine;
    this.job = job;
    this.name = `adispatch-${job.runId}${job.step === MAIN_STEP ? "" : `-${job.step.replaceAll("/", "-")}`}`;
    const instance = hash("sha256", layout.root).slice(0, 12);
    this.labels = { "adispatch.run": job.runId, "adispatch.instance": instance };
  }

  inTurn<T>(action: () => Promise<T>): Promise<T> {
    return turns(this.dir, async () => {
      // A call of a daemon that died may still be under way.
      const { client } = this.record ?? {};
      while (client && !client.ended && Date.now() < client.at + CALL_TIMEOUT_MS && isAlive(client.pid))
        await sleep(25);
      return action();
    });
  }

  /** Within a turn. The job's folder is the client's, because some versions of Podman leave a file `oom` there. */
  async change(args: string[], options: CallOptions = {}): Promise<void> {
    let client: ContainerRecord["client"];
    const onSpawn = (pid: number) => void this.note({ client: (client = { pid, at: Date.now() }) });
    try {
      await this.engine.call(args, { ...options, cwd: this.dir, onSpawn });
    } finally {
      if (client) this.note({ client: { ...client, ended: true } });
    }
  }

  async state(signal?: AbortSignal): Promise<ContainerState> {
    const state = await this.engine.state(this.name, signal);
    // After a reboot Podman calls a container that was running "created". It must not be started again.
    const hasRun = state.startedAt > 0 || this.record?.began || statOf(join(this.spoolDir, STATUS));
    return {
      ...state,
      ...(state.phase === "created" && hasRun && { phase: "ended", endedAt: 0 }),
      outOfMemory: state.outOfMemory || statOf(join(this.dir, "oom")) !== undefined,
    };
  }

  /** Within a turn, for a container that has never run. Throws if there is no telling whether it runs now. */
  async start(): Promise<void> {
    if (this.record?.stop) {
      return void this.note({ exit: { kind: "not_started", problem: STOPPED_FIRST, endedAt: Date.now() } });
    }
    this.note({ startedAt: Date.now() });
    try {
      await this.change(["start", this.name]);
    } catch (error) {
      const wasRefused = error instanceof EngineError && error.exitCode !== null;
      if (!wasRefused) throw error;
      if ((await this.state()).startedAt === 0) {
        const problem = `${this.engine.name} could not start its container: ${error.message}`;
        return void this.note({ exit: { kind: "not_started", problem, endedAt: Date.now() } });
      }
    }
    this.note({ began: true });
  }

  /** Within a turn. Throws if the container may be running and did not get it. */
  async signal(signal: StopSignal): Promise<void> {
    try {
      await this.engine.call(["kill", "--signal", signal, this.name]);
    } catch (error) {
      if ((await this.state()).phase === "running") throw error;
    }
  }
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
