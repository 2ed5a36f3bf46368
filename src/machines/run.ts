import { assign, not, setup } from "xstate";
import { cancelled, closingHookOf, type Ending } from "../domain/endings.ts";
import type { RunStatus, TriggerType } from "../domain/records.ts";
import { effect, order, type Stamped } from "./parts.ts";

export interface RunContext {
  runId: string;
  trigger: TriggerType;
  hasItem: boolean;
  definedHooks: string[];
  /** It reached `starting`, so it owes its item a closing hook. */
  began: boolean;
  cancelReason: string | null;
  ending: Ending | null;
  closingHook: string | null;
  raisedBlock: boolean;
  /** Why it needs a person. */
  problem: string | null;
}

export type RunEvent =
  | { type: "item.confirmed" }
  | { type: "item.withdrawn"; reason: string }
  | { type: "item.unreadable"; problem: string; outage: boolean }
  | { type: "hook.finished"; hook: string; failure: { action: string; outage: boolean } | null }
  | { type: "worker.launched" }
  | { type: "worker.gone"; ending: Ending }
  | { type: "cancel.requested"; reason: string }
  | { type: "ending.counted"; raisedBlock: boolean }
  | { type: "files.tidied" }
  | { type: "supervision.lost"; problem: string }
  | { type: "recovery.retried"; assumeGone: boolean };

const UNBLOCKED: Ending = { status: "completed", reason: "retry block cleared", counted: false };
const WRITTEN_OFF: Ending = { status: "crashed", reason: "worker was declared gone by an operator", counted: false };

function closingHookFor(context: RunContext, ending: Ending): string | null {
  if (context.trigger === "unblock") return "on_retry_unblock";
  return context.began ? closingHookOf(ending, context.definedHooks) : null;
}

const report = (status: RunStatus) => ({ type: "reportStatus", params: { status } }) as const;

