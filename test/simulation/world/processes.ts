import type { Ports } from "../../../src/actors/core.ts";
import type { IssuedSecret } from "../../../src/domain/ports/credentials.ts";
import type { Executor, Exit, Job, LaunchPlan } from "../../../src/domain/ports/executor.ts";
import type { RunFiles } from "../../../src/domain/ports/run-files.ts";
import type { BusinessResult } from "../../../src/domain/records.ts";
import { type Life, never } from "./life.ts";
import type { World } from "./world.ts";

/** What a process will do if it is left alone, and how it takes signals. */
export interface Behaviour {
  durationMs: number;
  exitCode?: number;
  result?: BusinessResult;
  outcome?: string;
  /** It prints one status event at its start, and is then silent. Others print all the time. */
  silent?: boolean;
  ignores?: string[];
  cannotStart?: boolean;
  costUsd?: number;
  /** It meets a usage limit that lasts this long. */
  limitedForMs?: number;
  /** For an agent. Any other agent answers with its `result`. */
  loginRejected?: boolean;
}

export interface Process extends Behaviour {
  job: Job;
  plan: LaunchPlan;
  pid: number;
  startedAt: number;
  exit: Exit | null;
  signals: string[];
  secrets: IssuedSecret[];
  released: boolean;
  waiters: (() => void)[];
}

const keyOf = ({ runId, step }: Job) => `${runId}/${step}`;

function claudeLines({ loginRejected, result = "success" }: Behaviour): string[] {
  const last = loginRejected
    ? { type: "assistant", error: "authentication_failed", message: { content: "Invalid API key" } }
    : { type: "result", subtype: "success", structured_output: { result, message: "Done." } };
  return [{ type: "system", subtype: "init", session_id: "one" }, last].map((line) => JSON.stringify(line));
}

/** The machine that jobs run on. They outlive the daemon, and a job's first claim decides whether it ever runs. */
export class Processes {
  readonly all: Process[] = [];
  readonly removedRuns = new Set<string>();
  behave: (job: Job, plan: LaunchPlan) => Behaviour = () => ({ durationMs: 1000 });
  /** No job's state can be told, as when a container engine is down. */
  opaque = false;
  /** Until this instant no signal arrives, as when a cluster's API server is down. They are held back. */
  outOfReachUntil = 0;
  private readonly claims = new Map<string, Process | { exit: Exit }>();
  private readonly world: World;

  constructor(world: World) {
    this.world = world;
  }

  get living(): Process[] {
    return this.all.filter((process) => !process.exit);
  }

  of(job: Job): Process | undefined {
    const claim = this.claims.get(keyOf(job));
    return claim && "pid" in claim ? claim : undefined;
  }

  end(process: Process, exit: object): void {
    if (process.exit) return;
    process.exit = { ...exit, endedAt: this.world.timeline.wall } as Exit;
    this.world.trace(() => `${keyOf(process.job)} ends: ${JSON.stringify(exit)}`);
    for (const wake of process.waiters.splice(0)) wake();
  }

