import { and, assign, enqueueActions, not, setup, stateIn } from "xstate";
import type { Trigger } from "../domain/config/types.ts";
import { dueSlots, type Firing, missedReason, SLOT_TOLERANCE_MS } from "../domain/cron-slots.ts";
import { nextSlot } from "../domain/cron.ts";
import type { FiringDecision } from "../domain/records.ts";
import type { Restraint } from "../domain/restraints.ts";
import { effect, order, type Stamped, timer } from "./parts.ts";
import { settle, type WorkflowContext, type WorkflowEvent } from "./workflow-context.ts";

type Args = { context: WorkflowContext };
export type SlotInput = { workflowId: string; slot: number; owed: boolean; conditionsMet: boolean };

const ofSlot =
  (conditionsMet: boolean) =>
  ({ context: { workflowId, slot, owedSlot } }: Args): SlotInput => ({
    workflowId,
    slot: slot ?? 0,
    owed: slot === owedSlot,
    conditionsMet,
  });

const decidedAs = (...decisions: FiringDecision[]) => ({ type: "decidedAs", params: { decisions } }) as const;
const triggersOn = (type: Trigger["type"]) => ({ type: "triggersOn", params: { type } }) as const;
const restrainedBy = (decision: Restraint["decision"]) => ({ type: "isRestrainedBy", params: { decision } }) as const;

const untilJudgedAgain = {
  src: "timer",
  input: ({ context }: Args) => ({ until: context.allowance.until, send: "allowance.due" }),
} as const;

/** The branch that a slot took; each leads straight back to `waiting`. */
const branch = { entry: "settleSlot", always: "#workflow.trigger.onSchedule.waiting" } as const;

