import { HOUR, MINUTE } from "../../domain/duration.ts";
import type { Clock } from "../../domain/ports/clock.ts";
import type { Quota } from "../../domain/ports/source.ts";
import type { Reply } from "./exchange.ts";
import { isRateLimit, resetDelayOf, retryAfterOf, SECONDARY_LIMIT_WAIT_MS } from "./failures.ts";

export interface Demand {
  resource: Quota["resource"];
  /** The endpoint, without what varies between calls of it. */
  route: string;
  writes: boolean;
}

/** At most `allowed` uses in any span of `spanMs`. */
class Window {
  private readonly uses: number[] = [];
  private readonly allowed: number;
  private readonly spanMs: number;

  constructor(allowed: number, spanMs: number) {
    this.allowed = allowed;
    this.spanMs = spanMs;
  }

  readyAt(): number {
    return this.uses.length < this.allowed ? 0 : this.uses[0]! + this.spanMs;
  }

  use(now: number): void {
    if (this.uses.push(now) > this.allowed) this.uses.shift();
  }
}

/** When GitHub takes the next request: by what it has said, and by the secondary limits, for which it has no gauge. */
export function createRateLimits(clock: Clock) {
  const primary = new Map<Demand["resource"], { limit: number | null; remaining: number | null; resetAt: number }>();
  const writeWindows = [new Window(80, MINUTE), new Window(500, HOUR)];
  const readWindows = new Map<string, Window>();
  let pausedUntil = 0;
  let strikes = 0;

  function windowsOf({ writes, route }: Demand): Window[] {
    if (writes) return writeWindows;
    return [readWindows.getOrInsertComputed(route, () => new Window(900, MINUTE))];
  }

  function readyAt(resource: Demand["resource"], windows: Window[]): number {
    const quota = primary.get(resource);
    return Math.max(pausedUntil, quota?.remaining === 0 ? quota.resetAt : 0, ...windows.map((w) => w.readyAt()));
  }

  return {
    readyAt: (demand: Demand) => readyAt(demand.resource, windowsOf(demand)),

    spend(demand: Demand): void {
      for (const window of windowsOf(demand)) window.use(clock.now());
    },

    learn({ resource }: Demand, reply: Reply): void {
      const now = clock.now();
      const { "x-ratelimit-limit": limit, "x-ratelimit-remaining": remaining } = reply.headers;
      // A 401 carries the figures for anonymous callers.
      if (reply.status === 401) return;
      if (remaining !== undefined) {
        const resetAt = now + resetDelayOf(reply, now);
        primary.set(resource, { limit: Number(limit) || null, remaining: Number(remaining), resetAt });
      } else if (!primary.has(resource)) {
        primary.set(resource, { limit: null, remaining: null, resetAt: 0 });
      }

      // Replies to requests that were already under way belong to the pause that has begun.
      const paused = now < pausedUntil;
      if (!isRateLimit(reply)) {
        if (!paused) strikes = 0;
        return;
      }
      const asked = retryAfterOf(reply);
      if (asked !== null) pausedUntil = Math.max(pausedUntil, now + asked);
      else if (remaining !== "0" && !paused) {
        pausedUntil = now + Math.min(SECONDARY_LIMIT_WAIT_MS * 2 ** strikes++, HOUR);
      }
    },

    gauges(): Omit<Quota, "identities" | "queued">[] {
      const ahead = (instant: number) => (instant > clock.now() ? new Date(instant).toISOString() : null);
      return [...primary].map(([resource, { limit, remaining, resetAt }]) => ({
        resource,
        limit,
        remaining: resetAt > clock.now() ? remaining : limit,
        resetAt: ahead(resetAt),
        waitingUntil: ahead(readyAt(resource, resource === "core" ? [...writeWindows, ...readWindows.values()] : [])),
      }));
    },
  };
}
