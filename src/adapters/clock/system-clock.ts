import type { Clock } from "../../domain/ports/clock.ts";

// Timers count elapsed time, not wall time, so a suspend or a clock step is noticed only by looking again.
const LONGEST_SLEEP_MS = 15_000;

export function systemClock(): Clock {
  // One timer per instant, so that cron workflows on the same slot are all proposed in the same turn.
  const alarms = new Map<number, { callbacks: Set<() => void>; timer: NodeJS.Timeout }>();

  function arm(instant: number): NodeJS.Timeout {
    return setTimeout(ring, Math.min(Math.max(instant - Date.now(), 0), LONGEST_SLEEP_MS), instant);
  }

  function ring(instant: number): void {
    const alarm = alarms.get(instant);
    if (!alarm) return;
    if (Date.now() < instant) {
      alarm.timer = arm(instant);
      return;
    }
    alarms.delete(instant);
    for (const callback of alarm.callbacks) callback();
  }

  return {
    now: () => Date.now(),
    defer: (callback) => void setImmediate(callback),
    at(instant, callback) {
      const alarm = alarms.getOrInsertComputed(instant, () => ({ callbacks: new Set(), timer: arm(instant) }));
      const entry = () => callback();
      alarm.callbacks.add(entry);
      return () => {
        alarm.callbacks.delete(entry);
        if (alarm.callbacks.size > 0 || alarms.get(instant) !== alarm) return;
        clearTimeout(alarm.timer);
        alarms.delete(instant);
      };
    },
  };
}
