// The `docker` or `podman` command. Only what both understand is used, except where a call says otherwise.
import { spawn } from "node:child_process";
import type { ContainerSettings } from "../../domain/config/types.ts";
import { MINUTE } from "../../domain/duration.ts";
import { steersEngine } from "../../domain/isolation.ts";

export const CALL_TIMEOUT_MS = MINUTE;
const NO_CONTAINER = /no such (container|object)/i;
const NO_IMAGE = /no such (image|object)|image not known/i;

export class EngineError extends Error {
  /** `null` if it did not run, or did not end by itself. */
  readonly exitCode: number | null;

  constructor(message: string, exitCode: number | null) {
    super(message);
    this.exitCode = exitCode;
  }
}

export interface CallOptions {
  /** For the container: the arguments only name them. */
  variables?: Record<string, string>;
  cwd?: string;
  signal?: AbortSignal;
  timeoutMs?: number;
  onSpawn?(pid: number): void;
}

export interface ContainerState {
  phase: "created" | "running" | "ended" | "missing";
  exitCode: number;
  outOfMemory: boolean;
  /** Epoch ms, or 0. */
  startedAt: number;
  endedAt: number;
}

export interface Image {
  Id: string;
  Config?: { Entrypoint?: string[] | null; Cmd?: string[] | null; Env?: string[] | null };
}

interface InspectedState {
  Status: string;
  ExitCode: number;
  OOMKilled: boolean;
  StartedAt: string;
  FinishedAt: string;
}

export class Engine {
  private readonly env: NodeJS.ProcessEnv;
  readonly name: ContainerSettings["engine"];

  constructor(name: ContainerSettings["engine"], daemonEnv: NodeJS.ProcessEnv) {
    this.name = name;
    this.env = Object.fromEntries(Object.entries(daemonEnv).filter(([variable]) => steersEngine(variable)));
  }

  call(args: string[], options: CallOptions = {}): Promise<{ stdout: string; stderr: string }> {
    const { variables, cwd = "/", signal, timeoutMs = CALL_TIMEOUT_MS, onSpawn } = options;
    // In a session of its own, so that Ctrl-C on the daemon does not cut it off halfway.
    const how = { env: { ...variables, ...this.env }, cwd, signal, timeout: timeoutMs, killSignal: "SIGKILL" } as const;
    return new Promise((resolve, reject) => {
      const child = spawn(this.name, args, { ...how, detached: true, stdio: ["ignore", "pipe", "pipe"] });
      const printed = { stdout: "", stderr: "" };
      child.stdout.setEncoding("utf8").on("data", (text: string) => (printed.stdout += text));
      child.stderr.setEncoding("utf8").on("data", (text: string) => (printed.stderr += text));
      child.on("error", (error: NodeJS.ErrnoException) => {
        const problem = error.code === "ENOENT" ? "it is not installed, or not on the daemon's PATH" : error.message;
        reject(signal?.aborted ? signal.reason : new EngineError(problem, null));
      });
      child.on("exit", (code, killedBy) => {
        if (code !== null) return;
        reject(new EngineError(child.killed ? `no answer in ${timeoutMs / 1000} s` : `it died of ${killedBy}`, null));
      });
      child.on("close", (code) =>
        code === 0
          ? resolve(printed)
          : reject(new EngineError(complaintIn(printed.stderr) || `exit code ${code}`, code)),
      );
      if (child.pid !== undefined) onSpawn?.(child.pid);
    });
  }

  /** For output that is read as it comes. */
  stream(args: string[], signal: AbortSignal) {
    return spawn(this.name, args, { env: this.env, cwd: "/", signal, stdio: ["ignore", "pipe", "pipe"] });
  }

  async image(name: string, signal: AbortSignal): Promise<Image | null> {
    const reply = await unless(NO_IMAGE, this.call(["image", "inspect", name], { signal }));
    return reply && ((JSON.parse(reply.stdout) as Image[])[0] ?? null);
  }

  async state(container: string, signal?: AbortSignal): Promise<ContainerState> {
    const args = ["container", "inspect", "--format", "{{json .State}}", container];
    const reply = await unless(NO_CONTAINER, this.call(args, { signal }));
    if (!reply) return { phase: "missing", exitCode: 0, outOfMemory: false, startedAt: 0, endedAt: 0 };
    const state = JSON.parse(reply.stdout) as InspectedState;
    const isNew = /^(created|configured|initialized)$/.test(state.Status);
    return {
      phase: isNew ? "created" : /^(exited|stopped|dead|removing)$/.test(state.Status) ? "ended" : "running",
      exitCode: state.ExitCode,
      outOfMemory: state.OOMKilled,
      startedAt: Math.max(0, Date.parse(state.StartedAt) || 0),
      endedAt: Math.max(0, Date.parse(state.FinishedAt) || 0),
    };
  }

  /** Kills it if need be. Its anonymous volumes go with it. */
  async remove(container: string, options?: CallOptions): Promise<void> {
    await unless(NO_CONTAINER, this.call(["rm", "--force", "--volumes", container], options));
  }
}

async function unless<Reply>(expected: RegExp, call: Promise<Reply>): Promise<Reply | null> {
  try {
    return await call;
  } catch (error) {
    if (error instanceof EngineError && expected.test(error.message)) return null;
    throw error;
  }
}

/** Warnings and a pull's progress come first, and Docker ends with a pointer to its help. */
function complaintIn(stderr: string): string {
  const lines = stderr.split("\n").filter((line) => line.trim() !== "" && !/^(Run|See) '.*--help'/.test(line));
  return (lines.at(-1) ?? "").replace(/^Error( response from daemon)?: /, "").slice(0, 1000);
}
