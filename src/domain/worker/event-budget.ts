import type { JobEvent, Stream } from "../ports/executor.ts";
import { type EventLine, parseEventLine } from "./event-lines.ts";
import type { Redactor } from "./redaction.ts";

export const MAX_EVENTS = 5000;
export const MAX_EVENT_BYTES = 4 * 1024 * 1024;
export const MAX_WARNINGS = 20;
/** Past the limits, the newest `status` of a stream still gets through this often. */
export const LATE_STATUS_INTERVAL_MS = 2000;
const LATE_STATUS_LENGTH = 500;

/** How much of its allowance a job has used. */
export interface EventBudget {
  events: number;
  bytes: number;
  warnings: number;
  exhausted: boolean;
}

export const UNUSED_BUDGET: EventBudget = { events: 0, bytes: 0, warnings: 0, exhausted: false };

/** An event with the stream offset at which it arose, which tells after a restart whether it is stored already. */
export interface PlacedEvent {
  at: number;
  event: JobEvent;
}

export function diagnostic(
  name: string,
  at: number,
  payload: { message: string; [fact: string]: unknown },
): PlacedEvent {
  return { at, event: { origin: "orchestrator", type: `diagnostic.${name}`, payload } };
}

/** Turns event lines into redacted events, as far as the budget goes. */
export function admitEvents(before: EventBudget, stream: Stream, lines: EventLine[], redactor: Redactor) {
  const budget = { ...before };
  const events: PlacedEvent[] = [];
  let late: { at: number; message: string } | undefined;

  for (const line of lines) {
    if (budget.exhausted && !line.body?.includes('"status"')) continue;
    const parsed = parseEventLine(line);
    if ("problem" in parsed) {
      if (budget.warnings === MAX_WARNINGS) continue;
      const last = ++budget.warnings === MAX_WARNINGS ? " Further bad event lines will not be reported." : "";
      const message = `The event line at byte ${line.start} of ${stream} ${parsed.problem()}.${last}`;
      events.push(diagnostic("event_parse_warning", line.end, { message, stream, offset: line.start }));
      continue;
    }
    if (!budget.exhausted) {
      budget.events += 1;
      budget.bytes += line.end - line.start;
      budget.exhausted = budget.events > MAX_EVENTS || budget.bytes > MAX_EVENT_BYTES;
      const event = budget.exhausted ? limitNotice(line.end) : workerEvent(line.end, parsed, redactor);
      events.push(event);
    }
    const { message } = parsed.payload;
    if (budget.exhausted && parsed.type === "status" && typeof message === "string") late = { at: line.end, message };
  }

  const lateStatus: PlacedEvent | undefined = late && {
    at: late.at,
    event: {
      origin: "worker",
      type: "status",
      payload: { message: redactor.text(late.message).slice(0, LATE_STATUS_LENGTH) },
    },
  };
  return { budget, events, lateStatus };
}

function workerEvent(at: number, { type, payload }: Omit<JobEvent, "origin">, redactor: Redactor): PlacedEvent {
  return { at, event: { origin: "worker", type: redactor.text(type), payload: redactor.json(payload) } };
}

function limitNotice(at: number): PlacedEvent {
  const message =
    `The worker printed more than ${MAX_EVENTS} events or ${MAX_EVENT_BYTES / 1024 / 1024} MiB of them. ` +
    "From here on only an occasional status is stored; the lines still go to the log.";
  return diagnostic("events_truncated", at, { message });
}
