// What the system chart knows and hears, and its account of paused credentials.
import type { Override } from "../domain/overrides.ts";
import type { CredentialPause } from "../domain/restraints.ts";

export interface SystemContext {
  /** Kept through a drain and a restart. */
  paused: boolean;
  overrides: Override[];
  configVersion: number;
  configHash: string;
  /** When `draining` turns into `stopping`, or `stopping` gives up. */
  deadline: number | null;
  cancelTimeoutMs: number | null;
  cancelReason: string | null;
  storageError: string | null;
  pauses: CredentialPause[];
  /** Credentials that were rejected, and have not worked since. */
  rejectedLogins: string[];
  gatherUntil: number | null;
  cuedMeanwhile: boolean;
  nextSweepAt: number | null;
  nextDeliveryAt: number | null;
}

export type SystemEvent =
  | { type: "config.loaded"; hash: string; overrides: Override[] }
  | { type: "overrides.changed"; overrides: Override[] }
  | { type: "recovery.finished" | "pause.requested" | "resume.requested" | "handover.requested" }
  | { type: "drain.requested"; timeoutMs: number | null; cancelTimeoutMs: number | null }
  | { type: "cancel_all.requested"; reason: string; cancelTimeoutMs: number | null }
  | { type: "deadline.passed" | "runs.finished" }
  | { type: "storage.failed"; problem: string }
  | { type: "storage.healed" | "pause.over" }
  | { type: "credential.refused"; pause: CredentialPause; runId: string }
  | { type: "credential.worked"; credentials: string[] }
  | { type: "sources.asked" | "sources.answered" | "gathering.over" | "planning.cued" | "planning.finished" }
  | { type: "sweep.due" | "notification.queued" | "delivery.due" }
  | { type: "sweep.finished" | "delivery.finished"; nextAt: number | null };

export function isNewPause({ pauses, rejectedLogins }: SystemContext, { kind, credentials }: CredentialPause): boolean {
  const known = kind === "login" ? rejectedLogins : pauses.flatMap((pause) => pause.credentials);
  return credentials.some((credential) => !known.includes(credential));
}

export function withPause({ pauses, rejectedLogins }: SystemContext, pause: CredentialPause): Partial<SystemContext> {
  const isOutlasted = (other: CredentialPause) =>
    other.until <= pause.until && `${other.credentials}` === `${pause.credentials}`;
  return {
    pauses: [...pauses.filter((other) => !isOutlasted(other)), pause],
    rejectedLogins: pause.kind === "login" ? [...new Set([...rejectedLogins, ...pause.credentials])] : rejectedLogins,
  };
}

export function firstPauseEnd({ pauses }: SystemContext): number | null {
  return pauses.length > 0 ? Math.min(...pauses.map(({ until }) => until)) : null;
}
