import { expect, test } from "vitest";
import { createLogger } from "../../src/adapters/log/logger.ts";
import { safeJson, safeText } from "../../src/adapters/log/terminal-text.ts";
import { formatTable } from "../../src/cli/table.ts";
import { relativeTime, roughDuration } from "../../src/cli/words.ts";

const STEERING = "a\x1b[2J\x1b]52;c;eA==\x07b\r\nc\u202ed\x9b";

function logged(isTTY, env, write) {
  let text = "";
  write(createLogger({ isTTY, write: (line) => (text += line), on() {} }, env));
  return text;
}

test("a piped log has one JSON object a line, whose time, level and message no field replaces", () => {
  const circular = {};
  circular.self = circular;
  const text = logged(false, {}, (logger) => {
    logger.debug("hidden");
    logger.warn(STEERING, { runId: "r", level: "x" });
    logger.info("kept", circular);
  });
  expect(
    text
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line)),
  ).toEqual([
    { time: expect.stringMatching(/Z$/), level: "warn", msg: STEERING, runId: "r" },
    { time: expect.any(String), level: "info", msg: "kept" },
  ]);
  expect(logged(false, { ADISPATCH_LOG_LEVEL: "DEBUG" }, (logger) => logger.debug("shown"))).toContain("shown");
});

test("a terminal's log is coloured unless NO_COLOR is set, and a message stays one harmless line", () => {
  expect(logged(true, {}, (logger) => logger.error("x"))).toContain("\x1b[31merror");
  expect(logged(true, { NO_COLOR: "1" }, (logger) => logger.warn(STEERING))).toMatch(
    /^[\d:]{8} warning: ab {2}c d \n$/,
  );
});

test("a worker's output keeps its lines and colours on a terminal, and nothing else that steers it", () => {
  expect(safeText(`\x1b[32m${STEERING}`, { colour: true })).toBe("\x1b[32mab\ncd");
  expect(safeText(`\x1b[32m${STEERING}`)).toBe("ab\ncd");
  expect(safeJson(STEERING)).toMatch(/^[ -~]+$/);
});

test("columns line up with wide characters, and only a long cell is cut to fit", () => {
  const rows = [
    ["日本語", "x".repeat(30), 1],
    [STEERING.slice(0, 5), null, 2],
  ];
  expect(formatTable(rows, Infinity)).toBe(`日本語  ${"x".repeat(30)}  1\na       -${" ".repeat(29)}  2\n`);
  expect(formatTable(rows, 31)).toBe(`日本語  ${"x".repeat(19)}…  1\na       -${" ".repeat(19)}  2\n`);
});

test("times read as people say them", () => {
  expect([12, 59_999, 600_000, 3_725_000].map((ms) => roughDuration(ms))).toEqual(["12ms", "59s", "10m", "1h 2m"]);
  const noon = "2026-05-01T12:00:00Z";
  expect([-90_000, 0, 90_000].map((ms) => relativeTime(noon, Date.parse(noon) + ms))).toEqual([
    "in 1m 30s",
    "now",
    "1m ago",
  ]);
});
