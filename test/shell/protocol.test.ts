import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Admission, UNUSED_BUDGET } from "../../src/domain/worker/event-budget.ts";
import { findEventLines } from "../../src/domain/worker/event-lines.ts";
import { NO_CARRY, Redactor, toBytes } from "../../src/domain/worker/redaction.ts";
import { interpretResult, parseResultText } from "../../src/domain/worker/result-file.ts";
import { TOKEN } from "../support/executor-suite.ts";

const NO_SECRETS = new Redactor([]);
const resultOf = (text: string | Buffer) => interpretResult(parseResultText(Buffer.from(text)), NO_SECRETS);
const withKeys = (keys) => JSON.stringify({ schema_version: 1, result: "success", ...keys });

function eventsOf(...chunks: string[]) {
  let [unfinished, offset] = ["" as string | null, 0];
  const lines = chunks.map(toBytes).flatMap((bytes) => {
    const found = findEventLines(unfinished, bytes, (offset += bytes.length));
    unfinished = found.unfinished;
    return found.lines;
  });
  const admission = new Admission(UNUSED_BUDGET, NO_SECRETS);
  for (const line of lines) admission.addLine("stdout", line);
  return admission.events;
}

test("redaction gives the same output wherever a stream is split, also when secrets overlap", async () => {
  const word = (minLength, maxLength) => fc.string({ unit: fc.constantFrom("a", "b", "é"), minLength, maxLength });
  await fc.assert(
    fc.property(fc.array(word(4, 6), { maxLength: 3 }), fc.array(word(0, 9)), (secrets, chunks) => {
      const redactor = new Redactor(secrets);
      let [output, carry] = ["", NO_CARRY];
      for (const chunk of chunks) {
        const next = redactor.chunk(carry, toBytes(chunk));
        [output, carry] = [output + next.output, next.carry];
      }
      const whole = redactor.text(chunks.join(""));
      expect(output + redactor.rest(carry)).toBe(toBytes(whole));
      for (const secret of secrets) expect(whole).not.toContain(secret);
    }),
    { numRuns: 500 },
  );
});

test("in a large chunk, a secret of any length is found at any position", () => {
  for (let length = 20; length < 30; length++) {
    const redactor = new Redactor([TOKEN.slice(0, length)]);
    for (let at = 5000; at < 5040; at++) {
      expect(redactor.chunk(NO_CARRY, " ".repeat(at) + TOKEN.slice(0, length)).output.slice(at)).toBe("[REDACTED]");
    }
  }
});

test.each(["", "a:", "abc:", "x-access-token:"])("a token is redacted in base64 after %j", (user) => {
  const header = Buffer.from(`${user}${TOKEN}\n`).toString("base64");
  expect(new Redactor([TOKEN]).text(header)).toMatch(/^.{0,20}\[REDACTED].{0,5}$/);
});

test("a secret is redacted in a URL and in any JSON spelling; values under 4 characters are left alone", () => {
  const redactor = new Redactor(["p/ä&ss", "abc"]);
  expect(redactor.text("p%2F%C3%A4%26ss p\\/ä&ss p/\\u00e4&ss p/ä\\u0026ss abc")).toBe(`${"[REDACTED] ".repeat(4)}abc`);
});

test("a stream that ends in the middle of a token does not show its start", () => {
  const redactor = new Redactor([TOKEN]);
  expect(redactor.rest(redactor.chunk(NO_CARRY, TOKEN.slice(0, 500)).carry)).toBe("[REDACTED]");
});

test("a result file reads the same with a BOM, CRLF, nulls and unknown keys", () => {
  const saved =
    '\ufeff{\r\n "schema_version": 1,\r\n "result": "success", "message": null, "artifacts": null, "x": 1\r\n}\r\n';
  expect(resultOf(saved)).toEqual({
    kind: "valid",
    result: { result: "success", message: null, outcome: null, details: null, artifacts: [] },
    warning: null,
  });
});

test.each([
  ["", "is empty"],
  ["```json\n{}\n```", "remove the Markdown code fence"],
  ['{"details": {"x": NaN}}', "column 19: JSON has no NaN"],
  ["null", "must be a JSON object"],
  ['{\n  "schema_version": 1,\n}', "line 3, column 1: remove the comma"],
  ['{"result": success}', 'line 1, column 12: unexpected "s"'],
  ["{'result': 1}", "column 2: use straight double quotes"],
  ['{"message": "two\nlines"}', "line 1, column 17: a string is not closed, or holds a line break"],
  ['{"result": "succ', "it ends too early"],
  [Buffer.from("\ufeff{}", "utf16le"), "save it as UTF-8"],
  [`{"details":${"[".repeat(9000)}${"]".repeat(9000)}}`, "nested more than 100 levels"],
  ['{"result": "success"}', "schema_version is missing; it must be 1"],
  [withKeys({ result: "ok" }), 'result must be "failure" or "success"'],
  [withKeys({ message: "x".repeat(10_001) }), "message must be at most 10000 characters"],
  [withKeys({ message: 5 }), "message must be a string"],
  [withKeys({ details: [] }), "details must be an object"],
  [withKeys({ artifacts: [{ type: "pr" }, { url: "u" }] }), "artifacts[1].type is missing"],
])("bad result file %# names its cause and place", (text, problem) => {
  expect(resultOf(text)).toEqual({ kind: "invalid", problem: expect.stringContaining(problem) });
});

test("a malformed outcome is dropped with a warning, and the result stands", () => {
  expect(resultOf(withKeys({ outcome: "needs_review" }))).toMatchObject({
    result: { outcome: "needs_review" },
    warning: null,
  });
  for (const outcome of ["needs review", "-x", 5, "x".repeat(65)]) {
    const warning = expect.stringContaining("was ignored");
    expect(resultOf(withKeys({ outcome }))).toMatchObject({ kind: "valid", result: { outcome: null }, warning });
  }
});

test("event lines are found wherever the stream is split, and only at the start of a line", () => {
  const stream =
    '\ufeff@@ADISPATCH_EVENT {"type":"a"}\r\nx @@ADISPATCH_EVENT {"type":"no"}\n@@ADISPATCH_EVENT {"type":"é"}\n';
  const whole = eventsOf(stream);
  expect(whole.map(({ event }) => event.type)).toEqual(["a", "é"]);
  for (let at = 0; at < stream.length; at++) expect(eventsOf(stream.slice(0, at), stream.slice(at))).toEqual(whole);
});

test("an event line may have 64 KiB; a longer one gives one warning, however long it goes on", () => {
  const line = (bytes) => `${'@@ADISPATCH_EVENT {"type":"big"}'.padEnd(bytes)}\r\n`;
  const events = eventsOf(line(65_536), line(65_537), line(70_000).slice(0, -2), "more", line(0), line(0));
  const tooLong = "diagnostic.event_parse_warning";
  expect(events.map(({ event }) => event.type)).toEqual(["big", tooLong, tooLong, "big"]);
});

test("large events use up the budget before many do", () => {
  const events = eventsOf(`@@ADISPATCH_EVENT {"type":"big","x":"${"x".repeat(60_000)}"}\n`.repeat(100));
  expect(events).toHaveLength(70);
  expect(events.at(-1).event.type).toBe("diagnostic.events_truncated");
});
