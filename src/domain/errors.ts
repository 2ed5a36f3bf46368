/** A request that the daemon turns down. The HTTP adapter knows each code's status. */
export class Refusal extends Error {
  constructor(
    readonly code: string,
    message: string,
    readonly details?: Record<string, unknown>,
  ) {
    super(message);
  }
}

export type SourceErrorKind =
  /** The source cannot be reached or answers 5xx. Worth trying again, and never the item's fault. */
  "outage" | "rate_limited" | "auth" | "forbidden" | "not_found" | "invalid";

/** Every failure of a source or of its credentials. The message names the cause and holds no secret. */
export class SourceError extends Error {
  constructor(
    readonly kind: SourceErrorKind,
    message: string,
    readonly facts: {
      status?: number;
      retryAfterMs?: number;
      /** A write may have gone through, though no answer says so. */
      outcomeUnknown?: boolean;
    } = {},
  ) {
    super(message);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
