import * as fc from "fast-check";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { cronProblem, nextSlot, slotsBetween, timezoneProblem } from "../../src/domain/cron.ts";
import { seeded } from "./samples.ts";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const at = (time: string) => Date.parse(`${time}Z`);
const shown = (slot: number) => new Date(slot).toISOString().slice(5, 16);

function walk(schedule, after: number, count: number, upTo = Infinity) {
  const slots: number[] = [];
  for (let slot = nextSlot(schedule, after); slot! <= upTo && slots.length < count; slot = nextSlot(schedule, slot!)) {
    slots.push(slot!);
  }
  return slots;
}

// What is promised, zone, expression, asked at (UTC), the slots that follow (UTC).
const ROWS = `
a missing time is shifted by the gap     | Europe/Berlin       | 30 2 * * *    | 2026-03-28T12:00 | 03-29T01:30 03-30T00:30
the gap's first minute runs once         | Europe/Berlin       | 0 2 * * *     | 2026-03-28T12:00 | 03-29T01:00 03-30T00:00
the gap's end runs once                  | Europe/Berlin       | 0 3 * * *     | 2026-03-28T12:00 | 03-29T01:00 03-30T01:00
half hours are not doubled by the gap    | Europe/Berlin       | */30 * * * *  | 2026-03-29T00:00 | 03-29T00:30 03-29T01:00 03-29T01:30 03-29T02:00
hours are not doubled by the gap         | Europe/Berlin       | 0 * * * *     | 2026-03-28T23:30 | 03-29T00:00 03-29T01:00 03-29T02:00
a shifted time is still due past the gap | Europe/Berlin       | 30 2 * * *    | 2026-03-29T01:10 | 03-29T01:30 03-30T00:30
a weekly time in the gap is not lost     | Europe/Berlin       | 30 2 * * SUN  | 2026-03-23T00:00 | 03-29T01:30 04-05T00:30
a repeated time runs the first time      | Europe/Berlin       | 30 2 * * *    | 2026-10-24T12:00 | 10-25T00:30 10-26T01:30
a repeated full hour is left out         | Europe/Berlin       | 0 * * * *     | 2026-10-24T23:30 | 10-25T00:00 10-25T02:00
repeated half hours are left out         | Europe/Berlin       | */30 * * * *  | 2026-10-24T23:45 | 10-25T00:00 10-25T00:30 10-25T02:00
inside the repeated hour, never the past | Europe/Berlin       | 30 2 * * *    | 2026-10-25T01:10 | 10-26T01:30
inside the repeated hour, no second pass | Europe/Berlin       | * * * * *     | 2026-10-25T01:10 | 10-25T02:00 10-25T02:01
UTC has no change                        | UTC                 | 0 * * * *     | 2026-10-24T23:30 | 10-25T00:00 10-25T01:00 10-25T02:00
a repeated half hour runs the first time | Australia/Lord_Howe | 45 1 * * *    | 2026-04-04T00:00 | 04-04T14:45 04-05T15:15
a half-hour gap shifts by half an hour   | Australia/Lord_Howe | 15 2 * * *    | 2026-10-03T00:00 | 10-03T15:45 10-04T15:15
shifted slots keep the order of instants | Australia/Lord_Howe | 20,35 2 * * * | 2026-10-03T00:00 | 10-03T15:35 10-03T15:50 10-04T15:20
a missing midnight runs at one           | America/Santiago    | 0 0 * * *     | 2026-09-05T12:00 | 09-06T04:00 09-07T03:00
a day's repeated last hour runs once     | America/Santiago    | 30 23 * * *   | 2026-04-04T12:00 | 04-05T02:30 04-06T03:30
inside that hour, never the past         | America/Santiago    | 30 23 * * *   | 2026-04-05T03:10 | 04-06T03:30
a skipped day doubles nothing            | Pacific/Apia        | 0 9 * * *     | 2011-12-29T00:00 | 12-29T19:00 12-30T19:00 12-31T19:00
the example in the manual, spring        | America/New_York    | 15 2 * * *    | 2027-03-13T00:00 | 03-13T07:15 03-14T07:15 03-15T06:15
the example in the manual, autumn        | America/New_York    | 15 1 * * *    | 2027-11-06T12:00 | 11-07T05:15 11-08T06:15
the last day of the month                | Asia/Kathmandu      | 0 0 L * *     | 2026-01-01T00:00 | 01-30T18:15 02-27T18:15
the second Monday                        | UTC                 | 0 9 * * MON#2 | 2026-01-01T00:00 | 01-12T09:00 02-09T09:00
the last Friday                          | UTC                 | 0 9 * * 5L    | 2026-01-01T00:00 | 01-30T09:00 02-27T09:00
day or weekday                           | UTC                 | 0 0 1 * MON   | 2026-01-25T00:00 | 01-26T00:00 02-01T00:00 02-02T00:00
a nickname                               | Asia/Tokyo          | @daily        | 2026-01-01T00:00 | 01-01T15:00 01-02T15:00
`
  .trim()
  .split("\n")
  .map((line) => line.split("|").map((cell) => cell.trim()));

