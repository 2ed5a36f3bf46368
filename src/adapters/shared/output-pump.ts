import { setImmediate as nextTurn } from "node:timers/promises";
import { messageOf } from "../../domain/errors.ts";
import type { JobObserver, OutputCursor, Stream } from "../../domain/ports/executor.ts";
import {
  Admission,
  diagnostic,
  type EventBudget,
  LATE_STATUS_INTERVAL_MS,
  type LateEvents,
  type PlacedEvent,
  UNUSED_BUDGET,
} from "../../domain/worker/event-budget.ts";
import { findEventLines } from "../../domain/worker/event-lines.ts";
import { type Carry, NO_CARRY, type Redactor, toBytes } from "../../domain/worker/redaction.ts";
import { translateLines } from "../../domain/worker/translated-lines.ts";
import { CappedLog, type LogPosition } from "./capped-log.ts";
import { loadCheckpoint, saveCheckpoint } from "./checkpoint.ts";
import { STREAMS } from "./data-layout.ts";
import { EMPTY_LOG, loadOpening, type Opening, saveSpan } from "./log-share.ts";

const TURN_MS = 4;
/** More than a chunk, so a line that is longer has given no output since the last checkpoint. */
const MAX_SAVED_LINE_BYTES = 128 * 1024;

/** An executor's store of unredacted output. A `Place` is plain JSON. */
export interface RawOutput<Place> {
  start: Place;
  /** The next bytes, as a byte string of at most 64 KiB; `null` if there are none yet. */
  read(stream: Stream, from: Place): { bytes: string; next: Place } | null;
  /** What lies before this place will not be read again. */
  discard(stream: Stream, before: Place): void;
}

export interface PumpSetup<Place> {
  jobDir: string;
  logDir: string;
  maxLogBytes: number;
  raw: RawOutput<Place>;
  redactor: () => Redactor;
  observer: JobObserver;
  signal: AbortSignal;
}

interface StreamState<Place> {
  place: Place;
  offset: number;
  carry: Carry;
  unfinishedLine: string | null;
  late: LateEvents | null;
  /** Text still to be logged before the output. */
  heading: string;
  log: LogPosition;
  closed: boolean;
}

interface State<Place> extends Record<Stream, StreamState<Place>> {
  budget: EventBudget;
  capped: boolean;
  writeFailed: boolean;
}

/**
 * Turns a job's raw output into its logs and events. Each chunk goes through the same steps: store its events, write
 * the log, save a checkpoint, discard the raw bytes. A pump that is cut off anywhere is replaced by a new one, which
 * repeats from the checkpoint: the cursor keeps events from doubling, and the log is written at the same position.
 */
export class OutputPump<Place> {
  private readonly state: State<Place>;
  private readonly cursor: OutputCursor;
  private readonly opening: Opening | undefined;
  /** The streams as the next checkpoint will have them. */
  private readonly saved: Record<Stream, StreamState<Place>>;
  private lateDueAt = 0;
  private turnEndsAt = performance.now() + TURN_MS;
  private readonly setup: PumpSetup<Place>;

  constructor(setup: PumpSetup<Place>) {
    this.setup = setup;
    this.opening = loadOpening(setup.jobDir);
    const { sizes, capped, heading } = this.opening ?? EMPTY_LOG;
    const stream = (name: Stream): StreamState<Place> => ({
      place: setup.raw.start,
      offset: 0,
      carry: NO_CARRY,
      unfinishedLine: "",
      late: null,
      heading: name === "stdout" ? heading : "",
      log: { size: sizes[name], overflow: 0 },
      closed: false,
    });
    this.cursor = { ...setup.observer.cursor };
    this.state = loadCheckpoint(setup.jobDir) ?? {
      stdout: stream("stdout"),
      stderr: stream("stderr"),
      budget: UNUSED_BUDGET,
      capped,
      writeFailed: false,
    };
    this.saved = { stdout: this.state.stdout, stderr: this.state.stderr };
  }

  /** An event is waiting for its turn, so `drain` should be called again even if no output comes. */
  get holdsEvents(): boolean {
    return STREAMS.some((stream) => this.state[stream].late !== null);
  }

  /** Copies what there is. Returns false if it stopped early, because a stream gave `maxBytes`. */
  async drain(maxBytes = Infinity): Promise<boolean> {
    // A chunk that was cut off is repeated first, so that it meets the same budgets as before.
    const order = this.cursor.stderr > this.state.stderr.offset ? STREAMS.toReversed() : STREAMS;
    const before = { stdout: this.state.stdout.offset, stderr: this.state.stderr.offset };
    for (let more = true; more;) {
      more = false;
      for (const stream of order) {
        const { place, offset, closed, late, heading } = this.state[stream];
        if (offset - before[stream] >= maxBytes) return false;
        const chunk = closed ? null : this.setup.raw.read(stream, place);
        if (chunk) await this.take(stream, chunk.bytes, chunk.next);
        else if (heading || (late && performance.now() >= this.lateDueAt)) await this.take(stream, "", place);
        more ||= chunk !== null;
      }
    }
    return true;
  }

  /** Once nothing can write any more. `loss` says why the executor could not record all output. */
  async finish(loss: string | null): Promise<void> {
    await this.drain();
    for (const stream of STREAMS) {
      const { place, carry, unfinishedLine, late, log, closed } = this.state[stream];
      if (!closed && (carry.held || unfinishedLine || late || log.overflow)) await this.take(stream, null, place);
    }
    this.recordSpan();
    // Past the offset that an unterminated last line is given.
    const end = this.state.stdout.offset + 2;
    if (loss) await this.report("stdout", [diagnostic("log_write_error", end, { message: loss })], end);
  }

