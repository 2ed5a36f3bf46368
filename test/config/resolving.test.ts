import { join } from "node:path";
import { expect, test } from "vitest";
import { configFiles } from "../../src/adapters/config/config-files.ts";
import { execute, load, loadDirectory, settings, view, where, workflow, writeDirectory } from "./directory.ts";

const DAY = 86_400_000;

test("an empty directory gives safe defaults, and says that config.yaml is missing", () => {
  const { config, warnings } = loadDirectory(writeDirectory({}));
  expect(config).toMatchObject({
    server: { host: "127.0.0.1", port: 8787, allowedHosts: [] },
    webhooks: null,
    scheduler: { pollingIntervalMs: 30_000, maxConcurrent: 5 },
    workspace: { baseDir: "/data/workspaces", cleanup: "on_success" },
    retention: {
      completedRunsMs: 30 * DAY,
      failedRunsMs: 90 * DAY,
      blockedRunsMs: null,
      maxLogBytes: 100 * 2 ** 20,
      cleanupIntervalMs: DAY,
    },
    notifications: {
      on: [
        "retry_block_created",
        "lifecycle_action_failed",
        "recovery_failed",
        "question",
        "budget_exceeded",
        "usage_limit",
        "login_failed",
        "pull_request_opened",
        "follow_up_limit",
      ],
      channels: [],
    },
  });
  expect(warnings).toEqual(["config.yaml: not found, so the default settings apply."]);
});

test("a minimal workflow cannot loop and trusts no stranger", () => {
  expect(load(workflow({})).config.workflows.w).toMatchObject({
    id: "w",
    name: "w",
    file: "workflows/w.yaml",
    enabled: true,
    priority: 0,
    maxConcurrent: 1,
    maxConcurrentPerSource: null,
    identity: null,
    trigger: { type: "source", sources: ["app"] },
    filter: null,
    cancelWhen: null,
    repeat: "once",
    trust: { authors: [] },
    itemPriority: { rules: [], default: 0 },
    retry: { maxTechnicalFailures: 3, maxRunsPerItem: 10 },
    shellFilter: null,
    conditions: { workflow: [], item: [] },
    parameters: {},
    hooks: {},
    execute: {
      type: "shell",
      command: "work",
      args: [],
      env: {},
      secrets: {},
      workingDirectory: "{workspace.base_dir}/{workflow.id}/{run.id}",
      createDirectory: true,
      maxDurationMs: null,
      idleTimeoutMs: null,
      cancelGraceMs: 30_000,
      keep: [],
      keepMaxBytes: 100 * 2 ** 20,
    },
  });
});

test("paths start at the config directory, and durations and sizes become numbers", () => {
  const secrets = {
    A: { file: "keys/a" },
    B: { env: "B", delivery: "file" },
    C: { identity: "bot", permissions: { issues: "read" }, repositories: "all" },
  };
  const { config, dir } = load(
    execute({ command: "bin/my work", secrets, timeout: { max_duration: "1h30m" }, keep_max_size: "1.5 kib" }),
  );
  expect(config.sources.notes).toMatchObject({ path: join(dir, "notes"), closedWhen: { status: ["done", "closed"] } });
  expect(config.workflows.w.execute).toMatchObject({
    command: join(dir, "bin/my work"),
    maxDurationMs: 5_400_000,
    keepMaxBytes: 1536,
    secrets: {
      A: { delivery: "env", file: join(dir, "keys/a") },
      B: { delivery: "file", env: "B" },
      C: { delivery: "env", identity: "bot", permissions: { issues: "read" }, repositories: "all" },
    },
  });
});

test("actions get an id and the global retry settings, and an empty hook stays defined", () => {
  const comment = { type: "source.comment", message: "{result.message}", retry: { delay: "1s" } };
  const { config } = load({
    ...settings({ lifecycle: { action_retry: { max_attempts: 7 } } }),
    ...workflow({ on_crash: [], on_result: { approved: [comment] } }),
  });
  expect(config.workflows.w.hooks).toEqual({
    on_crash: [],
    "on_result.approved": [
      {
        ...comment,
        id: "on_result.approved.0",
        identity: null,
        key: null,
        continueOnError: false,
        retry: { maxAttempts: 7, delayMs: 1000 },
      },
    ],
  });
});

