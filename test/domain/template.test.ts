import { dirname, resolve } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parseTemplate, placeholdersOf, renderTemplate, renderWorkingDirectory } from "../../src/domain/template.ts";
import { seeded } from "./samples.ts";

const awkward = fc.string({ unit: fc.constantFrom("{", "}", ".", "/", "a", " ", "$&", "\n", "\0", "é", "😀") });

test("placeholders may be padded, repeated or wrapped in literal braces", () => {
  expect(placeholdersOf("{ a }{b.c}{a}{{d}}")).toEqual(["a", "b.c"]);
  expect(renderTemplate("{{{ a }}}-{b}-{constructor}", { a: "x", b: null })).toBe("{x}--");
});

test.each([
  ["a {b", 'lone "{" at character 3'],
  ["a}", 'lone "}" at character 2'],
  ["{a{b}}", 'lone "{" at character 1'],
  ["x{ }", "empty placeholder at character 2"],
])("%j is refused with its place", (text, problem) => {
  expect(parseTemplate(text)).toEqual({ problem: expect.stringContaining(problem) });
});

test("any text survives as an escaped literal and as a value", async () => {
  await fc.assert(
    fc.property(awkward, awkward, (literal, value) => {
      const escaped = literal.replace(/[{}]/g, "$&$&");
      expect(renderTemplate(`${escaped}{v}${escaped}`, { v: value, a: "expanded" })).toBe(literal + value + literal);
    }),
    seeded,
  );
});

const directory = (title) =>
  renderWorkingDirectory("{workspace.base_dir}/{item.title}", {
    "workspace.base_dir": "/my work",
    "item.title": title,
  });

test("no title leads a working directory out of its parent", async () => {
  await fc.assert(
    fc.property(awkward, (title) => void expect(dirname(resolve(directory(title)))).toBe("/my work")),
    seeded,
  );
});

test.each([
  ["..", "__"],
  ["", "_"],
  ["a/b 😀.c@1", "a_b__.c@1"],
  ["x".repeat(200), "x".repeat(128)],
])("a value becomes one safe segment (%#)", (title, segment) => {
  expect(directory(title)).toBe(`/my work/${segment}`);
});

test("a working directory with a missing value names it", () => {
  expect(() => directory(null)).toThrow("{item.title}");
});
