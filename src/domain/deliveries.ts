import type { DeliveryResult } from "./ports/notifier.ts";
import { type Delivery, iso, type NotificationRecord } from "./records.ts";

const WAITS_MS = [5_000, 30_000, 120_000, 600_000, 1_800_000];

export function newDelivery(channelId: string, now: number): Delivery {
  return { channelId, state: "pending", attempts: 0, lastError: null, nextAttemptAt: iso(now), deliveredAt: null };
}

export function afterTry(delivery: Delivery, result: DeliveryResult, now: number): Delivery {
  const tried = { ...delivery, attempts: delivery.attempts + 1, nextAttemptAt: null };
  if (result.delivered) return { ...tried, state: "delivered", lastError: null, deliveredAt: iso(now) };
  const wait = result.retryable ? WAITS_MS[delivery.attempts] : undefined;
  if (wait === undefined) return { ...tried, state: "failed", lastError: result.error };
  return { ...tried, lastError: result.error, nextAttemptAt: iso(now + Math.max(wait, result.retryAfterMs ?? 0)) };
}

/** The notification's own delivery fields. With no channel to go to, it counts as delivered to the log. */
export function summarise(
  deliveries: Delivery[],
  now: number,
): Omit<NotificationRecord, "id" | "eventType" | "text" | "payload" | "createdAt"> {
  const has = (state: Delivery["state"]) => deliveries.some((delivery) => delivery.state === state);
  const deliveryState = has("pending") ? "pending" : has("failed") ? "failed" : "delivered";
  return {
    deliveries,
    deliveryState,
    attempts: Math.max(0, ...deliveries.map((delivery) => delivery.attempts)),
    lastError: deliveries.find((delivery) => delivery.lastError)?.lastError ?? null,
    nextAttemptAt: deliveries.flatMap((delivery) => delivery.nextAttemptAt ?? []).sort()[0] ?? null,
    deliveredAt: deliveryState === "delivered" ? iso(now) : null,
  };
}
