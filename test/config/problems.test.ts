import { expect, test } from "vitest";
import { BASE, execute, load, loadDirectory, settings, view, where, WORKFLOW, workflow } from "./directory.ts";

const manual = { trigger: { type: "manual" } };
const onNotes = { trigger: { type: "source", source: "notes" } };
const onBoth = { trigger: { type: "source", sources: ["app", "lib"] } };
const update = (keys, others = {}) => workflow({ ...others, on_start: [{ type: "source.update", ...keys }] });
const parameter = (keys, others = manual) => workflow({ ...others, parameters: { p: keys } });
const source = (keys) => ({ "sources.yaml": { sources: { s: keys } } });
const identity = (keys) => ({ "identities.yaml": { identities: { ...BASE["identities.yaml"].identities, i: keys } } });
const named = (id, filter) => ({ [`filters/${id}.yaml`]: { id, filter } });
const chain = (length, link) =>
  Object.assign(
    {},
    ...Array.from({ length }, (_, n) => named(`f${n}`, n ? link({ use: `f${n - 1}` }) : { all: [] })),
    workflow({ filter: `f${length - 1}` }),
  );

test("one pass shows faults of shape and of reference together, in order, each with its line", () => {
  const { errors } = load({
    "config.yaml": "scheduler:\n  polling_interval: 30\n",
    "workflows/w.yaml": `id: w
identity: bott
trigger: { type: source, source: app }
filter:
  all:
    - { field: labels, operator: contain, value: a }
    - { field: lables, operator: contains, value: a }
execute:
  type: shell
  command: work
  args: [5, "{item.nuber}"]
on_sucess: []
`,
  });
  expect(errors).toEqual([
    expect.stringMatching(/^config.yaml:2: scheduler.polling_interval: .*\(ms, s, m, h or d\).*not 30\.$/),
    'workflows/w.yaml:2: identity: unknown identity "bott". Did you mean "bot"?',
    expect.stringMatching(/^workflows\/w.yaml:6: filter.all\[0\].operator: .*Did you mean "contains"\?$/),
    'workflows/w.yaml:7: filter.all[1].field: unknown field "lables". Did you mean "labels"?',
    'workflows/w.yaml:11: execute.args[0]: must be a string, not 5. Put it in quotes: "5".',
    'workflows/w.yaml:11: execute.args[1]: unknown placeholder {item.nuber}. Did you mean "item.number"?',
    'workflows/w.yaml:12: on_sucess: unknown key. Did you mean "on_success"?',
  ]);
});

