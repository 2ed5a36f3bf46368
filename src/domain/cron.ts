// croner only says which wall times match. Its own time zone handling differs between versions around daylight
// saving, so it runs at offset 0 and time-zone.ts turns wall times into instants.
import { Cron, CronPattern } from "croner";
import { DAY, SECOND } from "./duration.ts";
import { messageOf } from "./errors.ts";
import { didYouMean } from "./suggest.ts";
import { offsetAt, startOfDay, stretchesOfDay } from "./time-zone.ts";

export interface Schedule {
  cron: string;
  timezone: string;
}

/** So many slots beyond the limit are found one by one; more are estimated. */
const EXACTLY_COUNTED = 1000;
const SYNTAX = 'Write 5 fields (minute, hour, day, month, weekday), such as "30 2 * * *", or 6 with seconds first.';

export function cronProblem(cron: string): string | null {
  const quoted = JSON.stringify(cron);
  const fields = cron.trim().split(/\s+/).length;
  // croner would take a date as a one-off job, and a seventh field as a year.
  if (cron.includes(":") || (fields !== 5 && fields !== 6 && !cron.trim().startsWith("@"))) {
    return `${quoted} is not a cron expression. ${SYNTAX}`;
  }
  try {
    // Without a year field, whatever fires once fires for ever.
    return firstMatchFrom(calendarOf(cron), 0) === null ? `${quoted} never fires: no such date exists.` : null;
  } catch (error) {
    return `${quoted} is not a cron expression: ${messageOf(error).replace(/^CronPattern: /, "")}`;
  }
}

export function timezoneProblem(timezone: string): string | null {
  const problem = `${JSON.stringify(timezone)} is not a time zone. Use an IANA name, such as Europe/Berlin or UTC.`;
  // Intl also takes a bare offset such as "+01:00", which would not follow daylight saving.
  if (!/^[A-Za-z]/.test(timezone)) return problem;
  try {
    offsetAt(timezone, 0);
    return null;
  } catch {
    return problem + didYouMean(timezone, Intl.supportedValuesOf("timeZone"));
  }
}

/** The least slot strictly after `after`. */
export function nextSlot({ cron, timezone }: Schedule, after: number): number | null {
  const calendar = calendarOf(cron);
  for (let day = startOfDay(after); ;) {
    let least = Infinity;
    for (const { first, last, offset } of stretchesOfDay(timezone, day)) {
      const slot = (firstMatchFrom(calendar, Math.max(first, after + 1) + offset) ?? Infinity) - offset;
      if (slot <= last) least = Math.min(least, slot);
    }
    if (least !== Infinity) return least;
    // No offset reaches a whole day, so days further than that from a match have no slot.
    const match = firstMatchFrom(calendar, day);
    if (match === null) return null;
    day = Math.max(day + DAY, startOfDay(match - DAY));
  }
}

/** Ascending, for as long as the schedule has any. */
export function* slotsAfter(schedule: Schedule, after: number): Generator<number, undefined> {
  for (let slot = nextSlot(schedule, after); slot !== null; slot = nextSlot(schedule, slot)) yield slot;
}

/** The newest `limit` slots in (after, upTo], ascending. `older` counts the rest, and is an estimate when huge. */
export function slotsBetween(
  schedule: Schedule,
  after: number,
  upTo: number,
  limit: number,
): { slots: number[]; older: number } {
  const wanted = limit + EXACTLY_COUNTED;
  const found = newestSlots(schedule, after, upTo, wanted);
  const slots = found.slice(0, limit).reverse();
  const oldest = found[wanted - 1];
  const notFound = oldest === undefined ? 0 : estimateSlots(schedule, after + 1, oldest);
  return { slots, older: found.length - slots.length + notFound };
}

/** Newest first. */
function newestSlots({ cron, timezone }: Schedule, after: number, upTo: number, wanted: number): number[] {
  const calendar = calendarOf(cron);
  let found: number[] = [];
  for (let day = startOfDay(upTo); day + DAY > after && found.length < wanted;) {
    const slotsOfDay = new Set<number>();
    for (const { first, last, offset } of stretchesOfDay(timezone, day)) {
      let match = lastMatchUpTo(calendar, Math.min(last, upTo) + offset);
      for (let taken = found.length; taken < wanted && match - offset >= Math.max(first, after + 1); taken++) {
        slotsOfDay.add(match - offset);
        match = lastMatchUpTo(calendar, match - 1);
      }
    }
    found = found.concat([...slotsOfDay].sort((a, b) => b - a));
    day = Math.min(day - DAY, startOfDay(lastMatchUpTo(calendar, day + DAY) + DAY));
  }
  return found.slice(0, wanted);
}

/** Counts the matching wall times in [from, to) a day at a time. Only changes of offset make it inexact. */
function estimateSlots({ cron, timezone }: Schedule, from: number, to: number): number {
  const calendar = calendarOf(cron);
  const { hour, minute, second } = new CronPattern(cron.trim());
  const setBelow = (flags: number[], end = flags.length) => flags.slice(0, end).filter(Boolean).length;
  const perMinute = setBelow(second);
  const perHour = setBelow(minute) * perMinute;
  const matchesBefore = (timeOfDay: number) => {
    const seconds = Math.ceil(timeOfDay / SECOND);
    const [h, m] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
    const inHour = setBelow(minute, m) * perMinute + (minute[m] ? setBelow(second, seconds % 60) : 0);
    return setBelow(hour, h) * perHour + (hour[h] ? inHour : 0);
  };

  const end = to + offsetAt(timezone, to);
  let count = 0;
  let match = firstMatchFrom(calendar, from + offsetAt(timezone, from));
  while (match !== null && match < end) {
    const day = startOfDay(match);
    count += matchesBefore(Math.min(end - day, DAY)) - matchesBefore(match - day);
    match = firstMatchFrom(calendar, day + DAY);
  }
  return count;
}

const calendars = new Map<string, Cron>();

function calendarOf(cron: string): Cron {
  return calendars.getOrInsertComputed(cron, () => new Cron(cron.trim(), { utcOffset: 0, mode: "5-or-6-parts" }));
}

function firstMatchFrom(calendar: Cron, wallTime: number): number | null {
  return calendar.nextRun(new Date((Math.ceil(wallTime / SECOND) - 1) * SECOND))?.getTime() ?? null;
}

function lastMatchUpTo(calendar: Cron, wallTime: number): number {
  return calendar.previousRuns(1, new Date((Math.floor(wallTime / SECOND) + 1) * SECOND))[0]?.getTime() ?? -Infinity;
}
