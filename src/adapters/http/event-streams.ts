import type { Readable } from "node:stream";
import type { Daemon, LiveEvent } from "../../domain/ports/daemon.ts";
import type { History } from "../../domain/ports/history.ts";
import type { EventRecord } from "../../domain/records.ts";
import { Audience } from "./audience.ts";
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

/** The open server-sent event streams. The daemon is subscribed to only while there is one. */
export class EventStreams {
  /** By what they ask for. */
  private readonly audiences = new Map<string, Audience>();
  private stopListening: (() => void) | null = null;
  private readonly daemon: Daemon;
  private readonly history: History;

  constructor(daemon: Daemon, history: History) {
    this.daemon = daemon;
    this.history = history;
  }

  get size(): number {
    return this.audiences.values().reduce((sum, { clients }) => sum + clients.size, 0);
  }

  async open(runId: string | null, lastEventId: string | null, types?: string[]): Promise<Readable> {
    // Listening starts before the history is read, so that nothing falls between the two.
    const client = this.add(runId, types);
    const replays = types?.includes("run.event") ?? true;
    try {
      const { frames, seenUpTo } = await this.catchUp(runId, replays ? lastEventId : null);
      client.begin(frames, seenUpTo);
    } catch (error) {
      client.stream.destroy();
      throw error;
    }
    return client.stream;
  }

  close(): void {
    for (const [key, audience] of this.audiences) {
      audience.flush();
      for (const client of audience.clients) {
        this.remove(key, client);
        client.stream.end();
      }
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

  private add(runId: string | null, types: string[] | undefined): StreamClient {
    const key = JSON.stringify([runId, types]);
    const client = new StreamClient();
    this.audiences.getOrInsertComputed(key, () => new Audience(runId, types)).join(client);
    client.stream.once("close", () => this.remove(key, client));
    this.stopListening ??= this.listen();
    return client;
  }

  private remove(key: string, client: StreamClient): void {
    const clients = this.audiences.get(key)?.clients;
    if (clients?.delete(client) && clients.size === 0) this.audiences.delete(key);
    if (this.audiences.size > 0) return;
    this.stopListening?.();
    this.stopListening = null;
  }

  private listen(): () => void {
    const unsubscribe = this.daemon.subscribe((event) => {
      let shared: Frame | undefined;
      for (const audience of this.audiences.values()) {
        if (audience.wants(event)) audience.send((shared ??= liveFrame(event)));
      }
    });
    const heartbeat = setInterval(() => this.audiences.forEach((audience) => audience.send(HEARTBEAT)), HEARTBEAT_MS);
    return () => {
      unsubscribe();
      clearInterval(heartbeat);
    };
  }
}