describe.each(["UTC", "Europe/Berlin", "America/Santiago", "Australia/Lord_Howe"])("on a host in %s", (hostZone) => {
  beforeAll(() => {
    vi.stubEnv("TZ", hostZone);
    expect(new Intl.DateTimeFormat().resolvedOptions().timeZone).toBe(hostZone);
  });
  afterAll(() => void vi.unstubAllEnvs());

  test.each(ROWS)("%s (%s, %s)", (_promise, timezone, cron, from, expected) => {
    const slots = walk({ cron, timezone }, at(from), expected.split(" ").length);
    expect(slots.map(shown).join(" ")).toBe(expected);
    expect(slotsBetween({ cron, timezone }, at(from), slots.at(-1)!, 100)).toEqual({ slots, older: 0 });
  });
});

test("the next slot is strictly later, to the second", () => {
  const schedule = { cron: "* * * * * *", timezone: "UTC" };
  expect([5000, 5001, 5999].map((after) => nextSlot(schedule, after))).toEqual([6000, 6000, 6000]);
});

test("a leap day is found years away, in both directions", () => {
  const schedule = { cron: "0 0 29 2 *", timezone: "Europe/Berlin" };
  expect(nextSlot(schedule, at("2024-03-01T00:00"))).toBe(at("2028-02-28T23:00"));
  expect(slotsBetween(schedule, at("2019-01-01T00:00"), at("2027-01-01T00:00"), 1)).toEqual({
    slots: [at("2024-02-28T23:00")],
    older: 1,
  });
});

test("a schedule that never fires has no slots", () => {
  const schedule = { cron: "0 0 30 2 *", timezone: "Europe/Berlin" };
  expect(nextSlot(schedule, 0)).toBeNull();
  expect(slotsBetween(schedule, 0, at("2026-01-01T00:00"), 5)).toEqual({ slots: [], older: 0 });
});

test("a clock that went back has missed nothing", () => {
  expect(slotsBetween({ cron: "* * * * *", timezone: "UTC" }, 5 * HOUR, HOUR, 5)).toEqual({ slots: [], older: 0 });
});

test.each([
  ["* * * * * *", 365 * 86_400],
  ["*/10 * 9 * * MON-FRI", 261 * 360],
  ["7 * * * *", 365 * 24],
])("after a year of downtime, %s gives its newest slots and counts the others", (cron, total) => {
  const schedule = { cron, timezone: "UTC" };
  const end = at("2027-01-01T00:00");
  const { slots, older } = slotsBetween(schedule, at("2026-01-01T00:00"), end, 100);
  expect(walk(schedule, slots[0] - 1, 101, end)).toEqual(slots);
  expect([slots.length, older]).toEqual([100, total - 100]);
});

