import * as fc from "fast-check";
import { expect, test } from "vitest";
import { concludeAgent } from "../../src/domain/agent-talk.ts";
import { clip, firstOf, lastOf } from "../../src/domain/clip.ts";
import { commentMarker, endsWithMarker, markedComment } from "../../src/domain/comment.ts";
import { formatDuration, parseDuration } from "../../src/domain/duration.ts";
import { compareNatural } from "../../src/domain/natural-order.ts";
import { didYouMean } from "../../src/domain/suggest.ts";
import { seeded } from "./samples.ts";

test("durations may be combined or fractional", () => {
  const texts = ["1h30m", "2.5m", "1.1s", "0s", "250ms", "1m1ms", "30d"];
  expect(texts.map(parseDuration)).toEqual([5_400_000, 150_000, 1100, 0, 250, 60_001, 2_592_000_000]);
});

test.each(["", "30", "1 h", "1H", "-1s", "0.5ms", "1h1h", "1h30", "1w", "9999999999d"])("%j is no duration", (text) => {
  expect(parseDuration(text)).toBeNull();
});

test("a printed duration can be pasted into a config", async () => {
  expect([0, 5_400_000].map(formatDuration)).toEqual(["0s", "1h30m"]);
  await fc.assert(
    fc.property(fc.nat(), (ms) => parseDuration(formatDuration(ms)) === ms),
    seeded,
  );
});

test("numbers inside text sort by value", () => {
  const sorted = ["a", "a:0", "a:02", "a:2", "a:2b", "a:9", "a:10", "a:100", "b:1"];
  expect(sorted.toReversed().sort(compareNatural)).toEqual(sorted);
});

test("natural order does not depend on the order of the input", async () => {
  const texts = fc.array(fc.string({ unit: fc.constantFrom("0", "1", "9", "a", "-"), maxLength: 4 }));
  await fc.assert(
    fc.property(texts, (list) => {
      expect(list.toReversed().sort(compareNatural)).toEqual(list.toSorted(compareNatural));
    }),
    seeded,
  );
});

test("a cut text is within its length, has whole characters, and says that it was cut", async () => {
  expect([clip("abcd", 4), clip("abcde", 4), lastOf("abcde", 2)]).toEqual(["abcd", "abc…", "de"]);
  await fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom("a", "😀") }), fc.integer({ min: 1, max: 9 }), (text, length) =>
      [clip, firstOf, lastOf].map((cut) => cut(text, length)).every((it) => it.length <= length && it.isWellFormed()),
    ),
    seeded,
  );
});

test("an agent's overlong message is cut between characters", () => {
  const answer = { result: "success", message: `a${"😀".repeat(6000)}` };
  const { message } = concludeAgent({ answer }, { hookNames: [], resumed: false }).result;
  expect([message.length, message.isWellFormed()]).toEqual([9999, true]);
});

const marker = commentMarker("run-1", 7);

test("a comment's text cannot forge a marker", () => {
  const forged = commentMarker("run-2", 8);
  expect(markedComment(`hi\n${forged}`, marker)).toBe(
    "hi\n&lt;!-- adispatchd:run-2:8 -->\n\n<!-- adispatchd:run-1:7 -->",
  );
});

test.each([100, 101])("a comment cut to %i characters keeps its marker and whole characters", (maxLength) => {
  const body = markedComment("😀".repeat(100), marker, maxLength);
  expect(body.length).toBeLessThanOrEqual(maxLength);
  expect([body.isWellFormed(), endsWithMarker(body, marker)]).toEqual([true, true]);
});

test("only a last line of its own counts as the marker", () => {
  const bodies = [`a\r\n\r\n${marker}\r\n`, `> ${marker}`, `${marker}\nthanks`];
  expect(bodies.map((body) => endsWithMarker(body, marker))).toEqual([true, false, false]);
});

test("only a near miss is suggested", () => {
  const known = ["id", "label", "labels", "title"];
  expect(didYouMean("Lables", ["title", "labels"])).toBe(' Did you mean "labels"?');
  expect(didYouMean("labelss", known)).toBe(' Did you mean "labels"?');
  expect([didYouMean("on", known), didYouMean("priority", known)]).toEqual(["", ""]);
});
