import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { parseDocument } from "yaml";
import { loadDirectory, writeDirectory } from "./directory.ts";
import { examplesOf, filesOf } from "./pages.ts";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const SAMPLE = join(ROOT, "examples/sample");

test("the sample project loads without a warning, and `init` can find its port", () => {
  const { config, errors, warnings } = loadDirectory(SAMPLE);
  expect([...errors, ...warnings]).toEqual([]);
  const enabled = Object.values(config.workflows).filter((workflow) => workflow.enabled);
  expect(enabled.map(({ id }) => id)).toEqual(["coder", "greet", "heartbeat", "reviewer"]);
  expect(readFileSync(join(SAMPLE, "config.yaml"), "utf8")).toContain("\n  port: 8787\n");
});

test.each(["code", "review", "heartbeat", "greet"])("the sample's %s.sh reports events and a result", (name) => {
  // A `sleep` that returns at once.
  const dir = writeDirectory({ sleep: "#!/bin/sh\n" });
  execFileSync("chmod", ["+x", join(dir, "sleep")]);
  const env = { PATH: `${dir}:${process.env.PATH}`, ADISPATCH_RESULT_FILE: join(dir, "result.json") };
  const output = execFileSync(join(SAMPLE, `scripts/${name}.sh`), ['a "b" \\n\tc'], {
    cwd: dir,
    env,
    encoding: "utf8",
  });

  const types = [...output.matchAll(/^@@ADISPATCH_EVENT (.*)$/gm)].map(([, json]) => JSON.parse(json).type);
  expect(new Set(types)).toEqual(new Set(["status", "progress"]));
  expect(JSON.parse(readFileSync(env.ADISPATCH_RESULT_FILE, "utf8"))).toMatchObject({
    schema_version: 1,
    result: "success",
  });
});

const pages = ["README.md", ...readdirSync(join(ROOT, "docs")).map((name) => `docs/${name}`)].filter(
  (page) => page.endsWith(".md") && existsSync(join(ROOT, page)) && examplesOf(page).length > 0,
);

test.each(pages)("the examples in %s load", (page) => {
  const examples = examplesOf(page);
  const fragments = examples.filter(({ file }) => !file);
  expect(fragments.flatMap(({ text }) => parseDocument(text).errors)).toEqual([]);

  const own = filesOf(page);
  expect(Object.keys(own), "each file is shown once").toHaveLength(examples.length - fragments.length);
  const shared = filesOf("docs/configuration.md");
  const ownIdentities = own["identities.yaml"];
  const files = { "identities.yaml": shared["identities.yaml"], "sources.yaml": shared["sources.yaml"], ...own };
  // Borrowed sources name the borrowed identities, so a page's own identities come in addition to those.
  if (ownIdentities && !own["sources.yaml"]) {
    const { identities } = parseDocument(shared["identities.yaml"]).toJS();
    const written = parseDocument(ownIdentities).toJS();
    files["identities.yaml"] = { ...written, identities: { ...identities, ...written.identities } };
  }
  expect(loadDirectory(writeDirectory(files)).errors).toEqual([]);
});
