import { PassThrough } from "node:stream";

const MIB = 1024 * 1024;
const MAX_LAG_BYTES = MIB;
/** One commit can publish more than the lag limit at once, so a client gets a moment to take a burst. */
const CATCH_UP_MS = 1000;
const MAX_BURST_BYTES = 16 * MIB;
/** Frames are gathered this long, so that a busy daemon makes a few writes for each client instead of thousands. */
const GATHER_MS = 40;

export interface Frame {
  /** Of a stored event. */
  id?: number;
  bytes: Buffer;
}

/** One listener's queue. Its stream is destroyed when it falls too far behind; it can then reconnect and replay. */
export class StreamClient {
  readonly stream = new PassThrough();
  /** Live frames that came while the replay was being read. */
  private held: Frame[] | null = [];
  private readonly gathered: Buffer[] = [];
  private seenUpTo = 0;
  /** The replay does not count as lag until it has been taken. */
  private replayBytes = 0;
  private catchingUp = false;
  readonly runId: string | null;
  private readonly types: string[] | undefined;

  constructor(runId: string | null, types?: string[]) {
    this.runId = runId;
    this.types = types;
  }

  wants(type: string): boolean {
    return this.types?.includes(type) ?? true;
  }

  begin(replay: Frame[], seenUpTo: number): void {
    if (!this.stream.writable) return;
    const held = this.held ?? [];
    this.held = null;
    this.seenUpTo = seenUpTo;
    const bytes = Buffer.concat(replay.map((frame) => frame.bytes));
    if (!this.stream.write(bytes)) {
      this.replayBytes = bytes.length;
      this.stream.once("drain", () => (this.replayBytes = 0));
    }
    for (const frame of held) this.send(frame);
  }

  send(frame: Frame): void {
    if (this.held) return void this.held.push(frame);
    if (!this.stream.writable || (frame.id !== undefined && frame.id <= this.seenUpTo)) return;
    if (this.gathered.push(frame.bytes) === 1) setTimeout(() => this.flush(), GATHER_MS).unref();
  }

  end(): void {
    this.flush();
    this.stream.end();
  }

  private flush(): void {
    if (this.gathered.length === 0 || !this.stream.writable) return;
    this.stream.write(Buffer.concat(this.gathered.splice(0)));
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
