import { assign, setup } from "xstate";
import { type Ending, endingOf, notStarted, type StopCause, type Verdict } from "../domain/endings.ts";
import type { Exit, Job, Launched, OutputCursor } from "../domain/ports/executor.ts";
import { effect, order, type Stamped, timer } from "./parts.ts";

export const KILL_PATIENCE_MS = 5_000;

export interface WorkerInput {
  job: Job;
  /** The action whose script this is; `null` for the run's own worker. */
  actionId: number | null;
  maxDurationMs: number | null;
  idleTimeoutMs: number | null;
  graceMs: number;
}

export interface WorkerContext extends WorkerInput {
  launched: Launched | null;
  cursor: OutputCursor;
  cause: StopCause | null;
  /** When `terminating` or `killing` runs out of patience. */
  deadline: number | null;
  exit: Exit | null;
  ending: Ending | null;
  problem: string | null;
}

export type WorkerEvent =
  | { type: "launch.succeeded"; launched: Launched }
  | { type: "launch.failed"; problem: string; outage: boolean }
  | { type: "output.read"; cursor: OutputCursor }
  | { type: "stop.requested"; reason: string }
  | { type: "max_duration.exceeded" | "idle_timeout.exceeded" | "grace.over" | "kill.ignored" | "kill.undelivered" }
  | { type: "processes.ended"; exit: Exit }
  | { type: "released"; verdict: Verdict }
  | { type: "recovery.retried" | "written_off" };

const ofJob = ({ context }: { context: WorkerContext }) => ({ job: context.job });
const noteCancel = {
  type: "noteCause",
  params: ({ event }: { event: { reason: string } }) => ({ status: "cancelled", reason: event.reason }) as const,
} as const;
const noteTimeout = (reason: string) => ({ type: "noteCause", params: { status: "timed_out", reason } }) as const;

export const workerMachine = setup({
  types: {} as { input: WorkerInput; context: WorkerContext; events: Stamped<WorkerEvent> },
  actors: {
    timer,
    launch: effect<{ job: Job }>(),
    follow: effect<{ job: Job }>(),
    renewTokens: effect<{ job: Job }>(),
    watchSilence: effect<{ job: Job }>(),
    terminate: effect<{ job: Job }>(),
    kill: effect<{ job: Job }>(),
    watchKill: effect<{ job: Job }>(),
    release: effect<{ job: Job }>(),
  },
  guards: {
    wasRefused: ({ event }) => event.type === "launch.succeeded" && !!event.launched.refused,
    wasToldToStop: ({ context }) => context.cause !== null,
    isScript: ({ context }) => context.actionId !== null,
  },
  actions: {
    noteCause: assign({
      cause: ({ context, event }, cause: Omit<StopCause, "at">) => context.cause ?? { ...cause, at: event.at },
    }),
    grantGrace: assign({ deadline: ({ context, event }) => event.at + context.graceMs }),
    awaitKill: assign({ deadline: ({ event }) => event.at + KILL_PATIENCE_MS }),
    noteLaunch: assign({ launched: ({ event }) => (event.type === "launch.succeeded" ? event.launched : null) }),
    giveUp: assign({ ending: ({ context }) => ({ status: "crashed", reason: context.problem ?? "", counted: false }) }),
    reportLaunch: order(),
    reportUnaccounted: order(),
    reportEnding: order(),
  },
}).createMachine({
  id: "worker",
  context: ({ input }) => ({
    ...input,
    launched: null,
    cursor: { stdout: 0, stderr: 0 },
    cause: null,
    deadline: null,
    exit: null,
    ending: null,
    problem: null,
  }),
  initial: "launching",
  on: { written_off: ".releasing" },
  states: {
    launching: {
      description: "Claims the job once; a second launch only attaches to it.",
      invoke: { src: "launch", input: ofJob },
      on: {
        "launch.succeeded": [
          { guard: "wasRefused", target: "supervised" },
          { target: "supervised", actions: ["noteLaunch", "reportLaunch"] },
        ],
        "launch.failed": {
          target: "releasing",
          actions: assign({ ending: ({ event }) => notStarted(event.problem, !event.outage) }),
        },
        "stop.requested": { target: "supervised.terminating", actions: noteCancel },
      },
    },

    supervised: {
      invoke: [
        { src: "follow", input: ofJob },
        { src: "renewTokens", input: ofJob },
      ],
      initial: "alive",
      on: {
        "output.read": { actions: assign({ cursor: ({ event }) => event.cursor }) },
        "processes.ended": { target: "releasing", actions: assign({ exit: ({ event }) => event.exit }) },
        "effect.failed": {
          target: "unaccounted",
          actions: assign({ problem: ({ event }) => `its process cannot be accounted for: ${event.problem}` }),
        },
      },
      states: {
        alive: {
          invoke: [
            {
              src: "timer",
              input: ({ context: { launched, maxDurationMs } }) => ({
                until: launched && maxDurationMs !== null ? launched.startedAt + maxDurationMs : null,
                send: "max_duration.exceeded",
              }),
            },
            { src: "watchSilence", input: ofJob },
          ],
          on: {
            "stop.requested": { target: "terminating", actions: noteCancel },
            "max_duration.exceeded": { target: "terminating", actions: noteTimeout("max duration exceeded") },
            "idle_timeout.exceeded": { target: "terminating", actions: noteTimeout("idle timeout exceeded") },
          },
        },
        terminating: {
          entry: "grantGrace",
          invoke: [
            { src: "terminate", input: ofJob },
            { src: "timer", input: ({ context }) => ({ until: context.deadline, send: "grace.over" }) },
          ],
          on: { "grace.over": "killing" },
        },
        killing: {
          description: "Time in which the job is out of reach does not count, up to an hour.",
          entry: "awaitKill",
          invoke: [
            { src: "kill", input: ofJob },
            { src: "watchKill", input: ofJob },
          ],
          on: {
            // The signal may never have been sent, so the time spent down says nothing about the process.
            restored: { target: "killing", reenter: true },
            "kill.ignored": {
              target: "#worker.unaccounted",
              actions: assign({ problem: "its processes are still there 5 s after SIGKILL" }),
            },
            "kill.undelivered": {
              target: "#worker.unaccounted",
              actions: assign({ problem: "it is to be stopped, but has been out of reach for an hour" }),
            },
          },
        },
      },
    },

    unaccounted: {
      description: "It can neither be verified nor killed.",
      entry: "reportUnaccounted",
      // Nobody retries a script's recovery. Its action fails for good, since another attempt could run beside it.
      always: { guard: "isScript", target: "releasing", actions: "giveUp" },
      on: {
        "recovery.retried": [{ guard: "wasToldToStop", target: "supervised.killing" }, { target: "supervised" }],
        "stop.requested": { target: "supervised.killing", actions: noteCancel },
      },
    },

    releasing: {
      description: "Reads the result file, revokes the job's tokens and deletes its raw output.",
      invoke: { src: "release", input: ofJob },
      on: {
        // It was stopped while its launch was under way, and turns out to have run.
        "launch.succeeded": { actions: ["noteLaunch", "reportLaunch"] },
        released: {
          target: "gone",
          actions: assign({
            ending: ({ context: { ending, exit, cause }, event }) =>
              ending ?? endingOf(exit ?? { kind: "lost", cause: "vanished", endedAt: event.at }, cause, event.verdict),
          }),
        },
      },
    },

    gone: { type: "final", entry: "reportEnding" },
  },
});
