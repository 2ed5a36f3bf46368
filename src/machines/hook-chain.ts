import { and, assign, not, setup } from "xstate";
import { backoffMs } from "../domain/backoff.ts";
import type { Action } from "../domain/config/types.ts";
import { MINUTE } from "../domain/duration.ts";
import type { ActionEffect, ActionError } from "../domain/records.ts";
import { effect, order, type Stamped, timer } from "./parts.ts";

/** How long a comment that may have been sent is given to show up, before its absence is believed. */
const SETTLING_MS = 5_000;
const DEFAULT_RATE_LIMIT_WAIT_MS = MINUTE;

export interface Step extends Pick<Action, "type" | "continueOnError" | "retry"> {
  actionId: number;
}

export interface HookChainContext {
  runId: string;
  hook: string;
  pollingIntervalMs: number;
  /** The actions that are left; the first is the current one. */
  steps: Step[];
  /** Attempts since the action began, or was last retried by a person or resumed. */
  tries: number;
  /** Times that the current action was resumed after an outage. */
  resumes: number;
  mayHaveCommented: boolean;
  /** A comment may still be on its way. It is waited for, not compared by time: the clock may have jumped since. */
  unsettled: boolean;
  wakeAt: number | null;
  error: ActionError | null;
  aborted: boolean;
  /** A newer run has taken the item, so only a person may resume the chain. */
  overtaken: boolean;
}

export type HookChainEvent =
  | { type: "action.succeeded"; effect: ActionEffect }
  | { type: "action.failed"; error: ActionError; effect?: ActionEffect }
  | { type: "comment.absent" }
  | { type: "source.answered"; recovered: boolean }
  | { type: "wait.over" | "source.silent" | "item.claimed" | "item.busy" | "item.taken" }
  | { type: "abort.requested" | "retry.requested" | "skip.requested" };

type StepInput = { runId: string; actionId: number };
type AfterFailure = "retry" | "go_on" | "stop" | "halt";
type ChainStatus = "running" | "succeeded" | "failed" | "interrupted";
type Args = { context: HookChainContext };
const FRESH_STEP = { tries: 0, resumes: 0, mayHaveCommented: false, unsettled: false, error: null };
const ofStep = ({ context }: Args) => ({ runId: context.runId, actionId: context.steps[0]?.actionId ?? 0 });
const untilWoken = {
  src: "timer",
  input: ({ context }: Args) => ({ until: context.wakeAt, send: "wait.over" }),
} as const;
const report = (status: ChainStatus) => ({ type: "reportChain", params: { status } }) as const;
const recordFailure = (next: AfterFailure) => ({ type: "recordFailure", params: { next } }) as const;

