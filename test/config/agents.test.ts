import { expect, test } from "vitest";
import { renderTemplate } from "../../src/domain/template.ts";
import { execute, load, settings, workflow } from "./directory.ts";

const agent = (keys, rest, top) =>
  workflow({ execute: { agent: { name: "claude", prompt: "Go.", ...keys }, ...rest }, ...top });
const fromFile = (text) => ({ ...agent({ prompt: undefined, prompt_file: "p.md" }), "p.md": text });
const NIGHTLY = { type: "schedule", cron: "0 3 * * *", sources: ["app", "lib"] };

function resolved(files) {
  const { config, errors, warnings } = load(files);
  expect([...errors, ...warnings]).toEqual([]);
  return config.workflows.w;
}

test("an agent on items may edit, in a directory and on a branch that stay the same for the item", () => {
  const on_success = [{ type: "source.pull_request" }, { type: "source.review", event: "APPROVE", message: "Fine" }];
  expect(
    resolved(agent({ price: { input: 2, output: 8 } }, { checkout: null }, { follow_up: {}, on_success })),
  ).toMatchObject({
    followUp: { on: ["comment", "review", "check_failure"], max: 5 },
    execute: {
      type: "shell",
      command: "claude",
      agent: { access: "edit", price: { input: 2, cachedInput: 2, output: 8 } },
      checkout: { ref: null, branch: "adispatch/issue-{item.number}" },
      workingDirectory: "{workspace.base_dir}/{workflow.id}/{source.id}-{item.number}",
    },
    hooks: { on_success: [{ title: "{item.title}", body: "{result.message}", draft: false }, { verdict: "approve" }] },
  });
});

test("an agent that anyone can start only reads", () => {
  expect(resolved(agent({}, {}, { trust: "anyone" })).execute.agent.access).toBe("read_only");
});

test("a schedule with sources has a repository and a pull request, but no item", () => {
  const top = { trigger: NIGHTLY, on_success: [{ type: "source.pull_request" }] };
  expect(resolved(agent({ prompt: "Update {source.repository}" }, { checkout: true }, top))).toMatchObject({
    trigger: { sources: ["app", "lib"] },
    execute: { checkout: { branch: "adispatch/{workflow.id}" } },
    hooks: { on_success: [{ title: "{workflow.name}" }] },
  });
});

test.each([
  ['{"a":{"b":{item.number}}}', '{"a":{"b":7}}'],
  ["{{item.number}} and {{item.name}}", "{item.number} and {item.name}"],
  ["\uFEFFFix\r\n{ item.number }\r\n \r\n", "Fix\n7"],
  ["const { timestamp } = f({}, `${item.price}`); }", null],
  ["${{ github.sha }} {user.name} {name}", null],
])("the prompt %j reaches the agent as it was meant", (text, expected) => {
  const { prompt } = resolved(fromFile(text)).execute.agent;
  expect(renderTemplate(prompt, { "item.number": "7" })).toBe(expected ?? text);
});

test("a changed prompt file is a changed config", () => {
  expect(load(fromFile("a")).config.hash).not.toBe(load(fromFile("b")).config.hash);
});

test.each([
  ["npm test && echo ${HOME}", ["/bin/sh", "-c", "npm test && echo ${HOME}"], 1],
  [{ run: "make", attempts: 3 }, ["/bin/sh", "-c", "make"], 3],
  [{ command: "npm test" }, ["/bin/sh", "-c", "npm test"], 1],
  [{ command: "make", args: ["{item.number}"] }, ["make", "7"], 1],
  [["make", "{item.number}"], ["make", "7"], 1],
])("verify: %j", (verify, argv, attempts) => {
  const step = resolved(execute({ verify })).execute.verify;
  expect([step.command, ...step.args.map((arg) => renderTemplate(arg, { "item.number": "7" }))]).toEqual(argv);
  expect(step.attempts).toBe(attempts);
});

test("hours need no quotes and no leading zero", () => {
  const { config } = load(settings("active_hours:\n  from: 6:00\n  to: 24:00\nbudget: { per_day_usd: 2.5 }"));
  expect(config).toMatchObject({
    activeHours: { from: "06:00", to: "24:00", timezone: "UTC" },
    budget: { perDayUsd: 2.5 },
  });
});

const NOTES = { trigger: { type: "source", source: "notes" } };

