// How a workflow's place in its schedule moves, and what is recorded on the way.
import type { Trigger } from "./config/types.ts";
import { slotsBetween } from "./cron.ts";
import { MINUTE } from "./duration.ts";
import type { FiringDecision } from "./records.ts";

export type CronTrigger = Extract<Trigger, { type: "schedule" }>;

/** A slot that is handled later than this is missed. */
export const SLOT_TOLERANCE_MS = MINUTE;
const MOST_MISSED_RECORDED = 100;

export interface Firing {
  slot: number;
  decision: FiringDecision;
  reason: string | null;
  runId?: string;
}

const SERIES: FiringDecision[] = [
  "skipped_disabled",
  "skipped_paused",
  "skipped_not_ready",
  "skipped_draining",
  "skipped_budget",
  "skipped_usage_limit",
  "skipped_outside_hours",
];

/** Only the first slot of such a series is recorded, or a paused `* * * * *` would flood the history. */
export function startsSeries(decision: FiringDecision): boolean {
  return SERIES.includes(decision);
}

export function missedReason(wasDown: boolean): string {
  return wasDown
    ? "slot passed while the orchestrator was not running"
    : "slot passed before it could be handled (suspend, clock change, or a slow condition)";
}

/** The newest due slot, and the older ones, which are missed whatever their age. */
export function dueSlots(
  schedule: CronTrigger,
  cursor: number,
  now: number,
  reason: string,
): { newest: number | null; missed: Firing[] } {
  const due = slotsBetween(schedule, cursor, now, MOST_MISSED_RECORDED + 1);
  const newest = due.slots.at(-1) ?? null;
  const newestIsMissedToo = newest !== null && now - newest > SLOT_TOLERANCE_MS;
  const earlier = due.slots.slice(0, -1);
  const recorded = earlier.slice(-(MOST_MISSED_RECORDED - (newestIsMissedToo ? 1 : 0)));
  const unrecorded = due.older + earlier.length - recorded.length;
  const missed = recorded.map((slot, index): Firing => {
    const note = index === 0 && unrecorded > 0 ? ` (+${unrecorded} older missed slot(s) not recorded)` : "";
    return { slot, decision: "skipped_missed", reason: reason + note };
  });
  return { newest, missed };
}
