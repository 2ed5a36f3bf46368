import type { Stream } from "../../domain/ports/executor.ts";
import { FILES, STREAMS } from "./data-layout.ts";
import { namesIn, readUntrusted, removeFile, statOf } from "./local-files.ts";
import type { RawOutput } from "./output-pump.ts";
import { SEGMENT_BYTES } from "./segment-script.ts";

export interface SegmentPlace {
  segment: number;
  position: number;
}

/** Shared by all jobs: its content is copied out before anything else runs. */
const buffer = Buffer.allocUnsafe(64 * 1024);

const segmentPrefix = (stream: Stream) => `${FILES.rawPrefix}${stream}.`;
export const segmentFile = (jobDir: string, stream: Stream, segment: number) =>
  `${jobDir}/${segmentPrefix(stream)}${segment}`;

/** The wrapper's numbered output files. One is complete when the next exists. A worker may have tampered with them. */
export function segmentsIn(jobDir: string): RawOutput<SegmentPlace> {
  const readFrom = (stream: Stream, { segment, position }: SegmentPlace) => {
    const path = segmentFile(jobDir, stream, segment);
    if (Math.min(statOf(path)?.size ?? 0, SEGMENT_BYTES) <= position) return null;
    const { length } = readUntrusted(path, position, buffer.length, buffer);
    return length
      ? { bytes: buffer.toString("latin1", 0, length), next: { segment, position: position + length } }
      : null;
  };
  return {
    start: { segment: 0, position: 0 },
    read(stream, from) {
      const chunk = readFrom(stream, from);
      if (chunk || from.position + from.segment === 0) return chunk;
      if (!statOf(segmentFile(jobDir, stream, from.segment + 1))) return null;
      // Its last bytes may have come between the two looks.
      return readFrom(stream, from) ?? { bytes: "", next: { segment: from.segment + 1, position: 0 } };
    },
    discard(stream, { segment }) {
      // More than one is left if a checkpoint failed, or a daemon died before it got here.
      let oldest = segment;
      while (oldest > 0 && statOf(segmentFile(jobDir, stream, oldest - 1))?.isFile()) oldest -= 1;
      for (; oldest < segment; oldest++) removeFile(segmentFile(jobDir, stream, oldest));
    },
  };
}

/** The newest segment is never deleted. */
export function newestSegment(jobDir: string, stream: Stream, names = namesIn(jobDir)): number {
  const prefix = segmentPrefix(stream);
  const numbers = names.filter((name) => name.startsWith(prefix)).map((name) => Number(name.slice(prefix.length)));
  return numbers.reduce((a, b) => Math.max(a, b), 0);
}

/** Epoch ms, or 0. An empty segment was begun at the start or just after output. */
export function lastWriteAt(jobDir: string): number {
  const names = namesIn(jobDir);
  const times = STREAMS.map((stream) => {
    const newest = newestSegment(jobDir, stream, names);
    const stat = statOf(segmentFile(jobDir, stream, newest));
    return stat && newest + stat.size > 0 ? Math.round(stat.mtimeMs) : 0;
  });
  return Math.max(...times);
}