test.each([
  ['server.host: Listening on "0.0.0.0" with no login', settings({ server: { host: "0.0.0.0" } })],
  ['server.host: Listening on "127.example.org"', settings({ server: { host: "127.example.org" } })],
  ["webhooks.port: must differ", settings({ webhooks: { port: 8787, secret_env: "S" } })],
  ["channels[0]: needs one of: url, url_env", settings({ notifications: { channels: [{ type: "webhook" }] } })],
  ["config.yml: config.yaml exists too", { "config.yml": "" }],
  ["workflows/a.yaml: is not a regular file", { "workflows/a.yaml/inner": "" }],
  [
    'workflows/x.yaml:1: id: "w" is already the id of workflows/w.yaml',
    { ...workflow({}), "workflows/x.yaml": WORKFLOW },
  ],
  [
    "identities.i: needs one of: private_key_env, private_key_file",
    identity({ type: "github_app", app_id: 1, installation_id: 1 }),
  ],
  [
    'app_id: must be a whole number from 1 up, not "1". Remove the quotes',
    identity({ type: "github_app", app_id: "1", installation_id: 1, private_key_env: "K" }),
  ],
  ["fields.status: is a built-in field", source({ type: "files", fields: { status: "string" } })],
  ["sources.s.closed_when: must be a mapping", source({ type: "files", closed_when: ["done"] })],
  ["trigger.sources: must all be of one type", workflow({ trigger: { type: "source", sources: ["app", "notes"] } })],
  ['trigger.sources[1]: "app" is used twice', workflow({ trigger: { type: "source", sources: ["app", "app"] } })],
  ["trigger.cron: ", workflow({ trigger: { type: "schedule", cron: "0 0 30 2 *" } })],
  ["trigger.timezone: ", workflow({ trigger: { type: "schedule", cron: "0 0 * * *", timezone: "Mars/Base" } })],
  ["filter: is about items", workflow({ ...manual, filter: { all: [] } })],
  ["repeat: on_new_commit follows pull requests", workflow({ ...onNotes, repeat: "on_new_commit" })],
  ["filter: must have exactly one of", workflow({ filter: { all: [], any: [] } })],
  [
    "filter: needs field, operator and value, but has no value",
    workflow({ filter: { field: "title", operator: "equals" } }),
  ],
  [
    "filter: must be a mapping of keys to values, not a list. Put the list under `all:`",
    workflow({ filter: [where("number", "equals", 1)] }),
  ],
  ['filter.not.field: "state"', workflow({ filter: { not: where("state", "equals", "open") } })],
  ["can only be used in views", workflow({ filter: where("run.last_status", "equals", "crashed") })],
  ['unknown field "project.Status"', workflow({ ...onBoth, filter: where("project.Status", "equals", "Todo") })],
  [
    'w.yaml:8: filter: through filters/f.yaml:3: unknown field "effort"',
    { ...named("f", where("effort", "equals", 1)), ...workflow({ filter: "f" }) },
  ],
  ["in a circle: a -> b -> a", { ...named("a", "b"), ...named("b", "a"), ...workflow({ filter: "a" }) }],
  ["more than 16 levels deep", chain(17, (use) => use)],
  ["more than 10000 nodes", chain(6, (use) => ({ any: Array(10).fill(use) }))],
  ["execute.command: must be one executable", execute({ command: "npm test" })],
  ["execute.env.adispatch_x: names that start with ADISPATCH_", execute({ env: { adispatch_x: "1" } })],
  ["execute.env.A-B: this key must be the name of an environment variable", execute({ env: { "A-B": "1" } })],
  ["secrets.A: is also set in `env`", execute({ env: { A: "1" }, secrets: { A: { env: "A" } } })],
  [
    "sets A_FILE, which is already taken",
    execute({ env: { A_FILE: "1" }, secrets: { A: { env: "A", delivery: "file" } } }),
  ],
  ["secrets.A: takes only one of: identity, env", execute({ secrets: { A: { identity: "bot", env: "A" } } })],
  [
    "permissions: only applies to the token of a github_app",
    execute({ secrets: { A: { identity: "me", permissions: { issues: "read" } } } }),
  ],
  ["permissions: must not be empty", execute({ secrets: { A: { identity: "bot", permissions: {} } } })],
  ["keep[0]: must be a pattern inside the workspace", execute({ keep: ["../x"] })],
  ['working_directory: must start with "/"', execute({ working_directory: "work" })],
  ["working_directory: must name a folder below", execute({ working_directory: "{workspace.base_dir}/a/.." })],
  ["working_directory: must name a folder below", execute({ working_directory: "{workspace.base_dir}{run.id}" })],
  ["{workspace.path} has no value in working_directory", execute({ working_directory: "/{workspace.path}" })],
  ["{result.message} has no value in the worker's args", execute({ args: ["{result.message}"] })],
  ['lone "{"', execute({ args: ["{"] })],
  ['parameter "p" is not declared', execute({ args: ["{parameters.p}"] })],
  [
    'source "lib" has no var "branch"',
    workflow({ ...onBoth, on_start: [{ type: "source.comment", message: "{source.vars.branch}" }] }),
  ],
  [
    "{item.head_sha} needs a github source",
    workflow({ ...onNotes, on_start: [{ type: "source.comment", message: "{item.head_sha}" }] }),
  ],
  [
    "{item.id} needs a trigger of type source",
    workflow({ ...manual, on_start: [{ type: "shell", command: "x", args: ["{item.id}"] }] }),
  ],
  [
    "{run.id} has no value in item conditions",
    workflow({ conditions: { item: [{ type: "shell", command: "x", args: ["{run.id}"] }] } }),
  ],
  ["on_start[0].type: source.update needs an item", update({ labels: { add: ["a"] } }, manual)],
  ["on_start[0]: changes nothing", update({ labels: {} })],
  ['"Bug" is also in `add`', update({ labels: { add: ["bug"], remove: ["Bug"] } })],
  [
    'project.status: is not a field that can be written. Did you mean "Status"?',
    update({ project: { status: "Done" } }),
  ],
  ["project.Due: must be a date", update({ project: { Due: "2030-02-30" } })],
  ["fields: does not apply to a github source", update({ fields: { status: "done" } })],
  ["fields.effort: must be a number", update({ fields: { effort: "much" } }, onNotes)],
  ["fields.body: is not a field that can be written", update({ fields: { body: "x" } }, onNotes)],
  [
    '"on_start.0" is used twice',
    update({ labels: { add: ["a"] } }, { on_cancel: [{ id: "on_start.0", type: "shell", command: "x" }] }),
  ],
  ["p: needs one of: values, options_from", parameter({ type: "enum" })],
  ['"c" is not among `values`', parameter({ type: "enum", values: ["a", "b"], default: "c" })],
  ["default: must be a number", parameter({ type: "number", default: "3" })],
  ["default: is missing. This workflow also starts by itself", parameter({ type: "string", required: true }, {})],
  ["options_from.source: is missing", parameter({ type: "enum", options_from: { github: "tags" } })],
  ["bin/list does not exist", parameter({ type: "enum", options_from: { command: "bin/list" } })],
  ['sort[0].direction: must be "asc"', view({ sort: [{ field: "title", direction: "up" }, null] })],
  ["history cannot be sorted by", view({ sort: { field: "history" } })],
  ["order: only applies to string fields", view({ sort: [{ field: "number", order: ["1"] }] })],
  ["group_by_first: needs an `order`", view({ group_by_first: true, sort: { field: "title" } })],
  [
    "the view lists only open items",
    view({ sections: [{ title: "Done", filter: where("state", "equals", "closed") }] }),
  ],
  [
    "only one section can take the rest",
    view({
      sections: [
        { title: "A", rest: true },
        { title: "B", rest: true },
      ],
    }),
  ],
])("a mistake gets one error: %s", (message, files) => {
  expect(load(files).errors).toEqual([expect.stringContaining(message)]);
});