test.each([
  [/^p\.md:3: unknown placeholder \{item\.titel\}\. Did you mean "item\.title"/, fromFile("a\r\n\r\n{item.titel}")],
  [/^p\.md:1: .*Did you mean "item\.body"/, fromFile("{itme.body}")],
  [/prompt_file: p\.md cannot be read/, fromFile(undefined)],
  [/prompt_file: p\.md is empty/, fromFile("\n")],
  [/prompt_file: p\.md is not UTF-8/, fromFile(Buffer.from("\uFEFFGo", "utf16le"))],
  [/takes only one of: command, agent/, agent({}, { command: "x" })],
  [/needs one of: prompt, prompt_file/, agent({ prompt: undefined })],
  [/agent\.modle: unknown key\. Did you mean "model"/, agent({ modle: "x" })],
  [/agent\.price: must be .*0/, agent({ price: 3 })],
  [/price\.output: is missing/, agent({ price: { input: 3 } })],
  [/in `agent\.args`/, agent({}, { args: ["-x"] })],
  [
    /secrets\.GH_TOKEN: .*no GitHub token/,
    agent({}, { secrets: { GH_TOKEN: { identity: "bot" } } }, { trust: "anyone" }),
  ],
  [/\{item\.title\} needs a trigger of type source/, agent({ prompt: "{item.title}" }, {}, { trigger: NIGHTLY })],
  [/\{item\.comments\} has no value/, execute({ args: ["{item.comments}"] })],
  [/checkout: needs a github source/, agent({}, { checkout: {} }, NOTES)],
  [/checkout: needs a repository/, agent({}, { checkout: {} }, { trigger: { type: "manual" } })],
  [/checkout\.brnach: unknown key\. Did you mean "branch"/, execute({ checkout: { brnach: "x" } })],
  [/branch: is not a name that git accepts/, execute({ checkout: { branch: "fix {item.number}" } })],
  [/\{item\.title\} has no value in checkout/, execute({ checkout: { branch: "{item.title}" } })],
  [/verify: .*joined with "&&"/, execute({ verify: ["npm ci", "npm test"] })],
  [/verify\[0\]: must be one executable/, execute({ verify: ["npm run", "test"] })],
  [/no GitHub token/, agent({ access: "read_only" }, { secrets: { GITHUB_TOKEN: { env: "PERSONAL" } } })],
  [/verify\.attempts: must be a whole number/, execute({ verify: { run: "x", attempts: 0 } })],
  [/setup\.attempts: unknown key/, execute({ setup: { run: "x", attempts: 2 } })],
  [/needs `execute\.checkout`/, workflow({ on_success: [{ type: "source.pull_request" }] })],
  [/closing hook/, agent({}, { checkout: true }, { on_start: [{ type: "source.pull_request" }] })],
  [/Did you mean "approve"/, workflow({ on_success: [{ type: "source.review", verdict: "approved", message: "x" }] })],
  [/follow_up: .*github source/, workflow({ ...NOTES, follow_up: true })],
  [/follow_up\.on\[0\]: .*Did you mean "comment"/, workflow({ follow_up: { on: ["comments"] } })],
  [/per_run_usd: must be a number of dollars/, workflow({ budget: { per_run_usd: "$5" } })],
  [/per_run_usd: .*Remove the quotes/, workflow({ budget: { per_run_usd: "2.5" } })],
  [/to: is the same as `from`/, settings({ active_hours: { from: "6:00", to: "06:00" } })],
  [/from: must be a time on the 24-hour clock/, settings({ active_hours: { from: "10pm", to: "06:00" } })],
])("the one error is %s", (message, files) => {
  expect(load(files).errors).toEqual([expect.stringMatching(message)]);
});

const CAP = { budget: { per_run_usd: 1 } };
const price = { input: 1, output: 2 };

test.each([
  [/no budget counts its runs/, agent({ name: "codex" }, {}, CAP)],
  [/no budget counts its runs/, { ...agent({ name: "codex" }), ...settings({ budget: { per_day_usd: 9 } }) }],
  [/only at the end of a turn/, agent({ name: "codex", price }, {}, CAP)],
  [/claude does not enforce the cap itself/, agent({ price }, {}, CAP)],
  [/never reached/, agent({ price: 0 }, {}, CAP)],
  [/an outsider's pull request/, agent({}, { checkout: true, setup: "npm ci" }, { trust: "anyone" })],
  [/a new directory/, agent({}, { working_directory: "/w/{run.id}" }, { follow_up: true })],
  [/the same for every item/, execute({ checkout: { branch: "work" } })],
  [/is not filled in/, execute({ verify: "check {item.number}" })],
  [/script of the workspace/, execute({ verify: ["./gradlew", "test"] })],
])("the one warning is %s", (message, files) => {
  expect(load(files)).toMatchObject({ errors: [], warnings: [expect.stringMatching(message)] });
});
