import { parseDuration } from "../duration.ts";

const DATE = /^(\d{4})-(\d\d)-(\d\d)(T\d\d:\d\d(?::\d\d(?:\.\d+)?)?(Z|[+-]\d\d:\d\d)?)?$/;

/** Epoch ms of an ISO date. Without an offset it is UTC, where `Date.parse` would take the host's zone. */
export function parseDate(text: string): number | null {
  const [matched, year, month, day, time, zone] = DATE.exec(text) ?? [];
  if (!matched) return null;
  // `Date.parse` rolls 30 February over into March.
  if (Number(day) > 28 && Number(day) > new Date(Date.UTC(Number(year), Number(month), 0)).getUTCDate()) return null;
  const instant = Date.parse(time && !zone ? `${text}Z` : text);
  return Number.isNaN(instant) ? null : instant;
}

/** A filter's date, absolute or relative (`-7d`, `+2h`), as a function of the current time. */
export function parseFilterDate(text: string): ((now: number) => number) | null {
  if (text.startsWith("-") || text.startsWith("+")) {
    const distance = parseDuration(text.slice(1));
    if (distance === null) return null;
    return text.startsWith("-") ? (now) => now - distance : (now) => now + distance;
  }
  const instant = parseDate(text);
  return instant === null ? null : () => instant;
}
