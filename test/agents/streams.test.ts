// The streams are the real CLIs' output. RECORD_AGENT_STREAMS=1 makes the system tests record them again.
import { readdirSync } from "node:fs";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { agents } from "../../src/adapters/agents/agents.ts";
import { addUsage } from "../../src/domain/usage.ts";
import { ANSWER, readLines, recorded } from "./support.ts";

const read = (name, scene) => readLines(name, recorded(name, scene));
const SCENES = readdirSync(new URL("streams", import.meta.url)).map((file) =>
  /^(\w+)-(.*)\.jsonl$/.exec(file).slice(1),
);

describe.each(["claude", "codex"])("%s", (name) => {
  test("a finished task gives its answer, conversation, usage, tool calls and status lines", () => {
    const { report, events, text } = read(name, "edit");
    expect(report).toMatchObject({ answer: ANSWER, finished: true, trouble: null });
    expect(report.sessionId).toMatch(/^[\da-f-]{36}$/);
    expect(report.usage).toEqual({
      costUsd: name === "claude" ? expect.closeTo(0.00801, 6) : null,
      inputTokens: 3000,
      cachedInputTokens: 1200,
      outputTokens: 150,
    });
    const of = (type) => events.filter((event) => event.type === type).map(({ payload }) => payload);
    expect(of("agent.tool").map(({ tool }) => tool)).toEqual(name === "claude" ? ["Write", "Bash"] : ["Edit", "Shell"]);
    expect(of("status")[0]).toEqual({ message: "I will add a file." });
    expect(text).toMatch(/\n> \w+: own-tool; .*exit 3\n(  .*\n)+\[Answer: success, approve]\nAll done.\n\[The conv/);
  });

  test.each([
    ["login", "login"],
    ["limit", "usage_limit"],
    ["no-credit", "usage_limit"],
    ["no-conversation", "no_conversation"],
    ...(name === "claude"
      ? [
          ["budget", "budget"],
          ["no-login", "login"],
          ["server-error", "failed"],
        ]
      : [
          ["rate-limit", "usage_limit"],
          ["bad-request", "failed"],
        ]),
  ])("%s is trouble of the kind %s, and is logged once", (scene, kind) => {
    const { report, text } = read(name, scene);
    expect(report.trouble.kind).toBe(kind);
    expect(report.answer).toBeUndefined();
    expect(report.trouble.retryAt !== undefined).toBe(scene === "limit");
    const lines = text
      .split("\n")
      .filter((line) => line.includes(report.trouble.message) && !/Reconnecting/.test(line));
    expect(lines).toHaveLength(1);
  });

  test.each(["plain words", "{broken", '{"type":"from.a.later.version"}', "[1]", ""])(
    "%j is logged as it is",
    (line) => {
      expect(agents[name].readLine(line, 0)).toEqual({ text: `${line}\n`, events: [] });
    },
  );

  test("no line makes it throw, whatever stands in place of a field", async () => {
    const lines = SCENES.filter(([of]) => of === name).flatMap(([, scene]) => recorded(name, scene));
    const parsed = lines.filter((line) => line.startsWith("{")).map((line) => JSON.parse(line));
    const odd = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constant({ toString: 1 }));
    const property = fc.property(fc.constantFrom(...parsed), fc.nat(40), odd, (line, place, value) => {
      const changed = JSON.stringify(line, (_key, original) => (place-- === 0 ? value : original));
      expect(agents[name].readLine(changed, 0).text).toMatch(/^$|\n$/);
    });
    await fc.assert(property, { numRuns: 2000, seed: 1 });
  });
});

test.each(SCENES)("the transcript of %s's %s holds no JSON", (name, scene) => {
  expect(read(name, scene).text).not.toContain('{"');
});

test("claude's tokens are known call by call, and add up to its totals", () => {
  const { calls, report } = read("claude", "edit");
  expect(new Set(calls.map(({ id }) => id)).size).toBe(calls.length);
  expect(calls.map(({ usage }) => usage).reduce(addUsage)).toEqual({ ...report.usage, costUsd: null });
});

test("a result with is_error is trouble, though its subtype is success", () => {
  const result = recorded("claude", "server-error").at(-1);
  expect(JSON.parse(result)).toMatchObject({ subtype: "success", is_error: true });
  expect(readLines("claude", [result]).report).toMatchObject({ finished: true, trouble: { kind: "failed" } });
});

test("a key's monthly limit ends on the day that the message names", () => {
  expect(read("claude", "spend-limit").report.trouble.retryAt).toBe(Date.parse("2031-02-01T00:00Z"));
});

test.each([
  ["12:04 AM", "2027-01-02T00:05Z"],
  ["8:04 PM", "2027-01-02T20:05Z"],
  ["Jan 21st, 2028 12:59 PM", "2028-01-21T13:00Z"],
])("codex's limit until %s is over at %s", (time, expected) => {
  const lines = recorded("codex", "limit").map((line) => line.replace(/again at .*M\./, `again at ${time}.`));
  expect(readLines("codex", lines, Date.parse("2027-01-02T00:01Z")).report.trouble.retryAt).toBe(Date.parse(expected));
});

test("an earlier message of codex is not taken for its answer", () => {
  const last = JSON.stringify({ type: "item.completed", item: { type: "agent_message", text: "On second thought" } });
  const { report } = readLines("codex", [...recorded("codex", "edit"), last]);
  expect(report).toMatchObject({ answer: null, finalMessage: "On second thought" });
});

test("a long tool result keeps its first and last lines", () => {
  const aggregated_output = Array.from({ length: 1000 }, (_, index) => `${index}`.padEnd(index ? 0 : 9999, "x")).join(
    "\n",
  );
  const line = JSON.stringify({ type: "item.completed", item: { type: "command_execution", aggregated_output } });
  const tail = "…\n  1\n  2\n  3\n  … 992 more lines\n  996\n  997\n  998\n  999\n";
  expect(agents.codex.readLine(line, 0).text).toBe(`  0${"x".repeat(198)}${tail}`);
});
