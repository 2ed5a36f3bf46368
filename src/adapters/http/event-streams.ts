import type { Readable } from "node:stream";
import type { Daemon, LiveEvent } from "../../domain/ports/daemon.ts";
import type { History } from "../../domain/ports/history.ts";
import type { EventRecord } from "../../domain/records.ts";
import { toAction } from "./run-shapes.ts";
import { StreamClient, type Frame } from "./stream-client.ts";

const MAX_REPLAY = 5000;
const HEARTBEAT_MS = 15_000;
const HEARTBEAT: Frame = { bytes: Buffer.from(": heartbeat\n\n") };

function frame(type: string, payload: object, id?: number, time = new Date().toISOString()): Frame {
  const idLine = id === undefined ? "" : `id: ${id}\n`;
  return {
    id,
    bytes: Buffer.from(`${idLine}event: ${type}\ndata: ${JSON.stringify({ type, time, id, payload })}\n\n`),
  };
}

function storedFrame(event: EventRecord): Frame {
  return frame("run.event", event, event.id, event.timestamp);
}

function liveFrame({ type, payload }: LiveEvent): Frame {
  if (type === "run.event") return storedFrame(payload);
  return frame(type, type === "run.action" ? toAction(payload) : payload);
}

function concerns({ type, payload }: LiveEvent, runId: string | null): boolean {
  return runId === null || type === "system.status" || ("runId" in payload && payload.runId === runId);
}

/** The open server-sent event streams. The daemon is subscribed to only while there is one. */
export class EventStreams {
  private readonly clients = new Set<StreamClient>();
  private stopListening: (() => void) | null = null;
  private readonly daemon: Daemon;
  private readonly history: History;

  constructor(daemon: Daemon, history: History) {
    this.daemon = daemon;
    this.history = history;
  }

  get size(): number {
    return this.clients.size;
  }

  async open(runId: string | null, lastEventId: string | null, types?: string[]): Promise<Readable> {
    // Listening starts before the history is read, so that nothing falls between the two.
    const client = new StreamClient(runId, types);
    this.add(client);
    try {
      const { frames, seenUpTo } = await this.catchUp(runId, client.wants("run.event") ? lastEventId : null);
      client.begin(frames, seenUpTo);
    } catch (error) {
      client.stream.destroy();
      throw error;
    }
    return client.stream;
  }

  close(): void {
    for (const client of this.clients) {
      this.remove(client);
      client.end();
    }
  }

  private async catchUp(runId: string | null, lastEventId: string | null) {
    const newest = await this.history.lastEventId();
    const opening = (replayed: number) => [
      { bytes: Buffer.from("retry: 3000\n\n") },
      frame("stream.open", { lastEventId: newest, replayed }),
    ];
    const reset = (reason: string) => ({
      frames: [...opening(0), frame("stream.reset", { reason, lastEventId: newest })],
      seenUpTo: 0,
    });

    if (lastEventId === null) return { frames: opening(0), seenUpTo: 0 };
    const seen = Number(lastEventId);
    if (!/^\d+$/.test(lastEventId) || seen > newest) return reset("unknown_last_event_id");
    const missed = await this.history.eventsAfter(seen, runId, MAX_REPLAY + 1);
    if (missed.length > MAX_REPLAY) return reset("too_many_missed_events");
    return { frames: [...opening(missed.length), ...missed.map(storedFrame)], seenUpTo: missed.at(-1)?.id ?? seen };
  }

  private add(client: StreamClient): void {
    this.clients.add(client);
    client.stream.once("close", () => this.remove(client));
    this.stopListening ??= this.listen();
  }

  private remove(client: StreamClient): void {
    this.clients.delete(client);
    if (this.clients.size > 0) return;
    this.stopListening?.();
    this.stopListening = null;
  }

  private listen(): () => void {
    const unsubscribe = this.daemon.subscribe((event) => {
      let shared: Frame | undefined;
      for (const client of this.clients) {
        if (client.wants(event.type) && concerns(event, client.runId)) client.send((shared ??= liveFrame(event)));
      }
    });
    const heartbeat = setInterval(() => this.clients.forEach((client) => client.send(HEARTBEAT)), HEARTBEAT_MS);
    return () => {
      unsubscribe();
      clearInterval(heartbeat);
    };
  }
}
