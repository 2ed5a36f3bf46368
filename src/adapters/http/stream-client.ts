import { PassThrough } from "node:stream";

const MIB = 1024 * 1024;
const MAX_LAG_BYTES = MIB;
/** One commit can publish more than the lag limit at once, so a client gets a moment to take a burst. */
const CATCH_UP_MS = 1000;
const MAX_BURST_BYTES = 16 * MIB;

export interface Frame {
  /** Of a stored event. */
  id?: number;
  bytes: Buffer;
}

/** Frames that go out together. Clients that ask for the same share one. */
export interface Batch {
  frames: Frame[];
  bytes: Buffer;
  /** Of its first stored event. */
  firstId: number;
}

export function batchOf(frames: Frame[]): Batch {
  const firstId = frames.find(({ id }) => id !== undefined)?.id ?? Infinity;
  return { frames, firstId, bytes: Buffer.concat(frames.map((frame) => frame.bytes)) };
}

/** One listener's queue. Its stream is destroyed when it falls too far behind; it can then reconnect and replay. */
export class StreamClient {
  readonly stream = new PassThrough();
  /** Live frames that came while the replay was being read. */
  private held: Batch[] | null = [];
  private seenUpTo = 0;
  /** The replay does not count as lag until it has been taken. */
  private replayBytes = 0;
  private catchingUp = false;

  begin(replay: Frame[], seenUpTo: number): void {
    if (!this.stream.writable) return;
    const held = this.held ?? [];
    this.held = null;
    this.seenUpTo = seenUpTo;
    const { bytes } = batchOf(replay);
    if (!this.stream.write(bytes)) {
      this.replayBytes = bytes.length;
      this.stream.once("drain", () => (this.replayBytes = 0));
    }
    for (const batch of held) this.send(batch);
  }

  send(batch: Batch): void {
    if (this.held) return void this.held.push(batch);
    if (!this.stream.writable) return;
    const isNew = (id = Infinity) => id > this.seenUpTo;
    this.stream.write((isNew(batch.firstId) ? batch : batchOf(batch.frames.filter(({ id }) => isNew(id)))).bytes);
    if (this.lag > MAX_BURST_BYTES) this.stream.destroy();
    else if (this.lag > MAX_LAG_BYTES && !this.catchingUp) this.dropUnlessCaughtUp();
  }

  private get lag(): number {
    return this.stream.writableLength - this.replayBytes;
  }

  private dropUnlessCaughtUp(): void {
    this.catchingUp = true;
    setTimeout(() => {
      this.catchingUp = false;
      if (this.lag > MAX_LAG_BYTES) this.stream.destroy();
    }, CATCH_UP_MS).unref();
  }
}
