import * as fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { evaluateFilter } from "../../../src/domain/filter/evaluate.ts";
import { stoppedMatching } from "../../../src/domain/filter/past.ts";
import { matchesQuery, pushdownOf } from "../../../src/domain/filter/pushdown.ts";
import { explainFilter, traceFilter } from "../../../src/domain/filter/trace.ts";
import { item, seeded, where } from "../samples.ts";

const NOW = Date.parse("2026-06-15T12:00:00Z");
afterEach(() => void vi.unstubAllEnvs());

test.each([
  ["title", "Fix it", "equals", "fix it", false],
  ["title", "Fix it", "contains", "x i", true],
  ["title", "Fix it", "contains", "fix", false],
  ["title", "b", "in", ["a", "b"], true],
  ["title", "2026-01-01T00:00Z", "equals", "2026-01-01", false],
  ["number", 5, "greater_than", 5, false],
  ["number", 5, "less_than", 6, true],
  ["number", 5, "in", [4, 6], false],
  ["number", 0, "equals", null, false],
  ["is_draft", false, "not_equals", true, true],
  ["labels", ["Bug"], "contains", "bUG", true],
  ["labels", ["bugs"], "contains", "bug", false],
  ["labels", ["Ärger", "x"], "in", ["y", "ärger"], true],
  ["assignees", ["Kim"], "contains", "kim", false],
  ["milestone", null, "equals", null, true],
  ["milestone", null, "equals", "v1", false],
  ["milestone", null, "not_equals", "v1", true],
  ["milestone", null, "not_equals", null, false],
  ["milestone", null, "contains", "v", false],
  ["milestone", null, "in", ["v1"], false],
  ["work_pr", null, "greater_than", 1, "unknown"],
  ["created_at", null, "less_than", "-1d", "unknown"],
  ["created_at", "2026-01-01T00:00:00Z", "equals", "2026-01-01", true],
  ["created_at", "2026-01-01T00:00:00Z", "equals", "2026-01-01T01:00+01:00", true],
  ["created_at", "2026-01-01T00:00:00Z", "equals", "2026-01-01T00:00", true],
  ["created_at", "soon", "equals", "2026-01-01", "unknown"],
  ["project.Due", "2026-01-01", "equals", "2026-01-01T00:00:00.000Z", true],
  ["project.Note", "-7d", "equals", "-7d", true],
  ["updated_at", "2026-06-08T11:59:59Z", "less_than", "-7d", true],
  ["updated_at", "2026-06-08T12:00:00Z", "less_than", "-7d", false],
  ["due", "2026-06-15T13:31:00Z", "greater_than", "+1h30m", true],
  ["size", "5", "equals", 5, "unknown"],
  ["size", "5", "not_equals", 5, "unknown"],
  ["size", "5", "in", [5], "unknown"],
  ["size", "5", "greater_than", 4, "unknown"],
  ["size", 5, "contains", "5", "unknown"],
])("%s = %j: %s %j is %s", (field, actual, operator, value, expected) => {
  vi.stubEnv("TZ", "Asia/Tokyo");
  expect(evaluateFilter(where(field, operator, value), item({ [field]: actual }), NOW)).toBe(expected);
});

test.each(["milestone", "constructor", "__proto__"])("a missing %s is unknown, not empty", (field) => {
  expect(evaluateFilter(where(field, "not_equals", null), item({}), NOW)).toBe("unknown");
});

test("a relative date moves with the clock", () => {
  const stale = where("updated_at", "less_than", "-1h");
  const subject = item({ updated_at: new Date(NOW).toISOString() });
  expect([NOW, NOW + 3_600_001].map((now) => evaluateFilter(stale, subject, now))).toEqual([false, true]);
});

const predicate = fc.constantFrom(
  where("labels", "contains", "A"),
  where("labels", "contains", "b"),
  where("labels", "in", ["a", "c"]),
  where("state", "equals", "closed"),
  where("state", "in", ["open", "closed"]),
  where("number", "greater_than", 2),
  where("milestone", "not_equals", "v1"),
  where("dependencies.blocked", "equals", false),
);
const { filter } = fc.letrec((tie) => ({
  filter: fc.oneof(
    { maxDepth: 3 },
    predicate,
    fc.record({ all: fc.array(tie("filter"), { maxLength: 3 }) }),
    fc.record({ any: fc.array(tie("filter"), { maxLength: 3 }) }),
    fc.record({ not: tie("filter") }),
  ),
}));
const model = {
  labels: fc.subarray(["a", "B", "c"]),
  state: fc.constantFrom("open", "closed"),
  number: fc.nat(5),
  milestone: fc.constantFrom(null, "v1", "v2"),
  "dependencies.blocked": fc.boolean(),
};
const someFields = fc.record(model, { requiredKeys: [] });

