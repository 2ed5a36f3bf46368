import type { Channel } from "../config/types.ts";
import type { NotificationRecord } from "../records.ts";

export type DeliveryResult =
  | { delivered: true }
  | { delivered: false; error: string; retryable: boolean; retryAfterMs?: number };

/** One try at one channel. Never throws; an error holds no part of a secret URL or header. */
export type Deliver = (channel: Channel, notification: NotificationRecord) => Promise<DeliveryResult>;
