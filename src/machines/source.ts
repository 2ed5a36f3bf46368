import { assign, setup } from "xstate";
import { backoffMs } from "../domain/backoff.ts";
import { effect, order, type Stamped, timer } from "./parts.ts";

// Four polling intervals at most, so that work resumes soon after an outage.
const MOST_DOUBLINGS = 3;

export interface SourceContext {
  sourceId: string;
  pollingIntervalMs: number;
  failures: number;
  error: string | null;
  lastPollAt: number | null;
  nextPollAt: number | null;
}

export type SourceEvent =
  | { type: "poll.requested"; pollingIntervalMs: number }
  | { type: "poll.succeeded" | "poll.due" | "polling.suspended" }
  | { type: "poll.failed"; problem: string; retryAfterMs: number | null }
  | { type: "items.cued" }
  | { type: "items.reread"; moreCued: boolean };

type Args = { context: SourceContext };
const ofSource = ({ context }: Args) => ({ sourceId: context.sourceId });
const untilNextPoll = {
  src: "timer",
  input: ({ context }: Args) => ({ until: context.nextPollAt, send: "poll.due" }),
} as const;

export const sourceMachine = setup({
  types: {} as { input: { sourceId: string }; context: SourceContext; events: Stamped<SourceEvent> },
  actors: {
    timer,
    listItems: effect<{ sourceId: string }>(),
    rereadCuedItems: effect<{ sourceId: string }>(),
  },
  guards: {
    wasRateLimited: ({ event }) => event.type === "poll.failed" && event.retryAfterMs !== null,
    moreWereCued: ({ event }) => event.type === "items.reread" && event.moreCued,
  },
  actions: {
    noteInterval: assign(({ event }) =>
      event.type === "poll.requested" ? { pollingIntervalMs: event.pollingIntervalMs } : {},
    ),
    noteSuccess: assign(({ context, event }) => ({
      failures: 0,
      error: null,
      lastPollAt: event.at,
      nextPollAt: event.at + context.pollingIntervalMs,
    })),
    noteFailure: assign(({ context: { failures, pollingIntervalMs }, event }) => {
      if (event.type !== "poll.failed") return {};
      const backoff = Math.max(backoffMs(pollingIntervalMs, Math.min(failures + 1, MOST_DOUBLINGS)), pollingIntervalMs);
      return {
        failures: failures + 1,
        error: event.problem,
        lastPollAt: event.at,
        nextPollAt: event.at + (event.retryAfterMs ?? backoff),
      };
    }),
    reportAnswer: order(),
    reportFailure: order(),
  },
}).createMachine({
  id: "source",
  context: ({ input }) => ({
    ...input,
    pollingIntervalMs: 0,
    failures: 0,
    error: null,
    lastPollAt: null,
    nextPollAt: null,
  }),
  type: "parallel",
  states: {
    listing: {
      initial: "suspended",
      on: {
        "poll.requested": { target: ".polling", actions: "noteInterval" },
        "polling.suspended": ".suspended",
        restored: ".suspended",
      },
      states: {
        suspended: {
          description: "The daemon is paused or stopping, or no enabled workflow needs this source.",
          entry: assign({ nextPollAt: null }),
        },
        polling: {
          invoke: { src: "listItems", input: ofSource },
          on: {
            "poll.succeeded": { target: "waiting", actions: ["reportAnswer", "noteSuccess"] },
            "poll.failed": [
              { guard: "wasRateLimited", target: "rateLimited", actions: ["reportFailure", "noteFailure"] },
              { target: "backingOff", actions: ["reportFailure", "noteFailure"] },
            ],
          },
        },
        waiting: { invoke: untilNextPoll, on: { "poll.due": "polling" } },
        backingOff: { invoke: untilNextPoll, on: { "poll.due": "polling" } },
        rateLimited: {
          invoke: untilNextPoll,
          on: { "poll.due": "polling", "poll.requested": { actions: "noteInterval" } },
        },
      },
    },

    cues: {
      description: "A webhook or a saved file names items to read again, without waiting for a poll.",
      initial: "idle",
      states: {
        idle: { on: { "items.cued": "rereading" } },
        rereading: {
          invoke: { src: "rereadCuedItems", input: ofSource },
          on: {
            "items.reread": [{ guard: "moreWereCued", target: "rereading", reenter: true }, { target: "idle" }],
          },
        },
      },
    },
  },
});