test("named filters are inlined, by `use` or by a bare id", () => {
  const ready = where("labels", "contains", "ready");
  const { config, warnings } = load({
    "filters/ready.yaml": { id: "ready", filter: ready },
    "filters/idle.yaml": { id: "idle", filter: { not: { use: "ready" } } },
    ...workflow({ filter: "ready", cancel_when: { any: [{ use: "idle" }] } }),
  });
  expect(config.workflows.w).toMatchObject({ filter: ready, cancelWhen: { any: [{ not: ready }] } });
  expect(warnings).toEqual([]);
});

test("a channel hears only the events that the global list has too", () => {
  const channel = { type: "webhook", url_env: "HOOK", on: ["recovery_failed", "retry_block_cleared"] };
  const { config, warnings } = load(settings({ notifications: { channels: [channel] } }));
  expect(config.notifications.channels).toMatchObject([{ id: "channel-1", on: ["recovery_failed"], url: null }]);
  expect(warnings).toEqual([expect.stringContaining("retry_block_cleared is never sent")]);
});

test("options_from takes the trigger's GitHub source", () => {
  const base = { type: "enum", default: "main", options_from: { github: "branches" } };
  expect(load(workflow({ parameters: { base } })).config.workflows.w.parameters.base.optionsFrom).toEqual({
    github: "branches",
    source: "app",
    limit: 100,
    timeoutMs: 10_000,
    cacheMs: 60_000,
  });
});

test("a section has the view's columns and sort unless it brings its own", () => {
  const sections = [
    { title: "Failed", filter: where("run.last_status", "equals", "crashed"), fields: [{ field: "work_pr" }] },
    { title: "Others", rest: true },
  ];
  const sort = [{ field: "number", direction: "asc", order: null }];
  expect(load(view({ sort: { field: "number" }, sections })).config.views.v.sections).toMatchObject([
    { columns: [{ field: "work_pr", label: "work_pr", link: "work_pr_url", type: "number" }], sort },
    { filter: null, columns: [{ field: "title", link: "url" }], sort },
  ]);
});

test("`constructor` is an id like any other", () => {
  const { config } = load({ "workflows/constructor.yaml": workflow({ id: "constructor" })["workflows/w.yaml"] });
  expect(config.workflows.constructor.id).toBe("constructor");
  expect(config.sources.constructor).toBeUndefined();
  expect(load(workflow({ identity: "constructor" })).errors).toEqual([expect.stringContaining("unknown identity")]);
});

test("the hash follows the files' content, not their place", () => {
  const hashOf = (priority) => load(workflow({ priority })).config.hash;
  expect(hashOf(1)).toBe(hashOf(1));
  expect(hashOf(1)).not.toBe(hashOf(2));
});

test("showing the files masks secrets and keeps every line in its place", () => {
  const lines = [
    ["token_env: MY_TOKEN"],
    ["GH_TOKEN: { identity: bot }"],
    ["MAX_TOKENS: 4000"],
    ["NPM_TOKEN:"],
    ["  env: NPM_TOKEN"],
    ["DB_PASSWORD: correct horse", "DB_PASSWORD: [REDACTED]"],
    ["env: { A: b, API_KEY: 'x y', C: d }", "env: { A: b, API_KEY: [REDACTED], C: d }"],
    ['- "--token=abc"', '- "--token=[REDACTED]'],
    [`# was ghp_${"a".repeat(36)}`, "# was [REDACTED]"],
    ["DB: postgres://me:pw@db/x", "DB: postgres://[REDACTED]@db/x"],
    ["url: https://chat.example/hooks/T1/abc", "url: https://chat.example/[REDACTED]"],
    ["SECRET: |"],
    ["  two", "  [REDACTED]"],
    ["  lines", "  [REDACTED]"],
    ["key: |"],
    ["  -----BEGIN RSA PRIVATE KEY-----", "  [REDACTED]"],
    ["  MIIE", "  [REDACTED]"],
  ];
  const dir = writeDirectory({
    "config.yaml": lines.map(([line]) => line).join("\n"),
    "views/v.yaml": Buffer.of(0xff),
  });
  expect(configFiles(dir, "/data").read()).toEqual([
    { file: "config.yaml", content: lines.map((line) => line.at(-1)).join("\n") },
    { file: "views/v.yaml", content: null, error: expect.stringContaining("UTF-8") },
  ]);
});
