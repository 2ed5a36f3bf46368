// A run's worker and its other steps write to one log, one after another. This is where each job's part lies.
import { join } from "node:path";
import type { Job, Stream } from "../../domain/ports/executor.ts";
import { valueOfJson } from "../../domain/worker/json-text.ts";
import { fromBytes } from "../../domain/worker/redaction.ts";
import type { LogPosition } from "./capped-log.ts";
import { loadCheckpoint } from "./checkpoint.ts";
import { type DataLayout, FILES, isExtraStep, logFile, STREAMS, truncationMark } from "./data-layout.ts";
import { readAt, readIfPresent, replaceFile, statOf, unlessMissing, withFile } from "./local-files.ts";

/** Goes with the raw output, so that following a released job writes no heading again. */
const OPENING = `${FILES.rawPrefix}opening`;
const SPAN = "log-span";

type Sizes = Record<Stream, number>;

/** The log as a job finds it. */
export interface Opening {
  sizes: Sizes;
  capped: boolean;
  /** Redacted text that precedes the job's stdout. */
  heading: string;
}

export const EMPTY_LOG: Opening = { sizes: { stdout: 0, stderr: 0 }, capped: false, heading: "" };

function load<T>(jobDir: string, name: string): T | undefined {
  return valueOfJson<T>(readIfPresent(join(jobDir, name)));
}

const readBytes = (path: string, from: number, to: number) =>
  unlessMissing(() => withFile(path, "r", (fd) => readAt(fd, from, Math.max(0, to - from)).toString("latin1"))) ?? "";

const sizesIn = (logDir: string): Sizes => ({
  stdout: statOf(logFile(logDir, "stdout"))?.size ?? 0,
  stderr: statOf(logFile(logDir, "stderr"))?.size ?? 0,
});

/** Before the launch: later, the log's size could include a write of this job's that no checkpoint followed. */
export function saveOpening(layout: DataLayout, job: Job, heading: string | undefined): void {
  const logDir = layout.logDir(job);
  if (!heading && !isExtraStep(job) && !statOf(logDir)) return;
  const sizes = sizesIn(logDir);
  const isMidLine = sizes.stdout > 0 && readBytes(logFile(logDir, "stdout"), sizes.stdout - 1, sizes.stdout) !== "\n";
  const opening: Opening = {
    sizes,
    capped: STREAMS.some((stream) => statOf(truncationMark(logDir, stream))),
    heading: heading ? `${isMidLine ? "\n" : ""}${heading.trimEnd()}\n` : "",
  };
  replaceFile(join(layout.jobDir(job), OPENING), JSON.stringify(opening));
}

export const loadOpening = (jobDir: string) => load<Opening>(jobDir, OPENING);

export function saveSpan(jobDir: string, { sizes, heading }: Opening, to: Sizes): void {
  const from = { ...sizes, stdout: sizes.stdout + Buffer.byteLength(heading) };
  replaceFile(join(jobDir, SPAN), JSON.stringify({ from, to }));
}

export function outputTail(layout: DataLayout, job: Job, maxBytes: number): string {
  const [jobDir, logDir] = [layout.jobDir(job), layout.logDir(job)];
  const span = load<{ from: Sizes; to: Sizes }>(jobDir, SPAN);
  if (!span && (isExtraStep(job) || loadOpening(jobDir))) return "";
  const checkpoint = loadCheckpoint<Record<Stream, { log: LogPosition }>>(jobDir);
  const tails = STREAMS.map((stream) => {
    const to = span?.to[stream] ?? checkpoint?.[stream].log.size ?? sizesIn(logDir)[stream];
    const bytes = readBytes(logFile(logDir, stream), Math.max(span?.from[stream] ?? 0, to - maxBytes), to);
    return fromBytes(bytes.replace(/^[\x80-\xbf]{1,3}/, ""));
  });
  return tails.reduce((out, err) => (out === "" || err === "" || out.endsWith("\n") ? out + err : `${out}\n${err}`));
}