export const workflowMachine = setup({
  types: {} as {
    input: Pick<WorkflowContext, "workflowId" | "cursor">;
    context: WorkflowContext;
    events: Stamped<WorkflowEvent>;
  },
  actors: { timer, proposeSlot: effect<SlotInput>(), checkConditions: effect<SlotInput>() },
  guards: {
    isEnabled: stateIn({ availability: "enabled" }),
    enables: ({ event }) => event.type === "configured" && event.enabled,
    triggersOn: ({ event }, { type }: { type: Trigger["type"] }) =>
      event.type === "configured" && event.trigger.type === type,
    keepsSchedule: ({ context: { schedule }, event }) =>
      event.type === "configured" &&
      event.trigger.type === "schedule" &&
      event.trigger.cron === schedule?.cron &&
      event.trigger.timezone === schedule.timezone,
    hasNoSlot: ({ context }) => context.slot === null,
    slotIsLate: ({ context: { slot, owedSlot }, event }) =>
      slot !== owedSlot && event.at - (slot ?? 0) > SLOT_TOLERANCE_MS,
    owesSlot: ({ context }) => context.owedSlot !== null,
    hasSourcesLeft: ({ context }) => context.leftovers !== null,
    isRestrainedBy: ({ event }, { decision }: Pick<Restraint, "decision">) =>
      event.type === "allowance.judged" && event.allowance.restraint?.decision === decision,
    newerSlotIsDue: ({ context, event }) => context.nextSlot !== null && context.nextSlot <= event.at,
    hasNeverFired: ({ context }) => context.lastDecision === null && context.schedule?.catchUp !== "latest",
    nextSlotIsLate: ({ context, event }) => event.at - (context.nextSlot ?? 0) > SLOT_TOLERANCE_MS,
    decidedAs: ({ event }, { decisions }: { decisions: FiringDecision[] }) =>
      event.type === "slot.decided" && decisions.includes(event.decision),
  },
  actions: {
    adoptSchedule: assign(({ context, event }) => {
      const schedule = event.type === "configured" && event.trigger.type === "schedule" ? event.trigger : null;
      return {
        schedule,
        leftovers: schedule && context.leftovers,
        owedSlot: schedule?.catchUp === "latest" ? context.owedSlot : null,
      };
    }),
    startFromNow: assign(({ context, event }) => ({ cursor: Math.max(context.cursor, event.at), owedSlot: null })),
    noteRestart: assign({ upSince: ({ event }) => event.at }),
    findNextSlot: assign({
      nextSlot: ({ context }) => context.schedule && nextSlot(context.schedule, context.cursor),
      slot: null,
    }),
    takeOwedSlot: assign({ slot: ({ context }) => context.owedSlot }),
    takeDueSlots: enqueueActions(({ context, event, enqueue }) => {
      if (!context.schedule) return;
      const reason = missedReason((context.nextSlot ?? 0) <= context.upSince);
      const { newest, missed } = dueSlots(context.schedule, context.cursor, event.at, reason);
      enqueue.assign({ slot: newest });
      const cursor = missed.at(-1)?.slot;
      if (cursor === undefined) return;
      const owedSlot = context.schedule.catchUp === "latest" ? cursor : null;
      enqueue.assign({ cursor, owedSlot, lastDecision: "skipped_missed" });
      enqueue({ type: "recordFirings", params: { firings: missed } });
    }),
    judgeLate: enqueueActions(({ context, event, enqueue }) => {
      const reason = missedReason((context.slot ?? 0) <= context.upSince);
      enqueue.raise({ type: "slot.decided", decision: "skipped_missed", reason, at: event.at });
    }),
    judgeDisabled: enqueueActions(({ event, enqueue }) => {
      enqueue.raise({
        type: "slot.decided",
        decision: "skipped_disabled",
        reason: "workflow is disabled",
        at: event.at,
      });
    }),
    settleSlot: enqueueActions(({ context, event, enqueue }) => {
      if (event.type !== "slot.decided" || context.slot === null) return;
      const { changes, firing, catchesUpNow } = settle(context, context.slot, event);
      enqueue.assign(changes);
      if (catchesUpNow) enqueue.raise({ type: "capacity.freed", at: event.at });
      if (firing) enqueue({ type: "recordFirings", params: { firings: [firing] } });
    }),
    noteSourcesLeft: assign(({ context: { leftovers }, event }) => {
      const sourceIds = event.type === "sources.started" ? event.sourcesLeft : [];
      return { leftovers: leftovers && sourceIds.length > 0 ? { ...leftovers, sourceIds } : null };
    }),
    noteAllowance: assign(({ event }) => (event.type === "allowance.judged" ? { allowance: event.allowance } : {})),
    judgeAllowance: order(),
    reportOverBudget: order(),
    offerCapacity: order(),
    startSourcesLeft: order(),
    recordFirings: order<{ firings: Firing[] }>(),
    proposeItems: order(),
    withdrawItems: order(),
  },
}).createMachine({
  id: "workflow",
  context: ({ input }) => ({
    ...input,
    schedule: null,
    upSince: 0,
    nextSlot: null,
    slot: null,
    owedSlot: null,
    leftovers: null,
    lastDecision: null,
    allowance: { restraint: null, until: null },
  }),
  type: "parallel",
  states: {
    availability: {
      initial: "disabled",
      states: {
        enabled: { on: { configured: { guard: not("enables"), target: "disabled" }, removed: "removed" } },
        disabled: { on: { configured: { guard: "enables", target: "enabled" }, removed: "removed" } },
        removed: { on: { configured: [{ guard: "enables", target: "enabled" }, { target: "disabled" }] } },
      },
    },

    allowance: {
      description: "Whether anything may start by itself.",
      initial: "granted",
      on: {
        "allowance.due": { actions: "judgeAllowance" },
        "allowance.judged": [
          { guard: restrainedBy("usage_limit"), target: ".credentialPaused", actions: "noteAllowance" },
          { guard: restrainedBy("budget"), target: ".overBudget", actions: ["reportOverBudget", "noteAllowance"] },
          { guard: restrainedBy("outside_hours"), target: ".outsideHours", actions: "noteAllowance" },
          { target: ".granted", actions: ["noteAllowance", "offerCapacity"] },
        ],
      },
      states: {
        granted: { invoke: untilJudgedAgain },
        credentialPaused: { invoke: untilJudgedAgain },
        overBudget: { invoke: untilJudgedAgain },
        outsideHours: { invoke: untilJudgedAgain },
      },
    },

    trigger: {
      initial: "byHand",
      on: {
        configured: [
          { guard: triggersOn("schedule"), target: ".onSchedule", actions: ["adoptSchedule", "startFromNow"] },
          { guard: triggersOn("source"), target: ".onItems", actions: "adoptSchedule" },
          { target: ".byHand", actions: "adoptSchedule" },
        ],
        removed: { target: ".byHand", actions: "adoptSchedule" },
      },
      states: {
        byHand: {},

        onItems: {
          description: "Proposes the items that pass the cheap part of its filter.",
          exit: "withdrawItems",
          on: {
            "items.listed": { guard: "isEnabled", actions: "proposeItems" },
            "items.changed": { guard: "isEnabled", actions: "proposeItems" },
          },
        },

        onSchedule: {
          initial: "waiting",
          on: {
            configured: { guard: "keepsSchedule", actions: "adoptSchedule" },
            restored: [
              { guard: and(["hasNeverFired", "nextSlotIsLate"]), target: ".waiting", actions: "startFromNow" },
              { target: ".waiting", actions: "noteRestart" },
            ],
            "sources.started": { actions: "noteSourcesLeft" },
            "run.dropped": {
              actions: {
                type: "recordFirings",
                params: ({ event }) => ({
                  firings: [{ slot: event.slot, decision: "start_failed", reason: event.problem }],
                }),
              },
            },
          },
          states: {
            waiting: {
              entry: "findNextSlot",
              invoke: { src: "timer", input: ({ context }) => ({ until: context.nextSlot, send: "slot.due" }) },
              on: {
                "slot.due": { target: "deciding", actions: "takeDueSlots" },
                "capacity.freed": [
                  { guard: "hasSourcesLeft", actions: "startSourcesLeft" },
                  { guard: and(["owesSlot", not("newerSlotIsDue")]), target: "deciding", actions: "takeOwedSlot" },
                ],
              },
            },
            deciding: {
              initial: "sorting",
              on: {
                "slot.decided": [
                  { guard: decidedAs("started"), target: "started" },
                  { guard: decidedAs("skipped_missed"), target: "missed" },
                  { guard: decidedAs("skipped_disabled"), target: "disabled" },
                  { guard: decidedAs("skipped_paused", "skipped_not_ready", "skipped_draining"), target: "gateClosed" },
                  {
                    guard: decidedAs("skipped_budget", "skipped_usage_limit", "skipped_outside_hours"),
                    target: "restrained",
                  },
                  { guard: decidedAs("skipped_limit"), target: "atLimit" },
                  { guard: decidedAs("skipped_blocked"), target: "blocked" },
                  { guard: decidedAs("skipped_condition", "skipped_condition_unknown"), target: "conditionNotMet" },
                  { target: "notStarted" },
                ],
              },
              states: {
                sorting: {
                  always: [
                    { guard: "hasNoSlot", target: "#workflow.trigger.onSchedule.waiting" },
                    { guard: and(["isEnabled", not("slotIsLate")]), target: "proposing" },
                    { guard: "slotIsLate", target: "skipping", actions: "judgeLate" },
                    { target: "skipping", actions: "judgeDisabled" },
                  ],
                },
                skipping: {},
                proposing: {
                  description: "The system checks its gate, the limits and the block.",
                  invoke: { src: "proposeSlot", input: ofSlot(false) },
                  on: { "slot.needs_conditions": "checkingConditions" },
                },
                checkingConditions: {
                  tags: "asking",
                  invoke: { src: "checkConditions", input: ofSlot(false) },
                  on: { "conditions.met": "confirming" },
                },
                confirming: { tags: "asking", invoke: { src: "proposeSlot", input: ofSlot(true) } },
              },
            },
            started: branch,
            missed: branch,
            disabled: branch,
            gateClosed: branch,
            restrained: branch,
            atLimit: branch,
            blocked: branch,
            conditionNotMet: branch,
            notStarted: branch,
          },
        },
      },
    },
  },
});
