import { and, assign, enqueueActions, not, setup, stateIn } from "xstate";
import type { Trigger } from "../domain/config/types.ts";
import {
  type CronTrigger,
  dueSlots,
  type Firing,
  missedReason,
  SLOT_TOLERANCE_MS,
  startsSeries,
} from "../domain/cron-slots.ts";
import { nextSlot } from "../domain/cron.ts";
import type { FiringDecision } from "../domain/records.ts";
import type { Allowance, Restraint } from "../domain/restraints.ts";
import { effect, order, type Stamped, timer } from "./parts.ts";

export interface WorkflowContext {
  workflowId: string;
  schedule: CronTrigger | null;
  /** Every slot up to this instant is dealt with. It never moves back, so a clock that does repeats no slot. */
  cursor: number;
  /** Slots up to this instant passed while no daemon ran. */
  upSince: number;
  nextSlot: number | null;
  /** The slot being decided. */
  slot: number | null;
  /** The slot that `catch_up: latest` still has to run. */
  owedSlot: number | null;
  /** The sources whose run for a started slot has found no free slot yet. */
  leftovers: { slot: number; sourceIds: string[] } | null;
  lastDecision: FiringDecision | null;
  allowance: Allowance;
}

export type WorkflowEvent =
  | { type: "configured"; enabled: boolean; trigger: Trigger }
  | { type: "removed" | "slot.due" | "capacity.freed" }
  | { type: "items.listed"; sourceId: string }
  | { type: "items.changed"; sourceId: string; itemIds: string[] }
  | { type: "slot.needs_conditions" | "conditions.met" }
  | { type: "slot.decided"; decision: FiringDecision; reason: string | null; runId?: string; sourcesLeft?: string[] }
  | { type: "sources.started"; sourcesLeft: string[] }
  | { type: "allowance.judged"; allowance: Allowance }
  | { type: "allowance.due" }
  | { type: "run.dropped"; slot: number; problem: string };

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
      const { decision, runId } = event;
      const { slot } = context;
      const series = startsSeries(decision);
      const wasOwed = slot === context.owedSlot;
      const mayRunLater = wasOwed
        ? decision === "skipped_limit" || (series && decision !== "skipped_disabled")
        : decision === "skipped_limit" || decision === "skipped_missed";
      const owes = mayRunLater && context.schedule?.catchUp === "latest";
      const olderSlot = series && !wasOwed ? context.owedSlot : null;
      enqueue.assign({ cursor: Math.max(context.cursor, slot), owedSlot: owes ? slot : olderSlot });
      if (event.sourcesLeft?.length) enqueue.assign({ leftovers: { slot, sourceIds: event.sourcesLeft } });
      if (owes && decision === "skipped_missed") enqueue.raise({ type: "capacity.freed", at: event.at });
      if ((wasOwed && owes) || (series && decision === context.lastDecision)) return;
      const note = series ? "; further slots are not recorded while this state lasts" : "";
      const reason = wasOwed && decision === "started" ? "caught up" : event.reason && event.reason + note;
      enqueue.assign({ lastDecision: decision });
      enqueue({ type: "recordFirings", params: { firings: [{ slot, decision, reason, ...(runId && { runId }) }] } });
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
          {
            guard: { type: "triggersOn", params: { type: "schedule" } },
            target: ".onSchedule",
            actions: ["adoptSchedule", "startFromNow"],
          },
          { guard: { type: "triggersOn", params: { type: "source" } }, target: ".onItems", actions: "adoptSchedule" },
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
