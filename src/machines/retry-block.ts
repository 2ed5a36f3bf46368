import { and, assign, not, setup } from "xstate";
import { order, type Stamped, timer } from "./parts.ts";
import {
  type BlockCause,
  recentAt,
  restMs,
  type RetryBlockContext,
  type RetryBlockEvent,
  tally,
} from "./retry-block-context.ts";

const block = (cause: BlockCause) => ({ type: "raiseBlock", params: { cause } }) as const;
const rearm = { target: "armed", actions: "noteHandled" } as const;
const countFollowUp = { type: "countFollowUps", params: { reset: false } } as const;
const resetFollowUps = { type: "countFollowUps", params: { reset: true } } as const;

export const retryBlockMachine = setup({
  types: {} as {
    input: Pick<RetryBlockContext, "workflowId" | "itemKey" | "handled" | "listening" | "blocked">;
    context: RetryBlockContext;
    events: Stamped<RetryBlockEvent>;
  },
  actors: { timer },
  guards: {
    wasBlocked: ({ context }) => context.blocked,
    hasFailures: ({ context }) => context.failures > 0,
    failedTooOften: ({ context, event }) =>
      event.type === "run.ended" && event.ending.counted && context.failures + 1 >= event.maxFailures,
    passedBudget: ({ event }) => event.type === "run.ended" && !!event.ending.overBudget,
    ranTooOften: ({ context, event }) =>
      event.type === "start.proposed" && recentAt(context, event.at).length >= event.maxRuns,
    hasItem: ({ context }) => context.itemKey !== null,
    mayRunAgainAtOnce: ({ event }) =>
      event.type === "run.ended" && event.ending.status === "completed" && event.repeat !== "always",
    wasHandled: ({ context }) => context.handled !== null,
    isItsRun: ({ context, event }) => event.type === "run.ended" && event.runId === context.handled?.runId,
    mustStopMatching: ({ event }) => event.type === "run.began" && event.handled !== null,
    wasListening: ({ context }) => context.listening !== null,
    awaitsFollowUps: ({ event }) => event.type === "run.ended" && event.heard !== null,
    isFollowUp: ({ event }) => event.type === "run.began" && event.isFollowUp,
    hadAllFollowUps: ({ context, event }) =>
      event.type === "follow_up.called" && (context.listening?.count ?? 0) >= event.max,
    handledTheItem: ({ event }) =>
      event.type === "run.ended" && (event.ending.status === "completed" || event.ending.status === "cancelled"),
  },
  actions: {
    tallyEnding: assign(({ context, event }) =>
      event.type === "run.ended" ? tally(context, event.runId, event.ending) : {},
    ),
    tallyRun: assign(({ context, event }) =>
      event.type === "run.began" && event.counts
        ? { recentRuns: [...recentAt(context, event.at), { runId: event.runId, at: event.at }] }
        : {},
    ),
    startBackoff: assign(({ context, event }) =>
      event.type === "run.ended" ? { backoffUntil: event.at + restMs(context, event) } : {},
    ),
    forgetAll: assign({ failures: 0, failedRunIds: [], recentRuns: [], blocked: false }),
    noteHandled: assign({ handled: ({ event }) => (event.type === "run.began" ? event.handled : null) }),
    listen: assign(({ context, event }) =>
      event.type === "run.ended" && event.heard
        ? { listening: { ...event.heard, count: context.listening?.count ?? 0, exhausted: false } }
        : {},
    ),
    countFollowUps: assign(({ context: { listening } }, change: { reset: boolean }) => ({
      listening: listening && { ...listening, count: change.reset ? 0 : listening.count + 1, exhausted: false },
    })),
    raiseBlock: order<{ cause: BlockCause }>(),
    reportFollowUpLimit: order(),
  },
}).createMachine({
  id: "retry-block",
  context: ({ input }) => ({ ...input, failures: 0, failedRunIds: [], recentRuns: [], last: null, backoffUntil: null }),
  type: "parallel",
  states: {
    failures: {
      initial: "open",
      on: { "run.began": { actions: "tallyRun" } },
      states: {
        open: {
          initial: "cleared",
          on: {
            "run.ended": [
              { guard: "passedBudget", target: "blocked", actions: ["tallyEnding", block("budget")] },
              { guard: "failedTooOften", target: "blocked", actions: ["tallyEnding", block("failures")] },
              {
                guard: and(["hasItem", not("mayRunAgainAtOnce")]),
                target: ".backingOff",
                actions: ["tallyEnding", "startBackoff"],
              },
              { target: ".counting", actions: "tallyEnding" },
            ],
            // Blocking the next start, not the last end, stops two workflows that trade an item with one block.
            "start.proposed": { guard: "ranTooOften", target: "blocked", actions: block("runs") },
          },
          states: {
            cleared: { always: { guard: "wasBlocked", target: "#retry-block.failures.blocked" } },
            counting: { always: { guard: not("hasFailures"), target: "cleared" } },
            backingOff: {
              invoke: { src: "timer", input: ({ context }) => ({ until: context.backoffUntil, send: "backoff.over" }) },
              exit: assign({ backoffUntil: null }),
              on: { "backoff.over": "counting" },
            },
          },
        },
        blocked: {
          description: "No automatic start until a person clears it.",
          entry: assign({ blocked: true }),
          on: {
            "run.ended": { actions: "tallyEnding" },
            "block.cleared": { target: "open", actions: "forgetAll" },
          },
        },
      },
    },

    repeat: {
      initial: "armed",
      on: { "run.began": { guard: "mustStopMatching", target: ".inHand", actions: "noteHandled" } },
      states: {
        armed: {
          description: "The item starts whenever it matches.",
          always: { guard: "wasHandled", target: "resting" },
        },
        inHand: {
          description: "A run has the item, which has matched ever since.",
          on: {
            "item.unmatched": rearm,
            "run.ended": [{ guard: "handledTheItem", target: "resting" }, rearm],
          },
        },
        resting: {
          description: "Already handled: it must stop matching before it starts again.",
          on: {
            "item.unmatched": rearm,
            // An actor that is rebuilt from its standing starts here, also while that run is still at work.
            "run.ended": { guard: and(["isItsRun", not("handledTheItem")]), ...rearm },
          },
        },
      },
    },

    followUps: {
      initial: "off",
      on: {
        // A run that failed has not dealt with what it was told, so that stays unheard.
        "run.ended": { guard: and(["awaitsFollowUps", "handledTheItem"]), target: ".listening", actions: "listen" },
        "item.closed": { target: ".off", actions: assign({ listening: null }) },
      },
      states: {
        off: { always: { guard: "wasListening", target: "listening" } },
        listening: {
          description: "A reply, a review or a failed check starts another run. Waiting holds no slot.",
          on: {
            "run.began": [{ guard: "isFollowUp", actions: countFollowUp }, { actions: resetFollowUps }],
            "follow_up.called": { guard: "hadAllFollowUps", target: "exhausted" },
          },
        },
        exhausted: {
          entry: [
            assign({ listening: ({ context: { listening } }) => listening && { ...listening, exhausted: true } }),
            "reportFollowUpLimit",
          ],
          on: { "run.began": { target: "listening", actions: resetFollowUps } },
        },
      },
    },
  },
});
