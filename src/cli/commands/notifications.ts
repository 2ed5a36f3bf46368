import type * as Api from "../../domain/api/replies.ts";
import { connect, path } from "../client.ts";
import { commandLine } from "../command-line.ts";
import type { Context, Exit } from "../context.ts";
import { bad, print, report, tell } from "../output.ts";
import { printTable } from "../table.ts";
import { relativeTime } from "../words.ts";

export async function notifications(context: Context & { state?: string; limit: number }): Exit {
  const { state, limit } = context;
  const reply = await (await connect(context)).get<Api.NotificationList>("/notifications", { state, limit });
  report(context, reply, ({ notifications }) => {
    if (notifications.length === 0) return print("No notifications.");
    printTable(
      ["id", "when", "event", "delivery", "text"],
      notifications.map((it) => [it.id, relativeTime(it.createdAt), it.eventType, deliveryOf(it), it.text]),
    );
    const failed = notifications.find(({ deliveryState }) => deliveryState === "failed");
    if (failed) tell(`Send one again with: ${commandLine(context, "resend", `${failed.id}`)}`);
  });
}

function deliveryOf({ deliveries, deliveryState, lastError }: Api.Notification) {
  if (deliveries.length === 0) return "no channel";
  return lastError && deliveryState !== "delivered" ? bad(`${deliveryState}: ${lastError}`) : deliveryState;
}

export async function resend(context: Context, id: string): Exit {
  const reply = await (await connect(context)).post<Api.NotificationRequeued>(path`/notifications/${id}/retry`);
  report(context, reply, ({ requeued }) =>
    print(requeued ? `Sending notification ${id} again.` : `Notification ${id} has no failed delivery.`),
  );
}
