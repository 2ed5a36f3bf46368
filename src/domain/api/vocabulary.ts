import type { RunStatus, TriggerType } from "../records.ts";

export const FINAL_STATUSES = ["completed", "crashed", "start_error", "timed_out", "cancelled"] as const;

export const RUN_STATUSES = [
  "reserved",
  "starting",
  "running",
  "waiting",
  "cancelling",
  "finalizing",
  "recovery_pending",
  ...FINAL_STATUSES,
] as const satisfies RunStatus[];

export const TRIGGER_TYPES = ["source", "schedule", "manual", "unblock", "follow_up"] as const satisfies TriggerType[];
