import { type ChildProcess, spawn, type StdioOptions } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { TOO_LONG } from "../shared/launch-checks.ts";
import { codeOf } from "../shared/local-files.ts";
import { Claim, type Start } from "./claim.ts";
import { isRunning, type ProcessTable, signalGroup } from "./processes.ts";

/** Where checking an identity takes a run of `ps`, a group that still exists is trusted for this long. */
const SLOW_CHECK_INTERVAL_MS = 30_000;

interface SpawnOptions {
  cwd: string;
  env: NodeJS.ProcessEnv;
  stdinFile: string | null;
}

/** What this daemon knows of one job's wrapper, whether it spawned it or found it. */
export class WrapperProcess {
  readonly claim: Claim;
  readonly exitListeners = new Set<() => void>();
  private child: ChildProcess | undefined;
  private seenRunningAt: number | undefined;
  readonly jobDir: string;
  readonly table: ProcessTable;

  constructor(jobDir: string, table: ProcessTable) {
    this.jobDir = jobDir;
    this.table = table;
    this.claim = new Claim(jobDir);
  }

  /** A wrapper of our own is alive, though it may not have bid for the claim yet. */
  get hasChild(): boolean {
    return this.child?.pid !== undefined && this.child.exitCode === null && this.child.signalCode === null;
  }

  async spawn(shell: string, args: string[], { stdinFile, ...options }: SpawnOptions): Promise<number> {
    const stdin = stdinFile === null ? "ignore" : openSync(stdinFile, "r");
    try {
      const stdio: StdioOptions = [stdin, "ignore", "ignore"];
      const child = (this.child = spawn(shell, args, { ...options, argv0: "sh", detached: true, stdio }));
      child.unref();
      child.once("exit", () => this.exitListeners.forEach((listener) => listener()));
      if (child.pid !== undefined) return child.pid;
      throw (await once(child, "error"))[0];
    } catch (error) {
      if (codeOf(error) !== "E2BIG") throw error;
      throw new Error(TOO_LONG);
    } finally {
      if (stdin !== "ignore") closeSync(stdin);
    }
  }

  /** Its exit is then announced, and until then its pid cannot be reused. */
  isOurChild(start: Start): boolean {
    return this.child?.pid === start.pid && start.boot === this.table.boot();
  }

  get wasSeenRunning(): boolean {
    return this.child !== undefined || this.seenRunningAt !== undefined;
  }

  isRunning(start: Start): boolean {
    const recently = performance.now() - (this.seenRunningAt ?? -Infinity) < SLOW_CHECK_INTERVAL_MS;
    if (!this.table.isLinux && recently && signalGroup(start.pid, 0)) return true;
    return this.isVerified(start);
  }

  signal(start: Start, signal: NodeJS.Signals): void {
    if (this.isVerified(start)) signalGroup(start.pid, signal);
  }

  /** A wrapper that was killed alone leaves its job running. Its other parts prove that the group is still the job's. */
  async killOrphans(start: Start): Promise<boolean> {
    if (start.boot !== this.table.boot() || !this.groupOutlivesLeader(start)) return false;
    const members = await this.table.members(start.pid);
    return members.some((commandLine) => commandLine.includes(this.jobDir)) && signalGroup(start.pid, "SIGKILL");
  }

  /** SIGKILL takes a moment, and forever for a process that hangs in the kernel. */
  async untilGroupIsGone(start: Start, signal: AbortSignal): Promise<void> {
    for (let waitMs = 5; this.groupOutlivesLeader(start); waitMs = Math.min(2 * waitMs, 2000)) {
      await sleep(waitMs, undefined, { signal });
      // Zombies count for a signal, and in a container without an init they stay.
      if (signalGroup(start.pid, 0) && (await this.table.members(start.pid)).length === 0) return;
    }
  }

  private groupOutlivesLeader({ pid }: Start): boolean {
    return signalGroup(pid, 0) && this.table.startTime(pid) === null;
  }

  private isVerified(start: Start): boolean {
    if (this.isOurChild(start)) return this.hasChild;
    const running = isRunning(this.table, start);
    if (running) this.seenRunningAt = performance.now();
    return running;
  }
}
