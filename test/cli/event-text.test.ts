import * as fc from "fast-check";
import { expect, test } from "vitest";
import { ReadableLog } from "../../src/cli/event-text.ts";
import { findEventLines, parseEventLine } from "../../src/domain/worker/event-lines.ts";
import { toBytes } from "../../src/domain/worker/redaction.ts";

const MARKER = "@@ADISPATCH_EVENT";
const noise = fc
  .array(fc.constantFrom("@", "@@ADISPATCH", `x${MARKER} {"type":"no"}`, "é😀", "\r", " ", "{", "\ufeffx"))
  .map((parts) => ({ written: `${parts.join("")}\n`, message: null }));
const status = fc
  .tuple(fc.stringMatching(/^[a-zé"\\]{1,9}$/), fc.constantFrom("\n", "\r\n"))
  .map(([message, end]) => ({ written: `${MARKER} ${JSON.stringify({ type: "status", message })}${end}`, message }));
const output = fc.tuple(fc.array(fc.oneof(noise, status)), fc.array(fc.nat()));

function split<Unit>(units: Unit[], cuts: number[]): string[] {
  const places = [0, ...cuts.map((cut) => cut % (units.length + 1)).sort((a, b) => a - b)];
  return places.map((from, index) => units.slice(from, places[index + 1]).join(""));
}

test("the reader finds exactly the events that were written, at whichever bytes the output is split", async () => {
  await fc.assert(
    fc.property(output, ([lines, cuts]) => {
      let [unfinished, offset] = ["", 0];
      const found = split([...toBytes(lines.map(({ written }) => written).join(""))], cuts).flatMap((bytes) => {
        const next = findEventLines(unfinished, bytes, (offset += bytes.length));
        unfinished = next.unfinished;
        return next.lines.map(parseEventLine);
      });
      const events = lines.filter(({ message }) => message !== null);
      expect(found).toEqual(events.map(({ message }) => ({ type: "status", payload: { message } })));
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("a log's events are put into words and nothing else changes, however it arrives", async () => {
  await fc.assert(
    fc.property(output, fc.constantFrom("", "@@AD", `${MARKER} {`), ([lines, cuts], cutOff) => {
      const log = new ReadableLog();
      const chunks = split([...toBytes(lines.map(({ written }) => written).join("") + cutOff)], cuts);
      const printed = chunks.map((chunk) => log.next(Buffer.from(chunk, "latin1"), false));
      expect(Buffer.concat([...printed, log.next(Buffer.alloc(0), true)]).toString()).toBe(
        lines.map(({ written, message }) => (message === null ? written : `[status] ${message}\n`)).join("") + cutOff,
      );
    }),
    { seed: 1, numRuns: 300 },
  );
});

test.each([
  ['{"type":"progress","value":40}', "[progress] 40%\n"],
  ['{"type":"usage","cost_usd":0.5,"input_tokens":null}', "[usage] cost_usd=0.5\n"],
  ['{"type":"status","message":"a\\nb\\u001b[2J"}', "[status] a b\n"],
  ["{oops", `${MARKER} {oops\n`],
])("the event %s reads as %j", (json, words) => {
  expect(new ReadableLog().next(Buffer.from(`${MARKER} ${json}\n`), true).toString()).toBe(words);
});
