import { firstOf } from "../clip.ts";
import type { JobEvent, Stream } from "../ports/executor.ts";
import { type EventLine, parseEventLine } from "./event-lines.ts";
import type { Redactor } from "./redaction.ts";

const MAX_EVENTS = 5000;
const MAX_EVENT_BYTES = 4 * 1024 * 1024;
const MAX_WARNINGS = 20;
/** Past the limits, the newest `status` and `usage` of a stream still get through this often. */
export const LATE_STATUS_INTERVAL_MS = 2000;
const LATE_STATUS_LENGTH = 500;
const USAGE_FIGURES = ["cost_usd", "input_tokens", "cached_input_tokens", "output_tokens"];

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

/** By type, the newest events past the limits. */
export type LateEvents = Partial<Record<"status" | "usage", PlacedEvent>>;

/** Collects one chunk's events, redacted, as far as the budget goes. */
export class Admission {
  readonly budget: EventBudget;
  readonly events: PlacedEvent[] = [];
  readonly late: LateEvents = {};
  private readonly redactor: Redactor;

  constructor(before: EventBudget, redactor: Redactor) {
    this.redactor = redactor;
    this.budget = { ...before };
  }

  addLine(stream: Stream, line: EventLine): void {
    const { budget } = this;
    if (budget.exhausted && !/"(?:status|usage)"/.test(line.body ?? "")) return;
    const parsed = parseEventLine(line);
    if (!("problem" in parsed))
      return this.add({ at: line.end, event: { origin: "worker", ...parsed } }, line.end - line.start);
    if (budget.warnings === MAX_WARNINGS) return;
    const last = ++budget.warnings === MAX_WARNINGS ? " Further bad event lines will not be reported." : "";
    const message = `The event line at byte ${line.start} of ${stream} ${parsed.problem()}.${last}`;
    this.events.push(diagnostic("event_parse_warning", line.end, { message, stream, offset: line.start }));
  }

  addTranslated(placed: PlacedEvent): void {
    // The run's verdict and its cost are made of these.
    if (placed.event.type === "agent.report") this.events.push(this.redacted(placed));
    else this.add(placed, JSON.stringify(placed.event).length);
  }

  private add(placed: PlacedEvent, bytes: number): void {
    const { budget } = this;
    const { at, event } = placed;
    if (!budget.exhausted) {
      budget.events += 1;
      budget.bytes += bytes;
      budget.exhausted = budget.events > MAX_EVENTS || budget.bytes > MAX_EVENT_BYTES;
      this.events.push(budget.exhausted ? limitNotice(at) : this.redacted(placed));
      if (!budget.exhausted) return;
    }
    if (event.type === "status" && typeof event.payload.message === "string") {
      const message = firstOf(this.redactor.text(event.payload.message), LATE_STATUS_LENGTH);
      this.late.status = { at, event: { ...event, payload: { message } } };
    } else if (event.type === "usage") {
      const figures = USAGE_FIGURES.map((name) => [name, event.payload[name]] as const);
      const payload = Object.fromEntries(figures.filter(([, figure]) => typeof figure === "number"));
      this.late.usage = this.redacted({ at, event: { ...event, payload } });
    }
  }

  private redacted({ at, event: { origin, type, payload } }: PlacedEvent): PlacedEvent {
    return { at, event: { origin, type: this.redactor.text(type), payload: this.redactor.json(payload) } };
  }
}

function limitNotice(at: number): PlacedEvent {
  const message =
    `The worker printed more than ${MAX_EVENTS} events or ${MAX_EVENT_BYTES / 1024 / 1024} MiB of them. ` +
    "From here on only an occasional status and usage are stored; the lines still go to the log.";
  return diagnostic("events_truncated", at, { message });
}