test.each([
  ["dashboard.yaml", { "dashboard.yaml": "" }],
  ["hub.yaml", { "hub.yaml": "" }],
  ["monitoring", settings({ monitoring: { enabled: false } })],
  ["ui", settings({ ui: { external_links: [] } })],
  ["retention.artifacts", settings({ retention: { artifacts: "1d" } })],
  ["channels[0].type", settings({ notifications: { channels: [{ type: "slack", channel: "C1" }] } })],
  ["ui_actions", identity({ type: "github_token", token_env: "T", ui_actions: true })],
  ["sources.s.type", source({ type: "git_files", repository: "x" })],
  ["sources.s.type", source({ type: "artifacts" })],
  ["execute.artifacts", execute({ artifacts: [] })],
  ["on_reply", workflow({ on_reply: [] })],
  ["reply_check", workflow({ reply_check: { command: "x" } })],
  ["on_result.ok[0].type", workflow({ on_result: { ok: [{ type: "notify", channel: "c" }] } })],
])("a feature that is not built is refused by name: %s", (place, files) => {
  const { errors } = load(files);
  expect(errors).toEqual([expect.stringContaining(`${place}: `)]);
  expect(errors[0]).toContain("is not supported");
});

test.each([
  ["differs from the file's name", workflow({ id: "other" })],
  ["nothing uses this filter", named("f", { all: [] })],
  ["env.API_KEY: looks like a secret", execute({ env: { API_KEY: "abc" } })],
  ["idle_timeout: is longer than max_duration", execute({ timeout: { max_duration: "1m", idle_timeout: "2m" } })],
  ["on_error: never runs", workflow({ on_error: [], on_crash: [], on_start_error: [], on_timeout: [], on_cancel: [] })],
  ["exclusive: has no effect", view({ exclusive: false })],
  ['workflow: is not read. Did you mean "workflows"?', { "workflow/w.yaml": WORKFLOW }],
  [
    'sources.yaml.txt: is not read. Did you mean "sources.yaml"?',
    { "sources.yaml": undefined, "sources.yaml.txt": "" },
  ],
])("a doubtful setting loads with a warning: %s", (message, files) => {
  expect(load(files)).toMatchObject({ errors: [], warnings: [expect.stringContaining(message)] });
});

test.each([
  ["a syntax error", "sources: ["],
  ["a misspelled top key", { source: {} }],
  ["a missing key", { sources: { app: { type: "github", owner: "acme", identity: "bot" } } }],
])("%s in sources.yaml is not echoed by the workflows that use it", (_, sources) => {
  const { errors } = load({
    "sources.yaml": sources,
    ...workflow({ filter: where("project.Status", "equals", "Todo") }),
  });
  expect(errors).toEqual([expect.stringMatching(/^sources\.yaml:\d/)]);
});

test.each([
  [{ cpu: 2 }, "resources.cpu: with `type: kubernetes`, amounts go under `requests` or `limits`"],
  [{ cpus: 2 }, "resources.cpus: with `type: kubernetes`, amounts go under"],
  [{ memory: "4Gi" }, "resources.memory: with `type: kubernetes`, amounts go under"],
  [{ limit: { cpu: 2 } }, 'resources.limit: unknown key. Did you mean "limits"?'],
])("the resources %j of a pod are pointed to where Kubernetes has them", (resources, message) => {
  const { errors } = load(execute({ type: "kubernetes", image: "worker:1", command: ["work"], resources }));
  expect(errors).toEqual([expect.stringContaining(message)]);
});

test("a token pasted where a variable's name belongs is refused without being repeated", () => {
  const token = `ghp_${"a".repeat(36)}`;
  const { errors } = load(identity({ type: "github_token", token_env: token }));
  expect(errors).toEqual([expect.stringContaining("token_env: must be the name of an environment variable")]);
  expect(errors[0]).not.toContain(token);
});

test("a key cannot steer the terminal", () => {
  expect(load(settings({ "\u001b[2J": 1 })).errors).toEqual([expect.stringContaining("\\x1b[2J: unknown key")]);
});

test("a config directory that does not exist is an error", () => {
  expect(loadDirectory(`${load({}).dir}/absent`).errors).toEqual([
    expect.stringContaining("cannot be read as a directory"),
  ]);
});
