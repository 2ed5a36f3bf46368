import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import Ajv from "ajv";
import { expect } from "vitest";
import { parse } from "yaml";
import { schemaComment, writeSchemas } from "../../src/cli/schema-files.ts";
import { test, until } from "../support/e2e.ts";
import { filesOf } from "./pages.ts";

const ajv = new Ajv({ allowUnionTypes: true, code: { optimize: false } });
const compiled = new Map();

/** Does what an editor does: follows the comment on the file's first line. */
function complaints(path: string, text = readFileSync(path, "utf8")) {
  const schema = readFileSync(join(dirname(path), /^# yaml-language-server: \$schema=(.*)/.exec(text)[1]), "utf8");
  if (!compiled.has(schema)) compiled.set(schema, ajv.compile(JSON.parse(schema)));
  const validate = compiled.get(schema);
  return validate(parse(text, { merge: true })) ? [] : [`${path}: ${ajv.errorsText(validate.errors)}`];
}

test.for([[[]], [["--github", "acme/app", "--agent", "codex"]]])(
  "each file of `init` %j names a schema that accepts it",
  async ([flags], { project }) => {
    await project.cli("init", ...flags);
    const files = readdirSync(project.configDir, { recursive: true }).filter((file) => file.endsWith(".yaml"));
    expect(files.length).toBeGreaterThan(6);
    expect(files.flatMap((file) => complaints(project.path(file)))).toEqual([]);
    const misspelt = `${project.read("workflows/coder.yaml")}max_concurent: 2\n`;
    expect(complaints(project.path("workflows/coder.yaml"), misspelt)).toHaveLength(1);
  },
);

test("the manual's examples pass the schemas", ({ project }) => {
  writeSchemas(project.write({ "config.yaml": "" }).configDir);
  const examples = readdirSync("docs")
    .filter((page) => page.endsWith(".md"))
    .flatMap((page) => Object.entries(filesOf(`docs/${page}`)))
    .filter(([file]) => schemaComment(file));
  expect(examples.length).toBeGreaterThan(10);
  expect(examples.flatMap(([file, text]) => complaints(project.path(file), schemaComment(file) + text))).toEqual([]);
});

test("a start brings the schemas of an older version up to date", async ({ project }) => {
  writeSchemas(project.write({ "config.yaml": "" }).configDir);
  const current = project.read(".schemas/workflows.json");
  writeFileSync(project.path(".schemas/workflows.json"), "{}");
  await project.start();
  await until(() => project.read(".schemas/workflows.json") === current);
});
