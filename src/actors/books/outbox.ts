import type { NotificationEvent } from "../../domain/config/types.ts";
import { afterTry, newDelivery, summarise } from "../../domain/deliveries.ts";
import { type Delivery, iso, type NotificationRecord, type RunRecord } from "../../domain/records.ts";
import { SYSTEM } from "../addresses.ts";
import type { Core } from "../core.ts";

const MOST_AT_ONCE = 16;
const GOOD_NEWS: NotificationEvent[] = ["pull_request_opened", "retry_block_cleared"];

/** What every notification about a run carries. */
export function aboutRun({ id: runId, workflowId, sourceItemKey: itemKey, sourceUrl }: RunRecord) {
  return { runId, workflowId, itemKey, sourceUrl };
}

/** Notifications are committed with the change that they tell of, and delivered afterwards, at least once. */
export class Outbox {
  private readonly pending = new Map<number, NotificationRecord>();
  private readonly core: Core;

  constructor(core: Core) {
    this.core = core;
    for (const notification of core.store.pendingNotifications()) this.pending.set(notification.id, notification);
  }

  notify(eventType: NotificationEvent, text: string, payload: Record<string, unknown>): void {
    const { config, clock, store, logger } = this.core;
    logger[GOOD_NEWS.includes(eventType) ? "info" : "warn"](text, { event: eventType, ...payload });
    if (!config.notifications.on.includes(eventType)) return;
    const now = clock.now();
    const channels = config.notifications.channels.filter((channel) => channel.on.includes(eventType));
    const deliveries = channels.map((channel) => newDelivery(channel.id, now));
    const id = store.nextId("notification");
    this.queue({ id, eventType, text, payload, createdAt: iso(now), ...summarise(deliveries, now) });
  }

  find(id: number): NotificationRecord | null {
    return this.pending.get(id) ?? this.core.store.notification(id);
  }

  /** Gives each failed delivery a fresh round of tries. Returns whether there was one. */
  requeue(notification: NotificationRecord): boolean {
    if (!notification.deliveries.some((delivery) => delivery.state === "failed")) return false;
    const now = this.core.clock.now();
    const deliveries = notification.deliveries.map((delivery) =>
      delivery.state === "failed" ? newDelivery(delivery.channelId, now) : delivery,
    );
    this.queue(Object.assign(notification, summarise(deliveries, now)));
    return true;
  }

  /** Tries a batch of the deliveries that are due. */
  async deliverDue(): Promise<void> {
    const now = iso(this.core.clock.now());
    const due = [...this.pending.values()].flatMap((notification) =>
      notification.deliveries
        .filter(({ nextAttemptAt }) => nextAttemptAt !== null && nextAttemptAt <= now)
        .map((delivery) => ({ notification, delivery })),
    );
    // One that was queued in this very turn is not committed yet.
    await this.core.journal.stored();
    await Promise.all(due.slice(0, MOST_AT_ONCE).map((each) => this.deliver(each.notification, each.delivery)));
  }

  nextDueAt(): number | null {
    const [next] = [...this.pending.values()].flatMap((notification) => notification.nextAttemptAt ?? []).sort();
    return next ? Date.parse(next) : null;
  }

  private async deliver(notification: NotificationRecord, delivery: Delivery): Promise<void> {
    const { config, clock, deliver, logger } = this.core;
    const channel = config.notifications.channels.find(({ id }) => id === delivery.channelId);
    const result = channel
      ? await deliver(channel, notification)
      : { delivered: false, retryable: false, error: `channel ${delivery.channelId} is no longer configured` };
    const tried = afterTry(delivery, result, clock.now());
    if (tried.state === "failed") {
      const fields = { notificationId: notification.id, channelId: tried.channelId };
      logger.error(`Notification ${notification.id} did not reach ${tried.channelId}: ${tried.lastError}`, fields);
    }
    const deliveries = notification.deliveries.map((each) => (each === delivery ? tried : each));
    this.save(Object.assign(notification, summarise(deliveries, clock.now())));
  }

  private queue(notification: NotificationRecord): void {
    this.save(notification);
    if (this.pending.has(notification.id)) this.core.host.send(SYSTEM, { type: "notification.queued" });
  }

  private save(notification: NotificationRecord): void {
    if (notification.deliveryState === "pending") this.pending.set(notification.id, notification);
    else this.pending.delete(notification.id);
    this.core.journal.put(SYSTEM, `notification:${notification.id}`, { kind: "notification", notification });
  }
}
