import { and, assign, not, setup, stateIn } from "xstate";
import { MINUTE } from "../domain/duration.ts";
import { effect, order, type Stamped, timer } from "./parts.ts";
import { firstPauseEnd, isNewPause, type SystemContext, type SystemEvent, withPause } from "./system-context.ts";

const FIRST_SWEEP_AFTER_MS = MINUTE;
/** How long a slow source may keep the others' items waiting, so that priorities hold across sources. */
const GATHERING_MS = 3_000;

type Args = { context: SystemContext };
const untilDeadline = ({ context }: Args) => ({ until: context.deadline, send: "deadline.passed" });
const after = (at: number, ms: number | null) => (ms === null ? null : at + ms);

export const systemMachine = setup({
  types: {} as { context: SystemContext; events: Stamped<SystemEvent> },
  actors: { timer, admitProposals: effect(), sweep: effect(), deliverNotifications: effect() },
  guards: {
    wasPaused: ({ context }) => context.paused,
    isRunning: stateIn({ gate: { open: "running" } }),
    storageFails: stateIn({ storage: "failing" }),
    hasPauses: ({ context }) => context.pauses.length > 0,
    isNews: ({ context, event }) => event.type === "credential.refused" && isNewPause(context, event.pause),
    wasCuedMeanwhile: ({ context }) => context.cuedMeanwhile,
    setsFirstDeadline: ({ context, event }) =>
      context.deadline === null && event.type === "drain.requested" && event.timeoutMs !== null,
  },
  actions: {
    noteConfig: assign(({ context, event }) => {
      if (event.type !== "config.loaded") return {};
      const configVersion = context.configVersion + (event.hash === context.configHash ? 0 : 1);
      return { configVersion, configHash: event.hash, overrides: event.overrides };
    }),
    noteDrain: assign(({ event }) =>
      event.type === "drain.requested"
        ? { deadline: after(event.at, event.timeoutMs), cancelTimeoutMs: event.cancelTimeoutMs }
        : {},
    ),
    noteCancelAll: assign(({ context, event }) =>
      event.type === "cancel_all.requested"
        ? { deadline: after(event.at, event.cancelTimeoutMs), cancelReason: event.reason }
        : { deadline: after(event.at, context.cancelTimeoutMs), cancelReason: "the drain timed out" },
    ),
    addPause: assign(({ context, event }) =>
      event.type === "credential.refused" ? withPause(context, event.pause) : {},
    ),
    dropEndedPauses: assign({ pauses: ({ context, event }) => context.pauses.filter(({ until }) => until > event.at) }),
    forgetRejection: assign(({ context, event }) =>
      event.type === "credential.worked"
        ? { rejectedLogins: context.rejectedLogins.filter((login) => !event.credentials.includes(login)) }
        : {},
    ),
    reportRefusal: order(),
    judgeAllowances: order(),
    /** Brings the source and workflow actors in line with the config, the overrides and the gate. */
    directChildren: order(),
    cancelAllRuns: order(),
    checkForActiveRuns: order(),
    reportStatus: order(),
    reportStopped: order(),
  },
}).createMachine({
  id: "system",
  context: {
    paused: false,
    overrides: [],
    configVersion: 0,
    configHash: "",
    deadline: null,
    cancelTimeoutMs: null,
    cancelReason: null,
    storageError: null,
    pauses: [],
    rejectedLogins: [],
    gatherUntil: null,
    cuedMeanwhile: false,
    nextSweepAt: null,
    nextDeliveryAt: null,
  },
  type: "parallel",
  states: {
    gate: {
      initial: "recovering",
      on: {
        restored: ".recovering",
        "handover.requested": ".stopped",
        "config.loaded": { actions: ["noteConfig", "directChildren"] },
        "overrides.changed": { actions: [assign({ overrides: ({ event }) => event.overrides }), "directChildren"] },
        "pause.requested": { actions: assign({ paused: true }) },
        "resume.requested": { actions: assign({ paused: false }) },
      },
      states: {
        recovering: {
          description: "Restores the stored actors. It waits for no source.",
          on: { "recovery.finished": "open" },
        },
        open: {
          initial: "running",
          on: {
            "drain.requested": { target: "draining", actions: "noteDrain" },
            "cancel_all.requested": "stopping",
          },
          states: {
            running: {
              entry: ["directChildren", "reportStatus"],
              always: { guard: "wasPaused", target: "paused" },
            },
            paused: {
              description: "Only manual starts.",
              entry: ["directChildren", "reportStatus"],
              always: { guard: not("wasPaused"), target: "running" },
            },
          },
        },
        draining: {
          description: "No starts; the active runs go on.",
          entry: ["directChildren", "reportStatus", "checkForActiveRuns"],
          invoke: { src: "timer", input: untilDeadline },
          on: {
            "runs.finished": "stopped",
            "deadline.passed": "stopping",
            "cancel_all.requested": "stopping",
            "drain.requested": { guard: "setsFirstDeadline", target: "draining", reenter: true, actions: "noteDrain" },
          },
        },
        stopping: {
          description: "Cancels every run and waits for its hooks.",
          entry: ["noteCancelAll", "directChildren", "reportStatus", "cancelAllRuns", "checkForActiveRuns"],
          invoke: { src: "timer", input: untilDeadline },
          on: {
            "runs.finished": "stopped",
            "deadline.passed": "stopped",
            "drain.requested": { guard: "setsFirstDeadline", target: "stopping", reenter: true, actions: "noteDrain" },
          },
        },
        stopped: {
          description: "What is still active is left for the next daemon to adopt.",
          entry: ["reportStatus", "reportStopped"],
        },
      },
    },

    storage: {
      initial: "writable",
      on: { restored: { target: ".writable", actions: assign({ storageError: null }) } },
      states: {
        writable: {
          on: {
            "storage.failed": { target: "failing", actions: assign({ storageError: ({ event }) => event.problem }) },
          },
        },
        failing: {
          description: "Commits fail, so nothing starts and no effect runs, except stopping a worker.",
          entry: "reportStatus",
          on: {
            "storage.healed": {
              target: "writable",
              actions: [assign({ storageError: null }), "directChildren", "reportStatus"],
            },
          },
        },
      },
    },

    credentials: {
      initial: "usable",
      on: {
        "credential.refused": [
          { guard: "isNews", target: ".paused", actions: ["addPause", "reportRefusal"] },
          { target: ".paused", actions: "addPause" },
        ],
        "credential.worked": { actions: "forgetRejection" },
      },
      states: {
        usable: { entry: "judgeAllowances" },
        paused: {
          description: "A usage limit or a rejected login holds back every workflow that uses the credential.",
          entry: "judgeAllowances",
          always: { guard: not("hasPauses"), target: "usable" },
          invoke: { src: "timer", input: ({ context }) => ({ until: firstPauseEnd(context), send: "pause.over" }) },
          on: {
            "pause.over": { target: "paused", reenter: true, actions: "dropEndedPauses" },
            "resume.requested": { target: "usable", actions: assign({ pauses: [] }) },
          },
        },
      },
    },

    admission: {
      initial: "idle",
      on: { "sources.asked": ".gathering", restored: ".idle" },
      states: {
        idle: { on: { "planning.cued": { guard: and(["isRunning", not("storageFails")]), target: "admitting" } } },
        gathering: {
          entry: assign({ gatherUntil: ({ event }) => event.at + GATHERING_MS }),
          invoke: { src: "timer", input: ({ context }) => ({ until: context.gatherUntil, send: "gathering.over" }) },
          on: { "sources.answered": "admitting", "gathering.over": "admitting" },
        },
        admitting: {
          description: "Takes the workflows' proposals by priority, and reserves those that pass every check.",
          entry: assign({ cuedMeanwhile: false }),
          invoke: { src: "admitProposals" },
          on: {
            "planning.cued": { guard: not("wasCuedMeanwhile"), actions: assign({ cuedMeanwhile: true }) },
            "planning.finished": [
              { guard: "wasCuedMeanwhile", target: "admitting", reenter: true },
              { target: "idle" },
            ],
          },
        },
      },
    },

    notifications: {
      initial: "waiting",
      states: {
        waiting: {
          invoke: { src: "timer", input: ({ context }) => ({ until: context.nextDeliveryAt, send: "delivery.due" }) },
          on: { "notification.queued": "delivering", "delivery.due": "delivering" },
        },
        delivering: {
          invoke: { src: "deliverNotifications" },
          on: {
            "delivery.finished": {
              target: "waiting",
              actions: assign({ nextDeliveryAt: ({ event }) => event.nextAt }),
            },
          },
        },
      },
    },

    retention: {
      initial: "waiting",
      on: {
        "recovery.finished": {
          target: ".waiting",
          actions: assign({ nextSweepAt: ({ event }) => event.at + FIRST_SWEEP_AFTER_MS }),
        },
      },
      states: {
        waiting: {
          invoke: { src: "timer", input: ({ context }) => ({ until: context.nextSweepAt, send: "sweep.due" }) },
          on: { "sweep.due": "sweeping" },
        },
        sweeping: {
          invoke: { src: "sweep" },
          on: {
            "sweep.finished": { target: "waiting", actions: assign({ nextSweepAt: ({ event }) => event.nextAt }) },
          },
        },
      },
    },
  },
});
