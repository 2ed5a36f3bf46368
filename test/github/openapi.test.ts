// The only file that loads GitHub's OpenAPI description, which is large.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import Ajv from "ajv";
import addFormats from "ajv-formats";
import { expect, test } from "vitest";
import { commentMarker } from "../../src/domain/comment.ts";
import { ROUTE_NAMES } from "../support/github-double/rest.ts";
import { failureOf, FRESH, labelUpdate, OPEN, OWN, setUp } from "./set-up.ts";

const file = createRequire(import.meta.url).resolve("@octokit/openapi/generated/api.github.com.json");
// OpenAPI 3.0 allows `nullable` without a `type`, and beside an `enum` that lacks null. Ajv allows neither.
const description = JSON.parse(readFileSync(file, "utf8"), (_, node) => {
  if (node?.nullable !== true) return node;
  return { anyOf: [{ type: "null" }, { ...node, nullable: undefined }] };
});
const ajv = addFormats(new Ajv({ strict: false, validateSchema: false, inlineRefs: false, logger: false }));
ajv.addSchema({ components: { schemas: description.components.schemas } }, "github");

const validators = new Map();
const followed = (node) =>
  node?.$ref
    ? node.$ref
        .split("/")
        .slice(1)
        .reduce((at, key) => at[key], description)
    : node;

function problemsWith(schema, value) {
  const text = JSON.stringify(schema).replaceAll('"#/', '"github#/');
  if (!validators.has(text)) validators.set(text, ajv.compile(JSON.parse(text)));
  const validate = validators.get(text);
  return validate(JSON.parse(JSON.stringify(value))) ? [] : [ajv.errorsText(validate.errors.slice(0, 3))];
}

function problemsOf({ route, query, body, status, reply }) {
  const [method, path] = route.split(" ");
  const operation = description.paths[path][method.toLowerCase()];
  const parameters = (operation.parameters ?? []).map(followed);
  const problems = Object.entries(query).flatMap(([name, text]) => {
    // GitHub's own links to later pages of issues have a cursor that the description leaves out.
    if (name === "after" && path.endsWith("/issues")) return [];
    const schema = parameters.find((parameter) => parameter.in === "query" && parameter.name === name)?.schema;
    return schema ? problemsWith(schema, schema.type === "integer" ? Number(text) : text) : [`no parameter ${name}`];
  });
  if (body !== undefined)
    problems.push(...problemsWith(operation.requestBody.content["application/json"].schema, body));

  // Any read can be conditional, though few operations list 304.
  const response = followed(operation.responses[status]);
  if (!response && status !== 304) problems.push(`no response ${status}`);
  const schema = response?.content?.["application/json"]?.schema;
  return [...problems, ...(schema ? problemsWith(schema, reply) : [])].map((problem) => `${route}: ${problem}`);
}

test("every request of ours and every reply of the double is as GitHub describes it", async () => {
  const { double, source, github, identities, repo, lib, hidden, poll } = await setUp({ keepReplies: true });
  const issue = repo.addIssue({
    author: "ann",
    labels: ["ready"],
    assignees: ["bo"],
    milestone: "v1",
    issueType: "Bug",
  });
  issue.blockBy(lib.addIssue());
  issue.edit({ title: "Renamed", body: "Edited" });
  issue.close();
  issue.reopen();
  const pull = repo.addPull({ author: "ann", labels: ["ready"] });
  pull.setCheck("test", "success");
  pull.setCheck("lint", "pending");
  pull.setCheck("deploy", "success", "status");
  repo.addIssue().transferTo(lib);
  repo.addIssue().delete();
  repo.addIssue().transferTo(hidden);
  for (let count = 0; count < 101; count++) repo.addIssue();

  await source.list(OPEN);
  await poll(["dependencies", "pull_request", "checks"], { state: "all", labels: ["ready"] });
  for (const id of ["3", "4", "5"]) await source.get(id);
  await source.update("1", labelUpdate(["a", "b"], ["ready"]), { identity: "coder" });
  for (const id of ["1", "2"]) await source.trustFacts(await source.get(id), [], FRESH);
  const marker = commentMarker("run-1", 1);
  await source.postComment("1", "Done", marker, OWN);
  await source.findComment("1", marker, OWN);

  for (const text of ["One", "Two"]) await source.postComment("1", text, marker, { ...OWN, keyMarker: "<!-- k -->" });

  const { forge } = source;
  repo.branches.push("fix");
  const draft = {
    branch: "fix",
    base: "main",
    title: "Fix",
    body: "",
    closes: "1",
    draft: true,
    labels: ["bot"],
    marker,
  };
  for (const title of ["Fix", "Fix it"]) await forge.upsertPullRequest({ ...draft, title }, OWN);
  await forge.commitAuthor(OWN);
  await forge.postReview(2, { verdict: "approve", text: "Good", headSha: pull.pull.headSha }, marker, OWN);
  pull.review("CHANGES_REQUESTED", "No", "bo", [{ path: "a.ts", line: 1, body: "Here" }]);
  pull.setCheck("build", "failure", "check", "Broken");
  await forge.activity("1", { pullRequest: 2, kinds: ["comment", "review", "check_failure"] });

  const secret = { identity: "coder", delivery: "env", permissions: { issues: "read" }, repositories: ["lib"] };
  const scope = { identities, repositories: ["acme/app", "other/thing"] };
  await github.credentials.revoke(await github.credentials.issue("TOKEN", secret, scope), scope);
  await failureOf(github.credentials.issue("TOKEN", { ...secret, repositories: ["hidden"] }, scope));
  const settings = { id: "app", type: "github", owner: "acme", repository: "app", identity: "coder", project: null };
  await github.checkSource(settings, { identities, workflows: {} });

  const requests = double.requests.filter(({ path }) => path !== "/graphql");
  expect(new Set(requests.map(({ route }) => route))).toEqual(new Set(ROUTE_NAMES));
  expect([...new Set(requests.flatMap(problemsOf))]).toEqual([]);
  expect(new Set(requests.map(({ headers }) => headers["x-github-api-version"]))).toEqual(new Set(["2026-03-10"]));

  const listing = requests.find(({ route }) => route.endsWith("/issues"));
  expect(problemsOf({ ...listing, query: { state: "shut", colour: "red" }, reply: [{ id: 1 }] })).toHaveLength(3);
});
