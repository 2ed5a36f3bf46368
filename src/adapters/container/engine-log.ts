// For an image without a shell: the engine records the output, and the daemon copies it to the spool from there.
import { hash } from "node:crypto";
import { once } from "node:events";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Stream } from "../../domain/ports/executor.ts";
import { FILES } from "../shared/data-layout.ts";
import { readIfPresent, replaceFile, statOf, writeAt } from "../shared/local-files.ts";
import { SEGMENT_BYTES } from "../shared/segment-script.ts";
import { newestSegment, segmentFile } from "../shared/segments.ts";
import type { ContainerJob } from "./container-job.ts";
import type { Engine } from "./engine.ts";

const HEAD_BYTES = 4096;
const LAST_WORDS_MS = 100;
const DIVERGED = "The engine's log outgrew its limit while it was not being read. Output may be missing or repeated.";

/** How the engine's log of a stream begins, and the segment in which that was put. */
interface Origin {
  segment: number;
  length: number;
  hash: string;
}

const hashOf = (bytes: Buffer) => hash("sha256", bytes);

/**
 * Reads the engine's log from its start and adds what the spool lacks. Gives whether it got to the end. A log that has
 * been cut meanwhile begins differently, and is taken whole, unless `onlyIfUncut`.
 */
export async function copyEngineLog(
  container: ContainerJob,
  { follow, onlyIfUncut }: { follow: boolean; onlyIfUncut: boolean },
  signal: AbortSignal,
): Promise<boolean> {
  // The client's own words come on the stream that carries the job's stderr.
  const args = ["--log-level=fatal", "logs", ...(follow ? ["--follow"] : []), container.name];
  const child = container.engine.stream(args, signal);
  const copies = [
    copyStream(container, "stdout", child.stdout, onlyIfUncut),
    copyStream(container, "stderr", withoutLastWords(child), onlyIfUncut),
  ];
  try {
    const [[code]] = await Promise.all([once(child, "close"), ...copies]);
    return code === 0;
  } catch {
    child.kill("SIGKILL");
    await Promise.allSettled(copies);
    return false;
  }
}

/** A client that fails says why and exits. Output that is dropped along with that is read again by the next one. */
async function* withoutLastWords(child: ReturnType<Engine["stream"]>): AsyncIterable<Buffer> {
  for await (const bytes of child.stderr as AsyncIterable<Buffer>) {
    if (child.exitCode === null && bytes.length < HEAD_BYTES) await sleep(LAST_WORDS_MS);
    if (!child.exitCode) yield bytes;
  }
}

async function copyStream(
  container: ContainerJob,
  stream: Stream,
  source: AsyncIterable<Buffer>,
  onlyIfUncut: boolean,
) {
  const { spoolDir } = container;
  const originFile = join(container.dir, `${FILES.rawPrefix}origin.${stream}`);
  let origin = JSON.parse(readIfPresent(originFile) ?? "null") as Origin | null;
  let segment = newestSegment(spoolDir, stream);
  let size = statOf(segmentFile(spoolDir, stream, segment))?.size ?? 0;
  let toSkip = origin ? (segment - origin.segment) * SEGMENT_BYTES + size : 0;
  let head: Buffer | null = Buffer.alloc(0);

  for await (let bytes of source) {
    if (head) {
      bytes = head = Buffer.concat([head, bytes]);
      if (head.length < (origin?.length ?? 0)) continue;
      if (origin && hashOf(head.subarray(0, origin.length)) !== origin.hash) {
        if (onlyIfUncut) throw new Error(DIVERGED);
        container.note({ loss: DIVERGED });
        [origin, toSkip, segment, size] = [null, 0, size > 0 ? segment + 1 : segment, 0];
      }
      const first = head.subarray(0, HEAD_BYTES);
      if (!origin) replaceFile(originFile, JSON.stringify({ segment, length: first.length, hash: hashOf(first) }));
      head = null;
    }
    const skipped = Math.min(toSkip, bytes.length);
    toSkip -= skipped;
    for (let rest = bytes.subarray(skipped); rest.length > 0;) {
      if (size === SEGMENT_BYTES) [segment, size] = [segment + 1, 0];
      const piece = rest.subarray(0, SEGMENT_BYTES - size);
      writeAt(segmentFile(spoolDir, stream, segment), size, piece);
      size += piece.length;
      rest = rest.subarray(piece.length);
    }
  }
}