  /** `bytes` is `null` at the stream's end. */
  private async take(stream: Stream, bytes: string | null, place: Place): Promise<void> {
    const { state, setup } = this;
    const before = state[stream];
    const closed = bytes === null;
    const reached = before.offset + (bytes ?? "\n").length;
    const { admitted, carry, unfinished, ...read } = this.interpret(stream, bytes, reached);
    const output = toBytes(before.heading) + read.output;

    // A heading always fits: before any output there is no offset for the cap's event.
    const left = Math.max(
      output.length - read.output.length,
      setup.maxLogBytes - state.stdout.log.size - state.stderr.log.size,
    );
    const room = state.capped ? 0 : left;
    const reachesCap = !state.capped && output.length > room;
    const cappedAt = setup.observer.translate ? reached : Math.min(reached, before.offset + room + 1);
    if (reachesCap) admitted.events.push(capNotice(cappedAt, setup.maxLogBytes));

    // Waiting events go along with any other, because the cursor then moves past them.
    let late = admitted.late.status || admitted.late.usage ? { ...before.late, ...admitted.late } : before.late;
    if (late && (closed || admitted.events.length > 0 || performance.now() >= this.lateDueAt)) {
      admitted.events.push(...Object.values(late));
      late = null;
      this.lateDueAt = performance.now() + LATE_STATUS_INTERVAL_MS;
    }
    await this.report(stream, admitted.events, reached);

    const { log, added, failure } = this.writeLog(stream, output, room, closed);
    const offset = closed ? before.offset : reached;
    const firstFailure = state.writeFailed ? null : failure;
    state[stream] = { place, offset, carry, unfinishedLine: unfinished, late, heading: "", log, closed };
    state.budget = admitted.budget;
    state.capped ||= reachesCap;
    state.writeFailed ||= failure !== null;
    if ((unfinished?.length ?? 0) <= MAX_SAVED_LINE_BYTES) this.checkpoint(stream);
    if (added.length > 0) setup.observer.output(stream, () => added.toString());
    if (firstFailure) await this.store([diagnostic("log_write_error", offset, { message: firstFailure })]);

    if (performance.now() >= this.turnEndsAt) {
      await nextTurn();
      this.turnEndsAt = performance.now() + TURN_MS;
    }
    setup.signal.throwIfAborted();
  }

  private interpret(stream: Stream, bytes: string | null, reached: number) {
    const { carry, unfinishedLine, offset } = this.state[stream];
    const { observer } = this.setup;
    const redactor = this.setup.redactor();
    const admitted = new Admission(this.state.budget, redactor);
    if (observer.translate) {
      const position = { unfinished: unfinishedLine, offset };
      const { events, ...read } = translateLines(position, bytes, observer.translate.bind(observer), redactor);
      for (const event of events) admitted.addTranslated(event);
      return { ...read, carry, admitted };
    }
    const { lines, unfinished } = findEventLines(unfinishedLine, bytes ?? "\n", reached);
    for (const line of lines) admitted.addLine(stream, line);
    const read = bytes === null ? { output: redactor.rest(carry), carry: NO_CARRY } : redactor.chunk(carry, bytes);
    return { ...read, unfinished, admitted };
  }

  private async report(stream: Stream, events: PlacedEvent[], reached: number): Promise<void> {
    const fresh = events.filter(({ at }) => at > this.cursor[stream]);
    if (fresh.length > 0) {
      this.cursor[stream] = reached;
      await this.store(fresh);
    }
    // Another pump may have taken over meanwhile.
    this.setup.signal.throwIfAborted();
  }

  private store(events: PlacedEvent[]): Promise<void> {
    const { observer, signal } = this.setup;
    signal.throwIfAborted();
    return new Promise((resolve, reject) => {
      const abort = () => reject(signal.reason);
      signal.addEventListener("abort", abort);
      observer
        .events(
          events.map(({ event }) => event),
          { ...this.cursor },
        )
        .then(resolve, reject)
        .finally(() => signal.removeEventListener("abort", abort));
    });
  }

  /** A log that cannot be written loses these bytes: waiting for it would hold up events and the job's end. */
  private writeLog(stream: Stream, output: string, room: number, close: boolean) {
    const file = new CappedLog(this.setup.jobDir, this.setup.logDir, stream);
    const { log } = this.state[stream];
    try {
      const { position, added } = file.write(log, output, room);
      if (!close) return { log: position, added, failure: null };
      const tail = file.close(position);
      return { log: tail.position, added: Buffer.concat([added, tail.added]), failure: null };
    } catch (error) {
      return { log, added: Buffer.alloc(0), failure: `Part of ${stream} could not be logged: ${messageOf(error)}` };
    }
  }

  private checkpoint(stream: Stream): void {
    this.saved[stream] = this.state[stream];
    try {
      saveCheckpoint(this.setup.jobDir, { ...this.state, ...this.saved });
    } catch {
      // The disk is full or the folder is gone. The raw output stays, so the last good checkpoint still holds.
      return;
    }
    this.setup.raw.discard(stream, this.state[stream].place);
  }

  private recordSpan(): void {
    const { stdout, stderr } = this.state;
    try {
      if (this.opening) saveSpan(this.setup.jobDir, this.opening, { stdout: stdout.log.size, stderr: stderr.log.size });
    } catch {
      // The job's end counts for more than its output's tail.
    }
  }
}

function capNotice(at: number, maxLogBytes: number): PlacedEvent {
  const message = `The log reached its limit of ${maxLogBytes} bytes. Its start and the last MiB of each stream are kept.`;
  return diagnostic("log_truncated", at, { message, limitBytes: maxLogBytes });
}