export const runMachine = setup({
  types: {} as {
    input: Pick<RunContext, "runId" | "trigger" | "hasItem" | "definedHooks"> & Partial<RunContext>;
    context: RunContext;
    events: Stamped<RunEvent>;
  },
  actors: {
    rereadItem: effect<{ runId: string }>(),
    watchForWithdrawal: effect<{ runId: string }>(),
    tidyFiles: effect<{ runId: string }>(),
  },
  guards: {
    wasRebuilt: ({ context }) => context.problem !== null,
    liftsBlock: ({ context }) => context.trigger === "unblock",
    hasItem: ({ context }) => context.hasItem,
    hasBegun: ({ context }) => context.began,
    hasEnded: ({ context }) => context.ending !== null,
    wasCancelled: ({ context }) => context.cancelReason !== null,
    raisedBlock: ({ context }) => context.raisedBlock,
    hookSucceeded: ({ event }) => event.type === "hook.finished" && event.failure === null,
    assumesGone: ({ event }) => event.type === "recovery.retried" && event.assumeGone,
    endedAs: ({ context }, { status }: { status: RunStatus }) => context.ending?.status === status,
  },
  actions: {
    begin: assign({ began: true }),
    end: assign(({ context }, ending: Ending) => ({ ending, closingHook: closingHookFor(context, ending) })),
    noteCancel: assign({ cancelReason: ({ event }) => (event.type === "cancel.requested" ? event.reason : null) }),
    noteBlock: assign({ raisedBlock: ({ event }) => event.type === "ending.counted" && event.raisedBlock }),
    noteProblem: assign({ problem: ({ event }) => ("problem" in event ? event.problem : null) }),
    reportStatus: order<{ status: RunStatus }>(),
    reportCancel: order(),
    reportProblem: order(),
    reportRecovery: order(),
    takeItem: order(),
    countEnding: order(),
    /** Each of the next four picks up where an earlier order left off, so recovery can give it again. */
    runHook: order<{ hook: string | null }>(),
    runWorker: order(),
    stopWorker: order(),
    abortStartHook: order(),
    writeOffWorker: order(),
  },
}).createMachine({
  id: "run",
  context: ({ input }) => ({
    began: false,
    cancelReason: null,
    ending: null,
    closingHook: null,
    raisedBlock: false,
    problem: null,
    ...input,
  }),
  initial: "reserved",
  on: {
    "supervision.lost": { target: ".recovery_pending", actions: "noteProblem" },
    "effect.failed": { target: ".recovery_pending", actions: "noteProblem" },
  },
  states: {
    reserved: {
      description: "Holds its lock and a slot; reads its item once more.",
      always: [
        { guard: "wasRebuilt", target: "recovery_pending" },
        { guard: "liftsBlock", target: "finalizing", actions: { type: "end", params: UNBLOCKED } },
        { guard: not("hasItem"), target: "starting", actions: "begin" },
      ],
      invoke: { src: "rereadItem", input: ({ context }) => ({ runId: context.runId }) },
      on: {
        "item.confirmed": { target: "starting", actions: ["begin", "takeItem"] },
        "item.withdrawn": {
          target: "finalizing",
          actions: { type: "end", params: ({ event }) => cancelled(event.reason) },
        },
        "item.unreadable": {
          target: "finalizing",
          actions: {
            type: "end",
            params: ({ event }) => ({ status: "start_error", reason: event.problem, counted: !event.outage }),
          },
        },
        "cancel.requested": { target: "cancelling", actions: ["noteCancel", "reportCancel"] },
      },
    },

    starting: {
      entry: report("starting"),
      initial: "startHook",
      states: {
        startHook: {
          entry: { type: "runHook", params: { hook: "on_start" } },
          on: {
            "hook.finished": [
              { guard: "hookSucceeded", target: "launching" },
              {
                target: "#run.finalizing",
                actions: {
                  type: "end",
                  params: ({ event: { failure } }) => ({
                    status: "start_error",
                    reason: `on_start action '${failure?.action}' failed`,
                    counted: !failure?.outage,
                  }),
                },
              },
            ],
            "cancel.requested": { target: "#run.cancelling.abortingHook", actions: ["noteCancel", "reportCancel"] },
          },
        },
        launching: {
          entry: "runWorker",
          on: {
            "worker.launched": "#run.running",
            "worker.gone": { target: "#run.finalizing", actions: { type: "end", params: ({ event }) => event.ending } },
            "cancel.requested": { target: "#run.cancelling.stoppingWorker", actions: ["noteCancel", "reportCancel"] },
          },
        },
      },
    },

    running: {
      entry: report("running"),
      invoke: { src: "watchForWithdrawal", input: ({ context }) => ({ runId: context.runId }) },
      on: {
        "worker.gone": { target: "finalizing", actions: { type: "end", params: ({ event }) => event.ending } },
        "cancel.requested": { target: "cancelling.stoppingWorker", actions: ["noteCancel", "reportCancel"] },
      },
    },

    cancelling: {
      entry: report("cancelling"),
      initial: "nothingRuns",
      states: {
        abortingHook: { entry: "abortStartHook", on: { "hook.finished": "nothingRuns" } },
        recovered: {
          description: "Its start hook or its worker may be at work.",
          entry: "abortStartHook",
          on: { "hook.finished": "stoppingWorker" },
        },
        stoppingWorker: {
          entry: "stopWorker",
          on: {
            "worker.gone": { target: "#run.finalizing", actions: { type: "end", params: ({ event }) => event.ending } },
          },
        },
        nothingRuns: {
          always: {
            target: "#run.finalizing",
            actions: { type: "end", params: ({ context }) => cancelled(context.cancelReason ?? "") },
          },
        },
      },
    },

    recovery_pending: {
      description: "The daemon cannot tell what became of it. Keeps its lock until a person retries.",
      entry: [report("recovery_pending"), "reportProblem"],
      on: {
        "recovery.retried": [
          { guard: "hasEnded", target: "finalizing.closingHook", actions: ["noteProblem", "reportRecovery"] },
          {
            guard: "assumesGone",
            target: "finalizing.abortingHook",
            actions: ["noteProblem", "reportRecovery", "writeOffWorker", { type: "end", params: WRITTEN_OFF }],
          },
          { guard: "wasCancelled", target: "cancelling.recovered", actions: ["noteProblem", "reportRecovery"] },
          { guard: "hasBegun", target: "starting", actions: ["noteProblem", "reportRecovery"] },
          { target: "reserved", actions: ["noteProblem", "reportRecovery"] },
        ],
      },
    },

    finalizing: {
      entry: report("finalizing"),
      initial: "counting",
      states: {
        abortingHook: {
          description: "Written off. Its start hook must be over before the closing hook begins.",
          entry: "abortStartHook",
          on: { "hook.finished": "counting" },
        },
        counting: {
          entry: "countEnding",
          on: { "ending.counted": { target: "closingHook", actions: "noteBlock" } },
        },
        closingHook: {
          entry: { type: "runHook", params: ({ context }) => ({ hook: context.closingHook }) },
          on: { "hook.finished": [{ guard: "raisedBlock", target: "blockHook" }, { target: "tidying" }] },
        },
        blockHook: {
          entry: { type: "runHook", params: { hook: "on_retry_block" } },
          on: { "hook.finished": "tidying" },
        },
        tidying: {
          description: "Copies kept files, cleans the workspace and scrubs secrets.",
          invoke: { src: "tidyFiles", input: ({ context }) => ({ runId: context.runId }) },
          on: {
            "files.tidied": [
              { guard: { type: "endedAs", params: { status: "completed" } }, target: "#run.completed" },
              { guard: { type: "endedAs", params: { status: "start_error" } }, target: "#run.start_error" },
              { guard: { type: "endedAs", params: { status: "timed_out" } }, target: "#run.timed_out" },
              { guard: { type: "endedAs", params: { status: "cancelled" } }, target: "#run.cancelled" },
              { target: "#run.crashed" },
            ],
          },
        },
      },
    },

    completed: { type: "final", entry: report("completed") },
    crashed: { type: "final", entry: report("crashed") },
    start_error: { type: "final", entry: report("start_error") },
    timed_out: { type: "final", entry: report("timed_out") },
    cancelled: { type: "final", entry: report("cancelled") },
  },
});