  open(life: Life): Pick<Ports, "executorFor" | "runFiles"> {
    const { world } = this;
    const call = <T>(name: string, job: Job, work: () => T) => life.call(`${name} ${keyOf(job)}`, work);
    const read = <T>(value: T) => (life.alive ? Promise.resolve(value) : never<T>());
    const tidy = <T>(name: string, runId: string, work: () => T) => {
      if (life.alive) world.emit("tidying", name, runId);
      return life.call(`${name} ${runId}`, work);
    };

    const executor: Executor = {
      launch: async (job, makePlan, signal) => {
        const isClaimed = () => this.claims.has(keyOf(job));
        if (life.alive && !isClaimed()) world.emit("launching", job);
        const plan = isClaimed() ? null : await makePlan();
        signal.throwIfAborted();
        return call("launch", job, () => {
          if (!isClaimed()) this.spawn(job, plan);
          const { pid, startedAt } = this.of(job) ?? {};
          return pid ? { pid, startedAt } : { pid: null, startedAt: world.timeline.wall, refused: true };
        });
      },
      follow: async (job, observer, signal) => {
        const claim = await call("follow", job, () => {
          if (this.opaque) throw new Error("the process table cannot be read");
          return this.fence(job, "its launch did not complete");
        });
        const process = this.of(job);
        if (process && !process.released && observer.cursor.stdout === 0) {
          const events = [{ origin: "worker" as const, type: "status", payload: { message: "at work" } }];
          if (process.costUsd) events.push({ origin: "worker", type: "usage", payload: { cost_usd: process.costUsd } });
          if (observer.translate)
            events.push(...claudeLines(process).flatMap((line) => observer.translate(line).events));
          await observer.events(events, { stdout: 1, stderr: 0 });
        }
        if (!claim.exit) await new Promise<void>((resolve) => process.waiters.push(resolve));
        signal.throwIfAborted();
        return call("reap", job, () => claim.exit);
      },
      stop: (job, signal) => call(signal, job, () => this.signal(job, signal)),
      lastOutputAt: (job) => {
        const process = this.of(job);
        return read(process?.silent ? process.startedAt : (process?.exit?.endedAt ?? world.timeline.wall));
      },
      lastOutageAt: () => read(Math.min(this.outOfReachUntil, world.timeline.wall)),
      readResult: (job) => {
        const { result, outcome = null, limitedForMs, exit } = this.of(job) ?? {};
        const retryAt = limitedForMs ? exit.endedAt + limitedForMs : undefined;
        const content = { result, outcome, retryAt, message: null, details: null, artifacts: [] };
        return read(result ? { kind: "valid", result: content, warning: null } : { kind: "absent" });
      },
      outputTail: () => read(""),
      secrets: (job) => read([...(this.of(job)?.secrets ?? [])]),
      renewSecret: (job, secret) => call("renewSecret", job, () => void this.of(job)?.secrets.push(secret)),
      release: (job) => call("release", job, () => void Object.assign(this.of(job) ?? {}, { released: true })),
    };
    const runFiles: RunFiles = {
      keep: (runId) => tidy("keep", runId, () => ({ files: 0, totalBytes: 0, truncated: false, skipped: [] })),
      deleteWorkspace: (path) => life.call(`deleteWorkspace ${path}`, () => ({ deleted: true, reason: null })),
      scrub: (runId) => tidy("scrub", runId, () => {}),
      remove: (runId) => tidy("remove", runId, () => void this.removedRuns.add(runId)),
    };
    return { executorFor: () => executor, runFiles };
  }

  private spawn(job: Job, plan: LaunchPlan): void {
    const { timeline } = this.world;
    const behaviour = this.behave(job, plan);
    if (behaviour.cannotStart) return void this.fence(job, "its command was not found");
    const process: Process = {
      ...behaviour,
      job,
      plan,
      pid: 100 + this.all.length,
      startedAt: timeline.wall,
      exit: null,
      signals: [],
      secrets: [...plan.secrets],
      released: false,
      waiters: [],
    };
    this.all.push(process);
    this.claims.set(keyOf(job), process);
    this.world.emit("spawned", process);
    timeline.after(behaviour.durationMs, () => this.end(process, { kind: "exited", code: behaviour.exitCode ?? 0 }));
  }

  /** A job that was not launched by now never will be. */
  private fence(job: Job, problem: string) {
    const exit: Exit = { kind: "not_started", problem, endedAt: this.world.timeline.wall };
    if (!this.claims.has(keyOf(job))) this.claims.set(keyOf(job), { exit });
    return this.claims.get(keyOf(job));
  }

  private signal(job: Job, signal: string): void {
    if (this.fence(job, "it was stopped before it began").exit) return;
    const { timeline } = this.world;
    const delayMs = this.outOfReachUntil - timeline.wall;
    if (delayMs > 0) return void timeline.after(delayMs, () => this.signal(job, signal));
    const process = this.of(job);
    process.signals.push(signal);
    if (!process.ignores?.includes(signal)) this.end(process, { kind: "signalled", signal });
  }
}
