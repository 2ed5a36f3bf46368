import { setImmediate as nextTurn } from "node:timers/promises";
import { messageOf } from "../../domain/errors.ts";
import type { JobObserver, OutputCursor, Stream } from "../../domain/ports/executor.ts";
import {
  admitEvents,
  diagnostic,
  type EventBudget,
  LATE_STATUS_INTERVAL_MS,
  type PlacedEvent,
  UNUSED_BUDGET,
} from "../../domain/worker/event-budget.ts";
import { findEventLines } from "../../domain/worker/event-lines.ts";
import { type Carry, NO_CARRY, type Redactor } from "../../domain/worker/redaction.ts";
import { CappedLog, type LogPosition } from "./capped-log.ts";
import { loadCheckpoint, saveCheckpoint } from "./checkpoint.ts";
import { STREAMS } from "./data-layout.ts";

const TURN_MS = 4;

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
  lateStatus: PlacedEvent | null;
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
  private lateStatusDueAt = 0;
  private turnEndsAt = performance.now() + TURN_MS;

  constructor(private readonly setup: PumpSetup<Place>) {
    const stream = (): StreamState<Place> => ({
      place: setup.raw.start,
      offset: 0,
      carry: NO_CARRY,
      unfinishedLine: "",
      lateStatus: null,
      log: { size: 0, overflow: 0 },
      closed: false,
    });
    this.cursor = { ...setup.observer.cursor };
    this.state = loadCheckpoint(setup.jobDir) ?? {
      stdout: stream(),
      stderr: stream(),
      budget: UNUSED_BUDGET,
      capped: false,
      writeFailed: false,
    };
  }

  /** A status is waiting for its turn, so `drain` should be called again even if no output comes. */
  get holdsStatus(): boolean {
    return STREAMS.some((stream) => this.state[stream].lateStatus !== null);
  }

  /** Copies what there is. Returns false if it stopped early, because a stream gave `maxBytes`. */
  async drain(maxBytes = Infinity): Promise<boolean> {
    // A chunk that was cut off is repeated first, so that it meets the same budgets as before.
    const order = this.cursor.stderr > this.state.stderr.offset ? STREAMS.toReversed() : STREAMS;
    const before = { stdout: this.state.stdout.offset, stderr: this.state.stderr.offset };
    for (let more = true; more;) {
      more = false;
      for (const stream of order) {
        const { place, offset, closed, lateStatus } = this.state[stream];
        if (offset - before[stream] >= maxBytes) return false;
        const chunk = closed ? null : this.setup.raw.read(stream, place);
        if (chunk) await this.take(stream, chunk.bytes, chunk.next);
        else if (lateStatus && performance.now() >= this.lateStatusDueAt) await this.take(stream, "", place);
        more ||= chunk !== null;
      }
    }
    return true;
  }

  /** Once nothing can write any more. `loss` says why the executor could not record all output. */
  async finish(loss: string | null): Promise<void> {
    await this.drain();
    for (const stream of STREAMS) {
      const { place, carry, unfinishedLine, lateStatus, log, closed } = this.state[stream];
      if (!closed && (carry.held || unfinishedLine || lateStatus || log.overflow)) await this.take(stream, null, place);
    }
    // Past the offset that an unterminated last line is given.
    const end = this.state.stdout.offset + 2;
    if (loss) await this.report("stdout", [diagnostic("log_write_error", end, { message: loss })], end);
  }

  /** `bytes` is `null` at the stream's end. */
  private async take(stream: Stream, bytes: string | null, place: Place): Promise<void> {
    const { state, setup } = this;
    const before = state[stream];
    const closed = bytes === null;
    const redactor = setup.redactor();
    const { output, carry } = closed
      ? { output: redactor.rest(before.carry), carry: NO_CARRY }
      : redactor.chunk(before.carry, bytes);
    const reached = before.offset + (bytes ?? "\n").length;
    const { lines, unfinished } = findEventLines(before.unfinishedLine, bytes ?? "\n", reached);
    const admitted = admitEvents(state.budget, stream, lines, redactor);

    const room = state.capped ? 0 : Math.max(0, setup.maxLogBytes - state.stdout.log.size - state.stderr.log.size);
    const reachesCap = !state.capped && output.length > room;
    if (reachesCap) admitted.events.push(capNotice(Math.min(reached, before.offset + room + 1), setup.maxLogBytes));

    // A waiting status goes along with any other event, because the cursor then moves past it.
    let lateStatus = admitted.lateStatus ?? before.lateStatus;
    if (lateStatus && (closed || admitted.events.length > 0 || performance.now() >= this.lateStatusDueAt)) {
      admitted.events.push(lateStatus);
      lateStatus = null;
      this.lateStatusDueAt = performance.now() + LATE_STATUS_INTERVAL_MS;
    }
    await this.report(stream, admitted.events, reached);

    const { log, added, failure } = this.writeLog(stream, output, room, closed);
    const offset = closed ? before.offset : reached;
    const firstFailure = state.writeFailed ? null : failure;
    state[stream] = { place, offset, carry, unfinishedLine: unfinished, lateStatus, log, closed };
    state.budget = admitted.budget;
    state.capped ||= reachesCap;
    state.writeFailed ||= failure !== null;
    this.checkpoint(stream);
    if (added.length > 0) setup.observer.output(stream, added.toString());
    if (firstFailure) await this.store([diagnostic("log_write_error", offset, { message: firstFailure })]);

    if (performance.now() >= this.turnEndsAt) {
      await nextTurn();
      this.turnEndsAt = performance.now() + TURN_MS;
    }
    setup.signal.throwIfAborted();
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
    try {
      saveCheckpoint(this.setup.jobDir, this.state);
    } catch {
      // The disk is full or the folder is gone. The raw output stays, so the last good checkpoint still holds.
      return;
    }
    this.setup.raw.discard(stream, this.state[stream].place);
  }
}

function capNotice(at: number, maxLogBytes: number): PlacedEvent {
  const message = `The log reached its limit of ${maxLogBytes} bytes. Its start and the last MiB of each stream are kept.`;
  return diagnostic("log_truncated", at, { message, limitBytes: maxLogBytes });
}
