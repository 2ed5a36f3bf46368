import type { LiveEvent } from "../../domain/ports/daemon.ts";
import { batchOf, type Frame, type StreamClient } from "./stream-client.ts";

/** Frames are gathered this long, so that a busy daemon makes a few writes for each client instead of thousands. */
const GATHER_MS = 40;
/** A crowd waits longer, so that all its clients together get at most 400 writes a second. */
const GATHER_MS_PER_CLIENT = 2.5;

/** The clients that ask for the same events, whose frames are gathered and joined once for all. */
export class Audience {
  readonly clients = new Set<StreamClient>();
  private readonly gathered: Frame[] = [];
  private readonly runId: string | null;
  private readonly types: string[] | undefined;

  constructor(runId: string | null, types: string[] | undefined) {
    this.runId = runId;
    this.types = types;
  }

  wants({ type, payload }: LiveEvent): boolean {
    if (this.types?.includes(type) === false) return false;
    return this.runId === null || type === "system.status" || ("runId" in payload && payload.runId === this.runId);
  }

  join(client: StreamClient): void {
    // What happened before it came is not for it.
    this.flush();
    this.clients.add(client);
  }

  send(frame: Frame): void {
    if (this.gathered.push(frame) > 1) return;
    setTimeout(() => this.flush(), Math.max(GATHER_MS, GATHER_MS_PER_CLIENT * this.clients.size)).unref();
  }

  flush(): void {
    if (this.gathered.length === 0) return;
    const batch = batchOf(this.gathered.splice(0));
    for (const client of this.clients) client.send(batch);
  }
}