test("around any change of offset, the slots are those of someone who watches the wall clock", async () => {
  const changes = fc.constantFrom(
    ["Europe/Berlin", "2026-03-29T01:00"],
    ["Europe/Berlin", "2026-10-25T01:00"],
    ["Australia/Lord_Howe", "2026-04-04T15:00"],
    ["Australia/Lord_Howe", "2026-10-03T15:30"],
    ["America/Santiago", "2026-04-05T03:00"],
    ["America/Santiago", "2026-09-06T04:00"],
    ["Antarctica/Troll", "2026-03-29T01:00"],
    ["Asia/Beirut", "2026-10-24T21:00"],
    ["Asia/Jerusalem", "2026-10-24T23:00"],
    ["Asia/Jerusalem", "2026-03-27T00:00"],
  );
  const minutes = fc.subarray([0, 15, 30, 45], { minLength: 1 });
  const hours = fc.subarray([0, 1, 2, 3, 4, 12, 23], { minLength: 1 });
  const distance = fc.integer({ min: -3 * HOUR, max: 3 * HOUR });
  await fc.assert(
    fc.property(changes, minutes, hours, distance, fc.nat(5), ([timezone, change], minutes, hours, distance, limit) => {
      const schedule = { cron: `${minutes} ${hours} * * *`, timezone };
      const after = at(change) + distance;
      const upTo = after + DAY;
      const due = watchClock(timezone, at(change))
        .filter(({ wall }) => minutes.includes(wall.getUTCMinutes()) && hours.includes(wall.getUTCHours()))
        .map(({ instant }) => instant)
        .filter((instant) => instant > after && instant <= upTo);
      const expected = [...new Set(due)].sort((a, b) => a - b);
      const older = Math.max(0, expected.length - limit);
      expect(walk(schedule, after, Infinity, upTo)).toEqual(expected);
      expect(slotsBetween(schedule, after, upTo, limit)).toEqual({ slots: expected.slice(older), older });
    }),
    seeded,
  );
});

test("searching backwards finds the slots that searching forwards does, for any calendar", async () => {
  const cron = fc
    .tuple(
      fc.constantFrom("0", "30 59", "*/20"),
      fc.constantFrom("0", "2", "23", "1-3"),
      fc.constantFrom("*", "1", "31", "L", "15W", "29"),
      fc.constantFrom("*", "2", "3,10", "DEC"),
      fc.constantFrom("*", "SUN", "5L", "1#5", "1-5"),
    )
    .map((fields) => fields.join(" "))
    .filter((cron) => cronProblem(cron) === null);
  const zone = fc.constantFrom("UTC", "Pacific/Kiritimati", "Pacific/Pago_Pago", "Europe/Berlin");
  const start = fc.integer({ min: at("2024-01-01T00:00"), max: at("2030-01-01T00:00") });
  await fc.assert(
    fc.property(cron, zone, start, (cron, timezone, after) => {
      const slots = walk({ cron, timezone }, after, 6);
      expect(slotsBetween({ cron, timezone }, after, slots[5] - 1, 9)).toEqual({ slots: slots.slice(0, 5), older: 0 });
    }),
    seeded,
  );
});

const watched = new Map<number | string, { wall: Date; instant: number }[]>();

/** Each quarter hour that the zone's clocks first show or jump over, with the instant at which it is due. */
function watchClock(timeZone: string, around: number) {
  const key = `${timeZone} ${around}`;
  if (watched.has(key)) return watched.get(key)!;
  const step = 15 * MINUTE;
  const format = new Intl.DateTimeFormat("sv-SE", { timeZone, dateStyle: "short", timeStyle: "short" });
  const readings = [];
  let latest;
  for (let instant = around - DAY; instant < around + 2 * DAY; instant += step) {
    const wall = at(format.format(instant).replace(" ", "T"));
    for (let jumped = latest + step; jumped < wall; jumped += step) {
      readings.push({ wall: new Date(jumped), instant: instant + jumped - latest - step });
    }
    if (latest >= wall) continue;
    readings.push({ wall: new Date(wall), instant });
    latest = wall;
  }
  watched.set(key, readings);
  return readings;
}

test.each([
  ["", "5 fields"],
  ["* * * *", "5 fields"],
  ["0 0 0 1 1 * 2030", "5 fields"],
  ["2030-01-01T00:00:00", "5 fields"],
  ["60 * * * *", "minute"],
  ["5/5 * * * *", "*/step"],
  ["@reboot", "not supported"],
  ["0 0 30 2 *", "never fires"],
  ["0 0 31 2,4,6,9,11 *", "never fires"],
])("the expression %j is refused with its cause", (cron, cause) => {
  expect(cronProblem(cron)).toContain(cause);
});

test.each(["*/5 * * * * *", " 0  9\t* jan-mar mon-fri\n", "@hourly", "0 0 29 2 *"])("%j is accepted", (cron) => {
  expect(cronProblem(cron)).toBeNull();
});

test("only IANA zones are accepted, and a near miss is named", () => {
  expect(["UTC", "Europe/Berlin", "Asia/Kolkata"].map(timezoneProblem)).toEqual([null, null, null]);
  expect(timezoneProblem("Europe/Berln")).toContain('Did you mean "Europe/Berlin"?');
  for (const zone of ["", "+01:00", "Mars/Base"]) expect(timezoneProblem(zone)).toContain("is not a time zone");
});
