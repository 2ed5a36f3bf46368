import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { blankDocument } from "../../src/adapters/config/yaml-document.ts";
import { resolveConfig } from "../../src/domain/config/resolve/config.ts";
import { filesOf } from "./pages.ts";

// Between them, the manual's examples use nearly every key.
const FILES = Object.fromEntries(
  Object.entries({
    ...filesOf("docs/overnight.md"),
    ...filesOf("docs/workflows.md"),
    ...filesOf("docs/filters.md"),
    ...filesOf("docs/configuration.md"),
  }).map(([file, text]) => [file, parse(text)]),
);

function pathsIn(value, path = []) {
  if (typeof value !== "object" || value === null) return [path];
  return [path, ...Object.entries(value).flatMap(([key, inner]) => pathsIn(inner, [...path, key]))];
}

const at = (files, path) => path.reduce((value, key) => value?.[key], files);
const PATHS = pathsIn(FILES).filter((path) => path.length > 1);

function loadChanged(changes) {
  const files = structuredClone(FILES);
  for (const [path, value] of changes) {
    const holder = at(files, path.slice(0, -1));
    if (typeof holder === "object" && holder !== null) holder[path.at(-1)] = structuredClone(value);
  }
  const documents = Object.entries(JSON.parse(JSON.stringify(files))).map(([file, data]) => blankDocument(file, data));
  const all = (prefix) => documents.filter(({ file }) => file.startsWith(prefix));
  const directory = {
    config: all("config.")[0],
    identities: all("identities.")[0],
    sources: all("sources.")[0],
    filters: all("filters/"),
    workflows: all("workflows/"),
    views: all("views/"),
    configDir: "/config",
    dataDir: "/data",
    hash: () => "",
    readPrompt: () => ({ content: "Do it." }),
    fileExists: () => true,
  };
  return resolveConfig(directory, { errors: [], warnings: [] });
}

test("whatever stands in place of a value, loading ends in errors or in a config that can be stored", async () => {
  const value = fc.constantFrom(
    undefined,
    null,
    "",
    " ",
    "x",
    "constructor",
    0,
    -1,
    1.5,
    true,
    [],
    [[]],
    [null],
    ["x"],
    [{}],
    {},
    { x: null },
    { type: "x" },
  );
  const change = fc.tuple(fc.constantFrom(...PATHS), value);
  await fc.assert(
    fc.property(fc.array(change, { minLength: 1, maxLength: 8, size: "max" }), (changes) => {
      const loaded = loadChanged(changes);
      if (loaded.ok) expect(JSON.parse(JSON.stringify(loaded.config))).toEqual(loaded.config);
      else expect(loaded.errors.filter(({ message }) => /undefined|\[object|anonymous/.test(message))).toEqual([]);
    }),
    { seed: 1, numRuns: Number(process.env.RUNS ?? 250) },
  );
});

test("an unknown key is an error in every mapping", () => {
  expect(loadChanged([]).ok).toBe(true);
  const mappings = pathsIn(FILES).filter((path) => path.length > 0 && at(FILES, path)?.constructor === Object);
  const lenient = mappings.filter((path) => loadChanged([[[...path, "no such key"], { a: [] }]]).ok);
  expect(lenient).toEqual([]);
});