export const hookChainMachine = setup({
  types: {} as {
    input: Pick<HookChainContext, "runId" | "hook" | "pollingIntervalMs" | "steps"> & Partial<HookChainContext>;
    context: HookChainContext;
    events: Stamped<HookChainEvent>;
  },
  actors: {
    timer,
    updateItem: effect<StepInput>(),
    deliverWork: effect<StepInput>(),
    findComment: effect<StepInput>(),
    postComment: effect<StepInput>(),
    probeSource: effect<StepInput>(),
  },
  guards: {
    wasAborted: ({ context }) => context.aborted,
    hasStepsLeft: ({ context }) => context.steps.length > 0,
    isUpdate: ({ context }) => context.steps[0]?.type === "source.update",
    isPullRequest: ({ context }) => context.steps[0]?.type === "source.pull_request",
    isScript: ({ context }) => context.steps[0]?.type === "shell",
    mayHaveCommented: ({ context }) => context.mayHaveCommented,
    hasSettled: ({ context }) => !context.unsettled,
    wasRateLimited: ({ event }) => event.type === "action.failed" && event.error.kind === "rate_limited",
    mayRetry: ({ context }) => !!context.error?.retryable && context.tries < (context.steps[0]?.retry.maxAttempts ?? 0),
    continuesOnError: ({ context }) => !!context.steps[0]?.continueOnError,
    isStartHook: ({ context }) => context.hook === "on_start",
    wasOvertaken: ({ context }) => context.overtaken,
    wasOutage: ({ context }) => context.error?.kind === "outage",
    // A source that answers reads but fails writes would otherwise be tried at every poll.
    isNews: ({ context, event }) => event.type === "source.answered" && (event.recovered || context.resumes === 0),
  },
  actions: {
    nextStep: assign(({ context }) => ({ ...FRESH_STEP, steps: context.steps.slice(1) })),
    spendTry: assign({ tries: ({ context }) => context.tries + 1 }),
    noteError: assign(({ context, event }) => {
      if (event.type !== "action.failed") return {};
      return { error: event.error, unsettled: context.unsettled || !!event.error.outcomeUnknown };
    }),
    noteAbort: assign({ aborted: true }),
    startSettling: assign({ unsettled: true }),
    waitFor: assign({ wakeAt: ({ event }, { ms }: { ms: number }) => event.at + ms }),
    recordAttempt: order(),
    recordSuccess: order(),
    recordFailure: order<{ next: AfterFailure }>(),
    recordRateLimit: order(),
    recordSkip: order(),
    skipTheRest: order(),
    reportChain: order<{ status: ChainStatus }>(),
    runScript: order(),
    stopScript: order(),
    claimItem: order(),
  },
}).createMachine({
  id: "hook-chain",
  context: ({ input }) => ({ ...FRESH_STEP, wakeAt: null, aborted: false, overtaken: false, ...input }),
  initial: "working",
  states: {
    working: {
      entry: report("running"),
      initial: "next",
      on: { "item.taken": { actions: assign({ overtaken: true }) } },
      states: {
        next: {
          always: [
            { guard: "wasAborted", target: "#hook-chain.abandoned" },
            { guard: "hasStepsLeft", target: "attempting" },
            { target: "#hook-chain.succeeded" },
          ],
        },

        attempting: {
          entry: ["spendTry", "recordAttempt"],
          initial: "choosing",
          on: {
            "action.succeeded": { target: "next", actions: ["recordSuccess", "nextStep"] },
            "action.failed": [
              { guard: and(["wasRateLimited", not("wasAborted")]), target: ".rateLimited", actions: "noteError" },
              { target: "judging", actions: "noteError" },
            ],
            // A write in flight is left to finish, or it could land after the closing hook and undo it.
            "abort.requested": { actions: ["noteAbort", "stopScript"] },
          },
          states: {
            choosing: {
              always: [
                { guard: "isUpdate", target: "updating" },
                { guard: "isPullRequest", target: "delivering" },
                { guard: "isScript", target: "scripting" },
                { guard: "mayHaveCommented", target: "searching" },
                { target: "commenting" },
              ],
            },
            updating: { invoke: { src: "updateItem", input: ofStep } },
            delivering: {
              description: "Commits, pushes, and opens or updates the pull request.",
              invoke: { src: "deliverWork", input: ofStep },
            },
            scripting: { entry: "runScript" },
            commenting: {
              description: "A comment or a review, neither of which may be sent twice.",
              entry: assign({ mayHaveCommented: true }),
              invoke: { src: "postComment", input: ofStep },
              on: { restored: { target: "searching", actions: "startSettling" } },
            },
            searching: {
              description: "Looks for the comment's marker.",
              invoke: { src: "findComment", input: ofStep },
              on: { "comment.absent": [{ guard: "hasSettled", target: "commenting" }, { target: "settling" }] },
            },
            settling: {
              entry: { type: "waitFor", params: { ms: SETTLING_MS } },
              invoke: untilWoken,
              on: {
                "wait.over": { target: "searching", actions: assign({ unsettled: false }) },
                restored: { target: "settling", reenter: true },
              },
            },
            rateLimited: {
              description: "Waiting here uses no attempt.",
              entry: [
                {
                  type: "waitFor",
                  params: ({ context }) => ({ ms: context.error?.retryAfterMs ?? DEFAULT_RATE_LIMIT_WAIT_MS }),
                },
                "recordRateLimit",
              ],
              invoke: untilWoken,
              on: {
                "wait.over": "choosing",
                "abort.requested": { target: "#hook-chain.working.judging", actions: "noteAbort" },
              },
            },
          },
        },

        judging: {
          always: [
            { guard: "wasAborted", target: "next", actions: recordFailure("go_on") },
            { guard: "mayRetry", target: "waitingToRetry" },
            { guard: "continuesOnError", target: "next", actions: [recordFailure("go_on"), "nextStep"] },
            { guard: "isStartHook", target: "#hook-chain.failed" },
            { guard: and(["wasOutage", not("wasOvertaken")]), target: "#hook-chain.halted.byOutage" },
            { target: "#hook-chain.halted.needsPerson" },
          ],
        },

        waitingToRetry: {
          entry: [
            {
              type: "waitFor",
              params: ({ context: { steps, error } }) => ({
                ms: Math.max(steps[0]?.retry.delayMs ?? 0, error?.retryAfterMs ?? 0),
              }),
            },
            recordFailure("retry"),
          ],
          invoke: untilWoken,
          on: { "wait.over": "attempting", "abort.requested": { target: "next", actions: "noteAbort" } },
        },
      },
    },

    halted: {
      description: "The run ends without it, and the actions that are left stay pending.",
      entry: [recordFailure("halt"), report("failed")],
      exit: assign({ overtaken: false }),
      initial: "needsPerson",
      on: {
        "retry.requested": { target: "working", actions: assign({ tries: 0, resumes: 0 }) },
        "skip.requested": { target: "working", actions: ["recordSkip", "nextStep"] },
      },
      states: {
        needsPerson: {},
        byOutage: {
          initial: "waiting",
          // Resuming now could undo the newer run's work.
          on: { "item.taken": "needsPerson" },
          states: {
            waiting: {
              entry: {
                type: "waitFor",
                params: ({ context }) => ({ ms: backoffMs(context.pollingIntervalMs, context.resumes + 1) }),
              },
              invoke: untilWoken,
              on: { "wait.over": "probing", "source.answered": { guard: "isNews", target: "claiming" } },
            },
            probing: {
              invoke: { src: "probeSource", input: ofStep },
              on: { "source.answered": "claiming", "source.silent": "waiting" },
            },
            claiming: {
              entry: "claimItem",
              on: {
                "item.busy": "waiting",
                "item.claimed": {
                  target: "#hook-chain.working",
                  actions: assign({ tries: 0, resumes: ({ context }) => context.resumes + 1 }),
                },
              },
            },
          },
        },
      },
    },

    succeeded: { type: "final", entry: report("succeeded") },
    failed: { type: "final", entry: [recordFailure("stop"), "skipTheRest", report("failed")] },
    abandoned: { type: "final", entry: ["skipTheRest", report("interrupted")] },
  },
});
