import { and, assign, not, setup } from "xstate";
import { type Ending, exitedWithError, overBudgetReason } from "../domain/endings.ts";
import type { AgentTrouble } from "../domain/ports/agent.ts";
import type { RunStatus } from "../domain/records.ts";
import { effect, order, type Stamped } from "./parts.ts";
import type { RunContext, RunEvent, RunInput } from "./run-context.ts";
import * as endings from "./run-endings.ts";

/** A worker that reports a limit again and again is given up on. */
const MOST_WAITS = 50;

const report = (status: RunStatus) => ({ type: "reportStatus", params: { status } }) as const;
const endedAs = (status: RunStatus) => ({ type: "endedAs", params: { status } }) as const;
const ranInto = (...kinds: AgentTrouble["kind"][]) => ({ type: "ranInto", params: { kinds } }) as const;
const ofRun = ({ context }: { context: RunContext }) => ({ runId: context.runId });

const finish = <How>(params: How) => ({ target: "#run.finalizing", actions: { type: "end", params } }) as const;
const cancelIn = (target: string) => ({ target, actions: ["noteCancel", "reportCancel"] }) as const;
const recoverIn = (target: string) => ({ target, actions: ["noteProblem", "reportRecovery"] }) as const;

export const runMachine = setup({
  types: {} as {
    input: RunInput;
    context: RunContext;
    events: Stamped<RunEvent>;
  },
  actors: {
    rereadItem: effect<{ runId: string }>(),
    checkOut: effect<{ runId: string }>(),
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
    hasCheckout: ({ context }) => context.hasCheckout,
    isAtSetup: ({ context }) => context.step.kind === "setup",
    isAtVerify: ({ context }) => context.step.kind === "verify",
    stepSucceeded: ({ event }) => event.type === "worker.gone" && event.ending.businessResult === "success",
    stepFailed: ({ event }) => event.type === "worker.gone" && exitedWithError(event.ending),
    hasVerify: ({ context }) => context.verifyAttempts > 0,
    hasAttemptsLeft: ({ context }) => context.failedChecks + 1 < context.verifyAttempts,
    mayWait: ({ context }) => context.waits < MOST_WAITS,
    ranInto: ({ event }, { kinds }: { kinds: AgentTrouble["kind"][] }) =>
      event.type === "worker.gone" && kinds.some((kind) => kind === event.ending.trouble?.kind),
    isPastBudget: ({ context, event }) =>
      event.type === "usage.reported" && event.costUsd > (context.budgetUsd ?? Infinity),
    assumesGone: ({ event }) => event.type === "recovery.retried" && event.assumeGone,
    endedAs: ({ context }, { status }: { status: RunStatus }) => context.ending?.status === status,
  },
  actions: {
    begin: assign({ began: true }),
    end: assign(({ context }, ending: Ending) => ({ ending, closingHook: endings.closingHookFor(context, ending) })),
    noteCancel: assign({ cancelReason: ({ event }) => (event.type === "cancel.requested" ? event.reason : null) }),
    noteCost: assign(({ event }) => (event.type === "usage.reported" ? { costUsd: event.costUsd } : {})),
    noteOverBudget: assign(({ context }) => ({
      isOverBudget: true,
      cancelReason: overBudgetReason(context.costUsd, context.budgetUsd),
    })),
    noteWork: assign({ workEnding: ({ event }) => (event.type === "worker.gone" ? event.ending : null) }),
    countFailedCheck: assign({ failedChecks: ({ context }) => context.failedChecks + 1 }),
    countWait: assign({ waits: ({ context }) => context.waits + 1 }),
    nextRound: assign({
      step: ({ context, event }) => ({
        kind: "work",
        round: context.step.round + 1,
        afterLimit: event.type === "slot.granted",
      }),
    }),
    toVerify: assign({ step: ({ context }) => ({ kind: "verify", round: context.step.round }) }),
    noteBlock: assign({ raisedBlock: ({ event }) => event.type === "ending.counted" && event.raisedBlock }),
    noteProblem: assign({ problem: ({ event }) => ("problem" in event ? event.problem : null) }),
    reportStatus: order<{ status: RunStatus }>(),
    reportCancel: order(),
    reportProblem: order(),
    reportRecovery: order(),
    takeItem: order(),
    countEnding: order(),
    fixWorkspace: order(),
    pauseCredential: order(),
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
    failedChecks: 0,
    waits: 0,
    workEnding: null,
    costUsd: null,
    isOverBudget: false,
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
        { guard: "liftsBlock", ...finish(endings.unblocked) },
        { guard: not("hasItem"), target: "starting", actions: "begin" },
      ],
      invoke: { src: "rereadItem", input: ofRun },
      on: {
        "item.confirmed": { target: "starting", actions: ["begin", "takeItem"] },
        "item.withdrawn": finish(endings.itemWithdrawn),
        "item.unreadable": finish(endings.itemUnreadable),
        "cancel.requested": cancelIn("cancelling"),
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
              { guard: and(["hookSucceeded", "hasCheckout"]), target: "checkingOut" },
              { guard: "hookSucceeded", target: "launching" },
              finish(endings.startHookFailed),
            ],
            "cancel.requested": cancelIn("#run.cancelling.abortingHook"),
          },
        },
        checkingOut: {
          entry: "fixWorkspace",
          invoke: { src: "checkOut", input: ofRun },
          on: {
            "checkout.made": "launching",
            "checkout.failed": finish(endings.checkoutFailed),
            "cancel.requested": cancelIn("#run.cancelling"),
          },
        },
        launching: {
          entry: "runWorker",
          on: {
            "worker.launched": [
              { guard: "isAtSetup", target: "#run.running.settingUp" },
              { guard: "isAtVerify", target: "#run.running.verifying" },
              { target: "#run.running.working" },
            ],
            "worker.gone": finish(endings.asTheJobDid),
            "cancel.requested": cancelIn("#run.cancelling.stoppingWorker"),
          },
        },
      },
    },

    running: {
      entry: report("running"),
      invoke: { src: "watchForWithdrawal", input: ofRun },
      initial: "working",
      on: {
        "worker.gone": finish(endings.asTheJobDid),
        "cancel.requested": cancelIn("cancelling.stoppingWorker"),
        "usage.reported": [
          {
            guard: "isPastBudget",
            target: "cancelling.stoppingWorker",
            actions: ["noteCost", "noteOverBudget", "reportCancel"],
          },
          { actions: "noteCost" },
        ],
      },
      states: {
        settingUp: {
          on: {
            "worker.gone": [
              { guard: "stepSucceeded", target: "working", actions: ["nextRound", "runWorker"] },
              { guard: "stepFailed", ...finish(endings.notSetUp) },
            ],
          },
        },
        working: {
          on: {
            "worker.gone": [
              {
                guard: and(["stepSucceeded", "hasVerify"]),
                target: "verifying",
                actions: ["noteWork", "toVerify", "runWorker"],
              },
              {
                guard: and([ranInto("usage_limit", "login"), "mayWait"]),
                target: "#run.waiting",
                actions: ["noteWork", "pauseCredential", "countWait"],
              },
              {
                guard: ranInto("no_conversation"),
                target: "working",
                reenter: true,
                actions: ["nextRound", "runWorker"],
              },
              { guard: ranInto("budget"), ...finish(endings.budgetSpent) },
            ],
          },
        },
        verifying: {
          on: {
            "worker.gone": [
              { guard: "stepSucceeded", ...finish(endings.verified) },
              {
                guard: and(["stepFailed", "hasAttemptsLeft"]),
                target: "working",
                actions: ["countFailedCheck", "nextRound", "runWorker"],
              },
              { guard: "stepFailed", ...finish(endings.notVerified) },
            ],
          },
        },
      },
    },

    waiting: {
      description: "Waits out a usage limit or a rejected login. Keeps its lock and its workspace, but no slot.",
      entry: report("waiting"),
      invoke: { src: "watchForWithdrawal", input: ofRun },
      on: {
        "slot.granted": { target: "running.working", actions: ["nextRound", "runWorker"] },
        "cancel.requested": cancelIn("cancelling"),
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
            "usage.reported": [
              { guard: "isPastBudget", actions: ["noteCost", "noteOverBudget"] },
              { actions: "noteCost" },
            ],
            "worker.gone": finish(endings.afterCancel),
          },
        },
        nothingRuns: {
          always: finish(endings.cancelledWithNoJob),
        },
      },
    },

    recovery_pending: {
      description: "The daemon cannot tell what became of it. Keeps its lock until a person retries.",
      entry: [report("recovery_pending"), "reportProblem"],
      on: {
        "recovery.retried": [
          { guard: "hasEnded", ...recoverIn("finalizing.closingHook") },
          {
            guard: "assumesGone",
            target: "finalizing.abortingHook",
            actions: ["noteProblem", "reportRecovery", "writeOffWorker", { type: "end", params: endings.writtenOff }],
          },
          { guard: "wasCancelled", ...recoverIn("cancelling.recovered") },
          { guard: "hasBegun", ...recoverIn("starting") },
          recoverIn("reserved"),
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
          invoke: { src: "tidyFiles", input: ofRun },
          on: {
            "files.tidied": [
              { guard: endedAs("completed"), target: "#run.completed" },
              { guard: endedAs("start_error"), target: "#run.start_error" },
              { guard: endedAs("timed_out"), target: "#run.timed_out" },
              { guard: endedAs("cancelled"), target: "#run.cancelled" },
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
