import type { LiveEvent } from "../../domain/ports/daemon.ts";
import type { Row } from "../../domain/ports/store.ts";
import type { Committed } from "../durable/journal.ts";

type Status = Extract<LiveEvent, { type: "system.status" }>["payload"];

/** Tells subscribers what was committed. It does nothing while there are none. */
export class Feed {
  private readonly listeners = new Set<(event: LiveEvent) => void>();
  private lastStatus = "";

  get isWatched(): boolean {
    return this.listeners.size > 0;
  }

  subscribe(listener: (event: LiveEvent) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  publish(event: LiveEvent): void {
    for (const listener of this.listeners) listener(event);
  }

  publishCommit({ rows, events, transitions }: Committed, status: Status): void {
    for (const payload of events) this.publish({ type: "run.event", payload });
    for (const payload of transitions) this.publish({ type: "actor.transition", payload });
    for (const event of rows.flatMap(newsOf)) this.publish(event);
    const text = JSON.stringify(status);
    if (text !== this.lastStatus) this.publish({ type: "system.status", payload: status });
    this.lastStatus = text;
  }
}

function newsOf(row: Row): LiveEvent[] {
  switch (row.kind) {
    case "action":
      return [{ type: "run.action", payload: row.action }];
    case "block":
      return [{ type: row.block.active ? "block.created" : "block.cleared", payload: row.block }];
    case "notification":
      return [{ type: "notification", payload: row.notification }];
    default:
      return [];
  }
}
