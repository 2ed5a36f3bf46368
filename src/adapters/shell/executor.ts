import { existsSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../domain/errors.ts";
import type { Executor, Job, Launched, LaunchPlan } from "../../domain/ports/executor.ts";
import type { Logger } from "../../domain/ports/logger.ts";
import { type DataLayout, FILES } from "../shared/data-layout.ts";
import { releaseJobFiles, renewSecret } from "../shared/job-files.ts";
import { jobReading } from "../shared/job-reading.ts";
import { saveOpening } from "../shared/log-share.ts";
import { OutputPump } from "../shared/output-pump.ts";
import type { RunSecrets } from "../shared/run-secrets.ts";
import type { Environment } from "./environment.ts";
import { type ClaimState, type Start, startFacts } from "./claim.ts";
import { decideClaim, followJob } from "./follow.ts";
import { prepareJob } from "./prepare-job.ts";
import type { ProcessTable } from "./processes.ts";
import { lastWriteAt, segmentsIn } from "../shared/segments.ts";
import { WrapperProcess } from "./wrapper-process.ts";
import { wrapJob } from "./wrapper.ts";

export interface ShellExecutorDeps {
  layout: DataLayout;
  secrets: RunSecrets;
  baseEnv: Environment;
  shell: string;
  table: ProcessTable;
  logger: Logger;
}

export function createShellExecutor({ layout, secrets, baseEnv, shell, table, logger }: ShellExecutorDeps): Executor {
  /** Held from the first use until `release`, so that a job whose folder is deleted can still be stopped and followed. */
  const held = new Map<string, { wrapper: WrapperProcess; users: number; released: boolean }>();

  /** A wrapper is let go once nobody uses it and it has no process that we may need to find again. */
  async function using<T>(job: Job, use: (wrapper: WrapperProcess) => T | Promise<T>, release?: boolean): Promise<T> {
    const dir = layout.jobDir(job);
    const entry = held.getOrInsertComputed(dir, () => ({
      wrapper: new WrapperProcess(dir, table),
      users: 0,
      released: false,
    }));
    entry.users += 1;
    entry.released ||= release === true;
    try {
      return await use(entry.wrapper);
    } finally {
      if (--entry.users === 0 && (entry.released || !entry.wrapper.wasSeenRunning)) {
        held.delete(dir);
        entry.wrapper.claim.close();
      }
    }
  }

  const wasTouched = (job: Job) => held.has(layout.jobDir(job)) || existsSync(join(layout.jobDir(job), FILES.claim));
  const launched = ({ start, changedAt }: ClaimState): Launched => ({
    pid: start?.pid ?? null,
    startedAt: start?.startedAt ?? changedAt,
    ...(!start && { refused: true }),
  });

  async function spawnWrapper(job: Job, wrapper: WrapperProcess, plan: LaunchPlan, signal: AbortSignal) {
    const { jobDir, claim } = wrapper;
    secrets.record(job, plan.secrets);
    const prepared = prepareJob(layout, job, claim.isNew, plan, baseEnv);
    if ("problem" in prepared) {
      claim.refuse(secrets.redactor(job.runId).text(prepared.problem));
      return launched(claim.read());
    }
    saveOpening(layout, job, plan.heading && secrets.redactor(job.runId).text(plan.heading));
    const startedAt = Date.now();
    const facts = startFacts(startedAt, plan.maxLogBytes, table.boot());
    const { args, env } = wrapJob({ ...prepared, daemonPath: baseEnv.PATH }, jobDir, facts, table.readOwnStartTime);
    const stdinFile = plan.stdin ? join(jobDir, FILES.stdin) : null;
    const pid = await wrapper.spawn(shell, args, { cwd: prepared.cwd, env, stdinFile });
    return claim.isNew ? { pid, startedAt } : launched(await decideClaim(wrapper, signal));
  }

  return {
    launch: (job, makePlan, signal) =>
      using(job, async (wrapper) => {
        const isTaken = () => wrapper.hasChild || wrapper.claim.read().decided;
        signal.throwIfAborted();
        if (!isTaken()) {
          const plan = await makePlan();
          signal.throwIfAborted();
          if (!isTaken()) return spawnWrapper(job, wrapper, plan, signal);
        }
        return launched(await decideClaim(wrapper, signal));
      }),

    follow: (job, observer, signal) =>
      using(job, (wrapper) => {
        const { jobDir } = wrapper;
        const redactor = secrets.liveRedactor(job.runId);
        const setup = { jobDir, logDir: layout.logDir(job), raw: segmentsIn(jobDir), redactor, observer, signal };
        return followJob(wrapper, ({ maxLogBytes }: Start) => new OutputPump({ ...setup, maxLogBytes }), signal);
      }),

    stop: (job, signal) =>
      using(job, async (wrapper) => {
        const before = wrapper.claim.read();
        if (before.start && !wrapper.isRunning(before.start)) return void (await wrapper.killOrphans(before.start));
        try {
          // SIGKILL leaves no other trace. After the exit, a line would move the recorded end time.
          if (!before.exit && !before.stops.includes(signal)) wrapper.claim.noteStop(signal);
        } catch (error) {
          if (!before.start) throw error;
          logger.warn(`Could not record the ${signal} for ${job.runId}: ${messageOf(error)}`, { runId: job.runId });
        }
        const { start } = wrapper.claim.read();
        const interrupts = signal === "SIGTERM" && existsSync(join(wrapper.jobDir, FILES.interrupt));
        if (start) wrapper.signal(start, interrupts ? "SIGINT" : signal);
      }),

    async lastOutputAt(job) {
      if (!wasTouched(job)) return Date.now();
      return using(job, ({ jobDir, claim }) => {
        const state = claim.read();
        // Without its folder there is no telling, and a busy job must not be taken for an idle one.
        return state.unlinked ? Date.now() : Math.max(launched(state).startedAt, lastWriteAt(jobDir));
      });
    },

    ...jobReading(layout, secrets),

    renewSecret: async (job, secret) => renewSecret(layout, secrets, job, secret),

    async release(job) {
      const dir = layout.jobDir(job);
      if (held.has(dir)) await using(job, () => {}, true);
      await releaseJobFiles(dir);
    },
  };
}
