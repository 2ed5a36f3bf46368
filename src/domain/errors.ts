/** A request that the daemon turns down. The HTTP adapter knows each code's status. */
export class Refusal extends Error {
  readonly code: string;
  readonly details: Record<string, unknown> | undefined;

  constructor(code: string, message: string, details?: Record<string, unknown>) {
    super(message);
    this.code = code;
    this.details = details;
  }
}

export type SourceErrorKind =
  /** The source cannot be reached or answers 5xx. Worth trying again, and never the item's fault. */
  "outage" | "rate_limited" | "auth" | "forbidden" | "not_found" | "invalid";

interface FailureFacts {
  status?: number;
  retryAfterMs?: number;
  /** A write may have gone through, though no answer says so. */
  outcomeUnknown?: boolean;
}

/** Every failure of a source or of its credentials. The message names the cause and holds no secret. */
export class SourceError extends Error {
  readonly kind: SourceErrorKind;
  readonly facts: FailureFacts;

  constructor(kind: SourceErrorKind, message: string, facts: FailureFacts = {}) {
    super(message);
    this.kind = kind;
    this.facts = facts;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
