import { MINUTE } from "../../domain/duration.ts";
import { Refusal } from "../../domain/errors.ts";

const WINDOW_MS = 5 * MINUTE;
const MOST_KEYS = 10_000;
const MOST_WAITING = 16;

/** Limits failed logins, and the work that they cause. */
export class Throttle {
  /** In the order in which their windows began. */
  private readonly tallies = new Map<string, { count: number; until: number }>();
  private last: Promise<unknown> = Promise.resolve();
  private waiting = 0;

  /**
   * Counts an attempt as failed before it is checked, so that a burst cannot outrun the limits. The function that it
   * gives takes that back.
   */
  attempt(limits: [key: string, most: number][]): () => void {
    const now = Date.now();
    for (const [key, { until }] of this.tallies) {
      if (until > now && this.tallies.size < MOST_KEYS) break;
      this.tallies.delete(key);
    }
    for (const [key, most] of limits) {
      const tally = this.tallies.get(key);
      if (tally && tally.count >= most) throw tooMany(tally.until - now);
    }
    if (this.waiting >= MOST_WAITING) throw tooMany(5000);
    const counted = limits.map(([key]) => {
      const tally = this.tallies.getOrInsert(key, { count: 0, until: now + WINDOW_MS });
      tally.count++;
      return tally;
    });
    return () => counted.forEach((tally) => tally.count--);
  }

  /** One hash at a time leaves the thread pool's other threads to the daemon's file work. */
  inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    this.waiting++;
    const result = this.last.then(work).finally(() => this.waiting--);
    this.last = result.catch(() => {});
    return result;
  }
}

function tooMany(waitMs: number): Refusal {
  const retryAfterSeconds = Math.max(1, Math.ceil(waitMs / 1000));
  return new Refusal("too_many_attempts", `Too many login attempts. Try again in ${retryAfterSeconds} s.`, {
    retryAfterSeconds,
  });
}
