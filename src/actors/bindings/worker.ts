import { MINUTE } from "../../domain/duration.ts";
import { messageOf } from "../../domain/errors.ts";
import { sleepUntil } from "../../domain/ports/clock.ts";
import type { Job, JobObserver } from "../../domain/ports/executor.ts";
import { iso } from "../../domain/records.ts";
import { KILL_PATIENCE_MS } from "../../machines/worker.ts";
import { runAt } from "../addresses.ts";
import type { Core } from "../core.ts";
import type { Binding, Task } from "../durable/binding.ts";
import { executorOf, reportEnding } from "./job-supervision.ts";
import { scriptPlan, stepPlan } from "./launch-plan.ts";
import { revokeSecrets } from "./secrets.ts";
import { isSourceTrouble } from "./subject.ts";
import { renewTokenFiles } from "./token-files.ts";
import { verdictOf } from "./verdicts.ts";
import { takeJobEvent, translatorFor } from "./work-reports.ts";

// A TERM in a job's first milliseconds can be lost. A job that has run for longer gets just one.
const YOUNG_JOB_MS = 250;
// A cluster may be gone for good, and only a person can write its runs off.
const LONGEST_OUTAGE_MS = 60 * MINUTE;

export function bindWorker(core: Core): Binding<"worker"> {
  const { clock } = core;

  function observerOf({ runId }: Job, task: Task<"worker">): JobObserver {
    const isStep = task.context().actionId === null;
    return {
      cursor: task.context().cursor,
      translate: isStep ? translatorFor(core, core.runs.get(runId)) : undefined,
      waiting(reason) {
        const run = core.runs.get(runId);
        if (!isStep || run.record.statusMessage === reason) return;
        if (reason !== null) run.note("run.pending", { message: reason });
        run.patch({ statusMessage: reason });
      },
      output(stream, text) {
        if (!isStep || !core.feed.isWatched) return;
        core.feed.publish({ type: "run.output", payload: { runId, stream, data: text(), at: iso(clock.now()) } });
      },
      events(events, cursor) {
        // The cursor must move with the events, or they would be stored again after a restart.
        if (task.signal.aborted) return Promise.reject(task.signal.reason);
        if (isStep) for (const event of events) takeJobEvent(core, core.runs.get(runId), event);
        task.send({ type: "output.read", cursor });
        return core.journal.stored();
      },
    };
  }

  return {
    urgent: ["follow", "watchSilence", "terminate", "kill", "watchKill"],

    effects: {
      async launch({ job }, { context, signal }) {
        const run = core.runs.get(job.runId);
        const { actionId, maxDurationMs, graceMs } = context();
        const plan = async () => ({
          ...(await (actionId === null ? stepPlan(core, run) : scriptPlan(core, run, run.action(actionId), signal))),
          limits: { maxDurationMs, graceMs },
        });
        try {
          return { type: "launch.succeeded", launched: await executorOf(core, context()).launch(job, plan, signal) };
        } catch (error) {
          return { type: "launch.failed", problem: messageOf(error), outage: isSourceTrouble(error) };
        }
      },

      async follow({ job }, task) {
        return {
          type: "processes.ended",
          exit: await executorOf(core, task.context()).follow(job, observerOf(job, task), task.signal),
        };
      },

      renewTokens: ({ job }, { context, signal }) => renewTokenFiles(core, job, context().actionId, signal),

      async watchSilence({ job }, { context, signal }) {
        const { idleTimeoutMs, launched } = context();
        if (idleTimeoutMs === null) return undefined;
        let deadline = (launched?.startedAt ?? 0) + idleTimeoutMs;
        do {
          await sleepUntil(clock, deadline, signal);
          deadline = (await executorOf(core, context()).lastOutputAt(job)) + idleTimeoutMs;
        } while (clock.now() < deadline);
        return { type: "idle_timeout.exceeded" };
      },

      async terminate({ job }, { context, signal }) {
        const startedAt = context().launched?.startedAt ?? clock.now();
        const isYoung = clock.now() - startedAt < YOUNG_JOB_MS;
        await executorOf(core, context()).stop(job, "SIGTERM");
        if (!isYoung) return;
        await sleepUntil(clock, clock.now() + YOUNG_JOB_MS, signal);
        await executorOf(core, context()).stop(job, "SIGTERM");
      },

      kill: ({ job }, { context }) => executorOf(core, context()).stop(job, "SIGKILL"),

      async watchKill({ job }, { context, signal }) {
        let deadline = context().deadline ?? 0;
        const latest = deadline + LONGEST_OUTAGE_MS;
        do {
          if (deadline > latest) return { type: "kill.undelivered" };
          await sleepUntil(clock, deadline, signal);
          deadline = ((await executorOf(core, context()).lastOutageAt?.(job)) ?? 0) + KILL_PATIENCE_MS;
        } while (clock.now() < deadline);
        return { type: "kill.ignored" };
      },

      async release({ job }, { context, send, signal }) {
        const { exit, actionId, launched } = context();
        const warn = (error: unknown) => {
          core.logger.warn(`Could not tidy up after run ${job.runId}: ${messageOf(error)}`, { runId: job.runId });
        };
        // With no exit it was written off, or its launch failed at some unknown point.
        const executor = executorOf(core, context());
        if (!exit) await executor.stop(job, "SIGKILL").catch(warn);
        else if (!launched && exit.kind !== "not_started") {
          const attached = await executor.launch(job, noPlan, signal).catch(warn);
          if (attached) send({ type: "launch.succeeded", launched: attached });
        }
        const verdict = await verdictOf(core, context());
        try {
          await revokeSecrets(core, core.runs.get(job.runId), await executor.secrets(job));
          await executor.release(job);
          if (actionId !== null && isPastTidying(core, job.runId)) await core.runFiles.scrub(job.runId);
        } catch (error) {
          warn(error);
        }
        return { type: "released", verdict };
      },
    },

    orders: {
      reportLaunch({ context: { job, actionId, launched } }) {
        if (actionId !== null || !launched) return;
        const run = core.runs.get(job.runId);
        const {
          id: runId,
          workflowId,
          sourceItemKey: itemKey,
          itemTitle,
          command,
          workspacePath,
          startedAt,
        } = run.record;
        run.patch({ pid: launched.pid });
        if (startedAt === null) {
          run.patch({ startedAt: iso(launched.startedAt) });
          run.note("run.spawn", { ...command, workingDirectory: workspacePath, pid: launched.pid });
          const subject = itemKey ? ` on ${itemKey} "${itemTitle}"` : "";
          core.logger.info(`${workflowId} started${subject} (${runId})`, { runId, workflowId, itemKey });
        }
        core.host.send(runAt(runId), { type: "worker.launched" });
      },

      reportUnaccounted({ context: { job, actionId, problem }, event }) {
        if (event.type === "kill.ignored") core.runs.get(job.runId).note("diagnostic.kill_failed", { step: job.step });
        if (actionId === null) core.host.send(runAt(job.runId), { type: "supervision.lost", problem: problem ?? "" });
      },

      reportEnding: ({ context }) => reportEnding(core, context),
    },
  };
}

/** For a launch that may only attach. */
function noPlan(): Promise<never> {
  return Promise.reject(new Error("the record of its start is gone"));
}

/** A script that is retried later leaves secrets behind that the run's own tidying no longer removes. */
function isPastTidying(core: Core, runId: string): boolean {
  return !core.ledger.activeRuns.has(runId) || !!core.host.snapshot(runAt(runId))?.matches({ finalizing: "tidying" });
}
