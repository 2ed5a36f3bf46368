import { MINUTE } from "../../domain/duration.ts";
import { SourceError, type SourceErrorKind } from "../../domain/errors.ts";
import { type Clock, sleepUntil } from "../../domain/ports/clock.ts";
import { type Exchange, nameOf, type Reply } from "./exchange.ts";

const RETRY_DELAYS_MS = [200, 1_000];
export const SECONDARY_LIMIT_WAIT_MS = MINUTE;

export function isFailure(error: unknown, ...kinds: SourceErrorKind[]): error is SourceError {
  return error instanceof SourceError && kinds.includes(error.kind);
}

/** Says nothing about the item: the same request may well succeed later. */
export function isPassing(error: unknown): error is SourceError {
  return isFailure(error, "outage", "rate_limited");
}

/** `null` where GitHub has no such thing, or none that this identity may see. */
export async function orNull<T>(reading: Promise<T>): Promise<T | null> {
  try {
    return await reading;
  } catch (error) {
    if (isFailure(error, "not_found")) return null;
    throw error;
  }
}

/** For requests that are safe to repeat. */
export async function retryingOutages<T>(clock: Clock, attempt: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  let outcomeUnknown = false;
  for (let failures = 0; ; failures++) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof SourceError)) throw error;
      outcomeUnknown ||= error.facts.outcomeUnknown === true;
      const delay = RETRY_DELAYS_MS[failures];
      if (error.kind !== "outage" || delay === undefined || signal?.aborted) {
        throw new SourceError(error.kind, error.message, { ...error.facts, outcomeUnknown });
      }
      await sleepUntil(clock, clock.now() + delay);
    }
  }
}

/** Both kinds of limit answer 403 or 429; GraphQL reports its primary limit with a 200. */
export function isRateLimit({ status, headers, body }: Reply): boolean {
  if (status === 200) {
    return (body as { errors?: { type?: string }[] } | undefined)?.errors?.[0]?.type === "RATE_LIMITED";
  }
  if (status !== 403) return status === 429;
  return "retry-after" in headers || headers["x-ratelimit-remaining"] === "0" || /rate limit/i.test(saidIn(body));
}

/** Until the quota is renewed. Measured against GitHub's own clock, which ours may not match. */
export function resetDelayOf({ headers }: Reply, now: number): number {
  const delay = Number(headers["x-ratelimit-reset"]) * 1000 - (Date.parse(headers.date ?? "") || now);
  return Number.isNaN(delay) ? SECONDARY_LIMIT_WAIT_MS : Math.max(delay, 1000);
}

export function retryAfterOf({ headers }: Reply): number | null {
  const seconds = Number(headers["retry-after"]);
  return Number.isNaN(seconds) ? null : Math.max(seconds, 1) * 1000;
}

/** Gives the reply back if it is a good one, and throws what it means otherwise. */
export function accepted(reply: Reply, request: Pick<Exchange, "method" | "path" | "writes">, identity: string): Reply {
  const { status } = reply;
  const readable = reply.body !== undefined || status === 204;
  if (status === 304 || (status < 300 && readable && !isRateLimit(reply))) return reply;

  const [kind, advice] = meaningOf(reply);
  const said = saidIn(reply.body);
  const message = `GitHub answered ${status}${said && ` (${said})`} to ${nameOf(request)} as identity "${identity}".`;
  const retryAfterMs = retryAfterOf(reply) ?? (kind === "rate_limited" ? SECONDARY_LIMIT_WAIT_MS : null);
  throw new SourceError(kind, advice ? `${message} ${advice}` : message, {
    status,
    outcomeUnknown: request.writes && kind === "outage",
    ...(retryAfterMs !== null && { retryAfterMs }),
  });
}

function meaningOf(reply: Reply): [SourceErrorKind, advice?: string] {
  const { status } = reply;
  if (isRateLimit(reply)) return ["rate_limited"];
  if (status < 300) return ["outage", "The reply is not JSON: check the identity's api_url and any proxy."];
  if (status < 400) return ["not_found", "The item was transferred, or the repository has a new name or owner."];
  if (status >= 500 || status === 408) return ["outage"];
  if (status === 401) return ["auth", "Check the identity's key or token."];
  if (status === 403) {
    const needed = reply.headers["x-accepted-github-permissions"];
    return ["forbidden", needed ? `It needs the permission ${needed}.` : "Check the identity's permissions."];
  }
  // A retired API version is a 410 too, and must not pass for a deleted issue.
  if (/api.?version/i.test(saidIn(reply.body))) return ["invalid", "Set the identity's api_version to one it has."];
  if (status === 404) return ["not_found", "It does not exist, or the identity has no access to it."];
  return [status === 410 ? "not_found" : "invalid"];
}

function saidIn(body: unknown): string {
  const { message, errors } = (body ?? {}) as { message?: unknown; errors?: unknown };
  const details = Array.isArray(errors) ? errors.map((error) => error?.message ?? error) : [errors];
  return [message, ...details]
    .filter((part) => typeof part === "string")
    .join(": ")
    .slice(0, 300);
}
