// A "wall time" is what a zone's clocks show, written as the epoch ms at which UTC's clocks show the same.
// Offsets come from Intl, since a Node that is built on the system's ICU, such as Homebrew's, may lack Temporal.
import { DAY, SECOND } from "./duration.ts";

/** The instants from `first` to `last`, each of which stands for the wall time `instant + offset`. */
export interface Stretch {
  first: number;
  last: number;
  offset: number;
}

const formats = new Map<string, Intl.DateTimeFormat>();

/** How far the zone's clocks are ahead of UTC, in ms. Throws a RangeError for an unknown zone. */
export function offsetAt(timezone: string, instant: number): number {
  // The first use of Intl costs start-up time and memory, and the default zone can do without.
  if (timezone === "UTC") return 0;
  const format = formats.getOrInsertComputed(
    timezone,
    (timeZone) => new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" }),
  );
  const [, sign, hours = 0, minutes = 0, seconds = 0] =
    /GMT([+-])(\d+):(\d+)(?::(\d+))?$/.exec(format.format(instant)) ?? [];
  return (sign === "-" ? -1 : 1) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds)) * SECOND;
}

export function startOfDay(time: number): number {
  return Math.floor(time / DAY) * DAY;
}

/**
 * Maps the UTC day that starts at `day` to wall times. Around a change of offset, every wall time that is missing or
 * repeated keeps the old offset. So when clocks go forward the two stretches overlap, and when they go back there is
 * a hole between them. A stretch may be empty.
 */
export function stretchesOfDay(timezone: string, day: number): Stretch[] {
  const last = day + DAY - 1;
  // A change late on the day before still reaches into this one.
  const before = offsetAt(timezone, day - DAY);
  const after = offsetAt(timezone, day + DAY);
  if (before === after) return [{ first: day, last, offset: before }];
  const firstNewWallTime = findChange(timezone, day - DAY, day + DAY) + Math.max(before, after);
  return [
    { first: day, last: Math.min(last, firstNewWallTime - before - 1), offset: before },
    { first: Math.max(day, firstNewWallTime - after), last, offset: after },
  ];
}

/** The first instant of the new offset. */
function findChange(timezone: string, low: number, high: number): number {
  const oldOffset = offsetAt(timezone, low);
  while (high - low > SECOND) {
    const middle = low + Math.floor((high - low) / 2 / SECOND) * SECOND;
    if (offsetAt(timezone, middle) === oldOffset) low = middle;
    else high = middle;
  }
  return high;
}
