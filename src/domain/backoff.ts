import { MINUTE } from "./duration.ts";

const LONGEST_BACKOFF_MS = 10 * MINUTE;

/** One polling interval at first, doubling from the second failure on, and ten minutes at most. */
export function backoffMs(pollingIntervalMs: number, failures: number): number {
  return Math.min(pollingIntervalMs * 2 ** Math.max(failures - 1, 0), LONGEST_BACKOFF_MS);
}
