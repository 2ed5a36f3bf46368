import { SourceError } from "../../domain/errors.ts";
import type { Clock } from "../../domain/ports/clock.ts";
import type { Quota } from "../../domain/ports/source.ts";
import type { Reply } from "./exchange.ts";
import { createRateLimits, type Demand } from "./rate-limits.ts";

const MAX_IN_FLIGHT = 8;
/** A longer wait is the caller's, who can show it and keep it across a restart. */
const LONGEST_WAIT_MS = 10_000;

interface Ticket extends Demand {
  urgent: boolean;
  signal?: AbortSignal | undefined;
}

interface Waiter {
  ticket: Ticket;
  admit(): void;
  refuse(error: SourceError): void;
}

export type Queue = ReturnType<typeof createQueue>;

/** All requests that draw on one quota: urgent ones first, writes one at a time, none while a limit holds. */
export function createQueue(clock: Clock) {
  const limits = createRateLimits(clock);
  const urgent = new Set<Waiter>();
  const ordinary = new Set<Waiter>();
  let inFlight = 0;
  let writing = false;
  let cancelTimer = () => {};

  function admitWaiters(): void {
    cancelTimer();
    const now = clock.now();
    let wakeAt = Infinity;
    for (const line of [urgent, ordinary]) {
      for (const waiter of line) {
        if (inFlight >= MAX_IN_FLIGHT) return;
        const { ticket } = waiter;
        const readyAt = limits.readyAt(ticket);
        if (readyAt - now > LONGEST_WAIT_MS) {
          const message = `GitHub's rate limit allows no such request before ${new Date(readyAt).toISOString()}.`;
          waiter.refuse(
            new SourceError("rate_limited", message, { retryAfterMs: readyAt - now, outcomeUnknown: false }),
          );
        } else if (readyAt > now) {
          wakeAt = Math.min(wakeAt, readyAt);
        } else if (!(ticket.writes && writing)) {
          inFlight++;
          writing ||= ticket.writes;
          limits.spend(ticket);
          waiter.admit();
        }
      }
    }
    if (wakeAt < Infinity) cancelTimer = clock.at(wakeAt, admitWaiters);
  }

  function turnOf(ticket: Ticket): Promise<void> {
    return new Promise((resolve, reject) => {
      const line = ticket.urgent ? urgent : ordinary;
      const leave = () => {
        line.delete(waiter);
        ticket.signal?.removeEventListener("abort", callOff);
      };
      const waiter: Waiter = {
        ticket,
        admit() {
          leave();
          resolve();
        },
        refuse(error) {
          leave();
          reject(error);
        },
      };
      const callOff = () => {
        waiter.refuse(new SourceError("outage", "The request to GitHub was called off before it was sent."));
        admitWaiters();
      };
      if (ticket.signal?.aborted) return callOff();
      ticket.signal?.addEventListener("abort", callOff);
      line.add(waiter);
      admitWaiters();
    });
  }

  return {
    async send(ticket: Ticket, request: () => Promise<Reply>): Promise<Reply> {
      await turnOf(ticket);
      try {
        const reply = await request();
        limits.learn(ticket, reply);
        return reply;
      } finally {
        inFlight--;
        if (ticket.writes) writing = false;
        admitWaiters();
      }
    },
    quotas(): Omit<Quota, "identities">[] {
      const waiters = [...urgent, ...ordinary];
      return limits.gauges().map((gauge) => ({
        ...gauge,
        queued: waiters.filter(({ ticket }) => ticket.resource === gauge.resource).length,
      }));
    },
  };
}
