import { expect, test } from "vitest";
import { predicateProblem } from "../../../src/domain/filter/check.ts";
import { costlyGroupsOf, fieldNamesOf, fieldsOf } from "../../../src/domain/filter/fields.ts";
import { misplacedStatePredicates, pushdownOf } from "../../../src/domain/filter/pushdown.ts";
import { files, github, where } from "../samples.ts";

test.each([
  ["string[]", "equals", "a", "operator", "contains, in"],
  ["object[]", "contains", "a", "operator", "column"],
  ["string", "contains", 5, "value", "quotes"],
  ["string", "equals", ["a"], "value", 'use "in"'],
  ["string", "in", [], "value", "at least one"],
  ["string", "in", ["a", null], "value", "got null"],
  ["string", "contains", null, "value", "null works only"],
  ["number", "equals", "5", "value", "a number"],
  ["boolean", "equals", "yes", "value", "true or false"],
  ["date", "less_than", "7d", "value", "-7d"],
  ["date", "less_than", "2026-02-30", "value", "a date"],
  ["date", "less_than", "2026-01-01T25:00", "value", "a date"],
])("on a %s field, %s %j is refused at its %s", (type, operator, value, key, hint) => {
  expect(predicateProblem(where("x", operator, value), type)).toEqual({ key, message: expect.stringContaining(hint) });
});

test.each([
  ["date", "less_than", "-1h30m"],
  ["date", "equals", "2028-02-29T10:00:00.250-05:00"],
  ["boolean", "not_equals", null],
  ["number", "in", [1, 2.5]],
  ["string[]", "in", ["a"]],
])("on a %s field, %s %j is accepted", (type, operator, value) => {
  expect(predicateProblem(where("x", operator, value), type)).toBeNull();
});

test("several sources share only the fields that all declare alike", () => {
  const fields = fieldsOf([
    github("a", { Status: "single_select", Size: "number", Due: "date" }),
    github("b", { Status: "text", Size: "text" }),
  ]);
  expect([...fields].filter(([name]) => name.startsWith("project."))).toEqual([
    ["project.Status", { type: "string", costly: "project" }],
  ]);
  expect(fieldsOf([files("a", { due: "date" })]).get("due")).toEqual({ type: "date", costly: null });
});

test("only the groups that a filter names are fetched, and files need none", () => {
  const names = ["is_draft", "work_pr", "work_branch", "head_sha", "checks", "dependencies.blocked"];
  const named = fieldNamesOf({ not: { any: names.map((name) => where(name, "equals", null)) } });
  expect(costlyGroupsOf(named, github("a"))).toEqual(["links", "pull_request", "checks", "dependencies"]);
  expect(costlyGroupsOf(named, files("a"))).toEqual([]);
});

const ready = where("labels", "contains", "ready");
const closed = where("state", "equals", "closed");
const either = where("state", "in", ["open", "closed"]);

test.each([
  [null, "github", "open", [], null],
  [{ all: [ready, where("labels", "contains", "a,b")] }, "github", "open", ["ready"], ready],
  [{ all: [{ all: [ready] }, closed] }, "github", "closed", ["ready"], { all: [ready, closed] }],
  [{ all: [ready, either] }, "files", "all", [], either],
  [{ all: [either, closed] }, "files", "closed", [], { all: [either, closed] }],
  [{ any: [ready] }, "github", "open", [], null],
  [{ not: ready }, "github", "open", [], null],
])("the listing is narrowed by the top conjunction only (%#)", (filter, type, state, labels, node) => {
  expect(pushdownOf(filter, type)).toEqual({ query: { state, labels }, node });
});

test("a state that the listing could not follow is reported", () => {
  const [nested, negative, typo] = [
    { ...closed },
    where("state", "not_equals", "open"),
    where("state", "in", ["Open"]),
  ];
  const found = misplacedStatePredicates({ all: [{ all: [closed] }, { any: [{ all: [nested] }] }, negative, typo] });
  expect(found.map(({ predicate }) => predicate)).toEqual([nested, negative, typo]);
  expect(found[0].predicate).toBe(nested);
});