test("all, any and not follow three-valued logic", async () => {
  const level = (node, fields) => [false, "unknown", true].indexOf(evaluateFilter(node, item(fields), NOW));
  await fc.assert(
    fc.property(fc.array(filter, { maxLength: 4 }), someFields, (nodes, fields) => {
      const levels = nodes.map((node) => level(node, fields));
      expect(level({ all: nodes }, fields)).toBe(Math.min(2, ...levels));
      expect(level({ any: nodes }, fields)).toBe(Math.max(0, ...levels));
      expect(level({ not: { any: nodes } }, fields)).toBe(2 - Math.max(0, ...levels));
    }),
    seeded,
  );
});

test("reading more fields never overturns a result that was known", async () => {
  await fc.assert(
    fc.property(filter, someFields, fc.record(model), (node, some, others) => {
      const early = evaluateFilter(node, item(some), NOW);
      const late = evaluateFilter(node, item({ ...others, ...some }), NOW);
      expect(early === "unknown" ? [true, false] : [early]).toContain(late);
    }),
    seeded,
  );
});

test("push-down never hides an open item that the filter matches", async () => {
  await fc.assert(
    fc.property(filter, fc.record(model), (node, fields) => {
      const subject = item({ ...fields, state: "open" });
      fc.pre(evaluateFilter(node, subject, NOW) === true);
      expect(matchesQuery(subject, pushdownOf(node, "github").query)).toBe(true);
    }),
    seeded,
  );
});

test("a trace shows every clause, also those after the deciding one", () => {
  const [ready, free] = [where("labels", "contains", "ready"), where("dependencies.blocked", "equals", true)];
  const subject = { ...item({ labels: ["bug"] }), unknown: { "dependencies.blocked": "rate limited" } };
  expect(traceFilter({ all: [ready, { not: free }] }, subject, NOW)).toEqual({
    result: false,
    all: [
      { ...ready, actual: ["bug"], result: false },
      { result: "unknown", not: { ...free, actual: null, result: "unknown", reason: "rate limited" } },
    ],
  });
  expect(traceFilter(null, subject, NOW)).toBeNull();
});

test("an explanation names the deciding clause and the actual value", () => {
  const subject = { ...item({ labels: ["hold"], number: 1 }), unknown: { checks: "no access" } };
  const [green, held] = [where("checks", "equals", "success"), where("labels", "contains", "hold")];
  const explain = (node) => explainFilter(node, subject, NOW);
  expect(explain({ all: [green, { not: held }] })).toBe('not (labels contains "hold") is false: labels is ["hold"]');
  expect(explain({ all: [held, green] })).toBe('checks equals "success" is unknown: no access');
  expect(explain({ any: [where("number", "equals", 2), where("number", "equals", 3)] })).toBe(
    "number equals 2 is false: number is 1; number equals 3 is false: number is 1",
  );
});

test("an item stopped matching only if some step of its past shows it", () => {
  const node = { all: [where("labels", "in", ["ready", "go"]), { not: where("labels", "contains", "hold") }] };
  const subject = item({ state: "open", labels: ["Ready", "go", "docs"] });
  const stopped = (steps: string, filter = node) => {
    const changes = steps.split(" ").map((step) => {
      return /^[+-]/.test(step)
        ? { kind: step[0] === "+" ? "labeled" : "unlabeled", label: step.slice(1) }
        : { kind: step };
    });
    return stoppedMatching(filter, { state: "open", labels: [] }, subject, changes, NOW);
  };
  expect(stopped("-ready -go +ready +go")).toBe(true);
  expect(stopped("+hold -hold")).toBe(true);
  expect(stopped("closed reopened")).toBe(true);
  expect(stopped("-ready +ready -go +go")).toBe(false);
  expect(stopped("+docs")).toBe(false);
  expect(stopped("+docs +ready +go")).toBe(false);
  expect(stopped("+ready -ready +ready +go")).toBe(true);
  expect(stopped("+docs", where("checks", "equals", "success"))).toBe(false);
  expect(subject.fields.labels).toEqual(["Ready", "go", "docs"]);
});
