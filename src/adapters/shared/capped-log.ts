import { truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Stream } from "../../domain/ports/executor.ts";
import { wholeCharacters } from "../../domain/worker/redaction.ts";
import { FILES, logFile, truncationMark } from "./data-layout.ts";
import { makePrivateDir, readAt, statOf, withFile, writeAt } from "./local-files.ts";

const TAIL_BYTES = 1024 * 1024;
/** Twice the tail, so that writes after the last checkpoint never overwrite what that checkpoint counts on. */
const RING_BYTES = 2 * TAIL_BYTES;

export interface LogPosition {
  size: number;
  /** Bytes that came after the cap. The newest of them wait in a ring file. */
  overflow: number;
}

/** One stream's log. Each write goes to a given position, so repeating it after a crash doubles nothing. */
export class CappedLog {
  private readonly file: string;
  private readonly ring: string;
  private readonly logDir: string;
  private readonly stream: Stream;

  constructor(jobDir: string, logDir: string, stream: Stream) {
    this.logDir = logDir;
    this.stream = stream;
    this.file = logFile(logDir, stream);
    this.ring = join(jobDir, `${FILES.rawPrefix}tail-${stream}`);
  }

  /** Takes a byte string; `room` is what is left of the cap. `added` is what the log file gained. */
  write(position: LogPosition, bytes: string, room: number): { position: LogPosition; added: Buffer } {
    if (position.overflow === 0 && bytes.length <= room) return this.append(position, bytes);
    const fitting = position.overflow > 0 ? 0 : wholeCharacters(bytes.slice(0, room));
    const excess = Buffer.from(bytes.slice(fitting), "latin1");
    const at = position.overflow % RING_BYTES;
    writeAt(this.ring, at, excess.subarray(0, RING_BYTES - at));
    if (at + excess.length > RING_BYTES) writeAt(this.ring, 0, excess.subarray(RING_BYTES - at));

    const grown = { size: position.size, overflow: position.overflow + excess.length };
    if (position.overflow > 0) return this.append(grown, "");
    const notice = "\n[adispatch: the log has reached its size limit; its last MiB is added when the process ends]\n";
    const written = this.append(grown, bytes.slice(0, fitting) + notice);
    writeFileSync(truncationMark(this.logDir, this.stream), "");
    return written;
  }

  /** Adds the end of what came after the cap. */
  close(position: LogPosition): { position: LogPosition; added: Buffer } {
    const { size, overflow } = position;
    if (overflow === 0) return this.append(position, "");
    const length = Math.min(overflow, TAIL_BYTES);
    const at = (overflow - length) % RING_BYTES;
    const ring = withFile(this.ring, "r", (fd) => readAt(fd, 0, RING_BYTES)).toString("latin1");
    const tail = (ring.slice(at) + ring.slice(0, at)).slice(0, length).replace(/^[\x80-\xbf]{1,3}/, "");
    const notice = overflow > tail.length ? `[adispatch: ${overflow - tail.length} bytes left out]\n` : "";
    return this.append({ size, overflow: 0 }, notice + tail);
  }

  private append(position: LogPosition, bytes: string) {
    const added = Buffer.from(bytes, "latin1");
    if (added.length === 0) return { position, added };
    const found = statOf(this.file)?.size;
    if (found === undefined) makePrivateDir(this.logDir);
    // Longer: a write that no checkpoint followed. Shorter: someone emptied or deleted the log.
    else if (found > position.size) truncateSync(this.file, position.size);
    writeAt(this.file, Math.min(found ?? 0, position.size), added);
    return { position: { ...position, size: position.size + added.length }, added };
  }
}
