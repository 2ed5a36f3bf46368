import { existsSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { until } from "../support/project.ts";
import { listen, payloadsOf, refusal, runToEnd, sharedDaemon } from "./checked.ts";
import { basics, bytesBelow, event, isAlive, item, note, notes, onLabel, open, result, sh } from "./workshop.ts";
import { untilNoted, waitAt, workflows } from "./workshop.ts";

const MB = 1024 * 1024;
const ISO = expect.stringMatching(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$/);
const saveContext = (name: string) =>
  sh(`cp "$ADISPATCH_CONTEXT_FILE" "$HOME/${name}"; ${note(`${name}.cwd`, "$PWD")}`);
const REPORT = {
  result: "success",
  message: "Done.",
  outcome: "merged",
  details: { n: 1 },
  artifacts: [{ type: "pr" }],
};

const shared = sharedDaemon((project) => {
  Object.assign(project.env, { PRIVATE: "not for workers", API_KEY: "key-1234", TZ: "Asia/Tokyo" });
  project.write({
    ...basics({ retention: { max_log_size_per_run: "1MB" } }),
    "items/7.md": item({ title: "It's $(a) {test}", labels: ["x"] }, "The body.\n"),
    "branches.sh": `#!/bin/sh\n[ -e "$HOME/offline" ] && exit 3\necho main; echo "$ADISPATCH_PARAMETER-of-$1"\n`,
    ...workflows({
      environment: {
        ...onLabel("never"),
        name: "Shows its environment",
        parameters: { depth: { type: "number", default: 2 } },
        execute: {
          type: "shell",
          command: "env",
          env: { TITLE: "{item.title}", DEPTH: "{parameters.depth}" },
          secrets: { KEY: { env: "API_KEY" }, FILED: { env: "API_KEY", delivery: "file" } },
        },
      },
      contexts: {
        ...onLabel("never"),
        execute: sh(`${event({ type: "status", message: "Thinking" })}; echo @@ADISPATCH_EVENT no; ${result(REPORT)}`),
        on_start: [saveContext("start")],
        on_result: { merged: [saveContext("end")] },
      },
      parameters: {
        parameters: {
          count: { type: "number", required: true },
          loud: { type: "boolean", default: false },
          size: { type: "enum", values: ["s", "m"], default: "s" },
          branch: { type: "enum", options_from: { command: "./branches.sh", args: ["{workflow.id}"] } },
        },
        execute: sh('echo "$*"', "{parameters.count}", "{parameters.loud}", "{parameters.size}", "{parameters.branch}"),
      },
      keeper: {
        execute: {
          ...sh("mkdir -p out/deep; echo one >out/deep/a.md; echo no >out/b.txt; ln -s ../out/b.txt out/link.md"),
          keep: ["out/**/*.md", "hook.txt"],
        },
        on_success: [sh("echo two >hook.txt")],
      },
      devices: { execute: sh("echo a >/dev/stderr; echo b >/dev/stderr; echo c | tee /dev/stdout; echo d >&2") },
      orphan: { execute: sh(`(trap '' TERM; ${note("deafened")}; exec sleep 600) & echo $!; ${waitAt("deafened")}`) },
      homeless: {
        execute: { ...sh(`${note("homeless")}; ${waitAt("evicted")}`), keep: ["*"] },
        on_success: [sh("true")],
      },
      unbroken: { execute: sh(`echo first; head -c ${20 * MB} /dev/zero | tr '\\0' x; echo last`) },
      chatty: {
        execute: sh(
          `yes '@@ADISPATCH_EVENT {"type":"tick"}' | head -n 50000; ${event({ type: "status", message: "end" })}`,
        ),
      },
      live: { execute: sh(`echo hello; ${event({ type: "progress", value: 0.5 })}`), on_success: [sh("true")] },
      everySecond: { trigger: { type: "schedule", cron: "* * * * * *" }, enabled: false, execute: sh("true") },
    }),
  });
});

test.concurrent("a worker gets exactly the documented environment and context", async () => {
  const { daemon, project } = shared;
  const run = await runToEnd(daemon, "environment", { item: "7" });
  const lines = (await daemon.logOf(run.id)).trim().split("\n");
  const runDir = join(project.dataDir, "runs", run.id);
  const workspace = join(project.dataDir, "workspaces/environment", run.id);
  expect(run.id).toMatch(/^run-\d{8}T\d{9}Z-[0-9a-f]{8}$/);
  expect(Object.fromEntries(lines.map((line) => line.split(/=(.*)/)))).toEqual({
    PATH: project.env.PATH,
    HOME: project.dir,
    TZ: "Asia/Tokyo",
    TITLE: "It's $(a) {test}",
    DEPTH: "2",
    KEY: "[REDACTED]",
    FILED_FILE: join(runDir, "secrets/FILED"),
    ADISPATCH_RUN_ID: run.id,
    ADISPATCH_WORKFLOW_ID: "environment",
    ADISPATCH_SOURCE_TYPE: "files",
    ADISPATCH_SOURCE_ID: "items",
    ADISPATCH_SOURCE_ITEM_ID: "7",
    ADISPATCH_SOURCE_URL: run.sourceUrl,
    ADISPATCH_CONTEXT_FILE: join(runDir, "context.json"),
    ADISPATCH_RESULT_FILE: join(runDir, "result.json"),
    ADISPATCH_WORKSPACE: workspace,
  });
  expect(run.input).toEqual({
    schema_version: 1,
    run: { id: run.id, trigger: "manual", started_at: ISO },
    workflow: { id: "environment", name: "Shows its environment" },
    source: {
      id: "items",
      type: "files",
      item_id: "7",
      item_key: "items:7",
      url: run.sourceUrl,
      attributes: expect.objectContaining({ number: 7, labels: ["x"], body: expect.stringContaining("The body.") }),
    },
    parameters: { depth: 2 },
    workspace: { path: workspace },
  });
  expect(statSync(join(runDir, "context.json")).mode & 0o777).toBe(0o600);
});

test.concurrent("a worker's events and result reach the API and its closing hook", async () => {
  const { daemon, project } = shared;
  const run = await runToEnd(daemon, "contexts", { item: "7" });
  expect(run).toMatchObject({ statusMessage: "Thinking", resultMessage: "Done.", result: REPORT, resultFile: REPORT });
  expect(payloadsOf(run, "diagnostic.event_parse_warning")).toHaveLength(1);

  const context = (name: string) => JSON.parse(readFileSync(join(project.dir, name), "utf8"));
  expect(context("start")).toMatchObject({ hook: "on_start", result: null, run: { status: "starting" } });
  expect(context("end")).toEqual({
    ...run.input,
    kind: "lifecycle_action",
    run: {
      id: run.id,
      trigger: "manual",
      status: "finalizing",
      started_at: run.startedAt,
      finished_at: run.finishedAt,
    },
    hook: "on_result.merged",
    action: { id: run.actions[1].id, name: "on_result.merged.0", ordinal: 0, type: "shell", attempt: 1 },
    workspace: { path: run.workspacePath, base_dir: join(project.dataDir, "workspaces") },
    result: { ...REPORT, status: "completed", reason: "exit code 0, result success" },
  });
  expect(notes(project, "end.cwd")).toEqual([run.workspacePath]);
});

test.concurrent("parameters are converted, defaulted and checked against a script's options", async () => {
  const { daemon, project } = shared;
  const { options } = await daemon.get("/workflows/parameters/parameters/branch/options");
  expect(options.map(({ value }) => value)).toEqual(["main", "branch-of-parameters"]);
  const run = await runToEnd(daemon, "parameters", {
    parameters: { count: "3", loud: "true", size: "", branch: "main" },
  });
  expect(run.parameters).toEqual({ count: 3, loud: true, size: "s", branch: "main" });
  expect(await daemon.logOf(run.id)).toBe("3 true s main\n");

  async function wrongOnes(parameters: object) {
    const { status, body } = await daemon.request("POST", "/workflows/parameters/start", { parameters });
    expect([status, body.error.code]).toEqual([400, "invalid_parameters"]);
    return body.error.details.errors.map(({ parameter }) => parameter).sort();
  }
  expect(await wrongOnes({ size: "xl", branch: "gone", other: 1 })).toEqual(["branch", "count", "other", "size"]);
  open(project, "offline");
  expect(await wrongOnes({ count: 1, branch: "main" })).toEqual(["branch"]);
  expect(await refusal(daemon, "POST", "/workflows/parameters/start", { item: "7" })).toBe(
    "400 manual_item_not_supported",
  );
});

test.concurrent("kept files, a hook's included, outlive the workspace", async () => {
  const { daemon } = shared;
  const run = await runToEnd(daemon, "keeper");
  expect(existsSync(run.workspacePath)).toBe(false);
  const { files, report } = await daemon.get(`/runs/${run.id}/kept`);
  expect(files.map(({ path }) => path).sort()).toEqual(["hook.txt", "out/deep/a.md"]);
  expect(report.skipped).toMatchObject([{ path: "out/link.md" }]);
  expect(await (await fetch(`${daemon.url}/api/v1/runs/${run.id}/kept/out/deep/a.md`)).text()).toBe("one\n");
});

test.concurrent("writing to /dev/stderr and /dev/stdout loses nothing", async () => {
  const { daemon } = shared;
  const { id } = await runToEnd(daemon, "devices");
  expect([await daemon.logOf(id), await daemon.logOf(id, "stderr")]).toEqual(["c\nc\n", "a\nb\nd\n"]);
});

test.concurrent("a grandchild that ignores SIGTERM and holds the output open does not keep the run", async () => {
  const run = await runToEnd(shared.daemon, "orphan");
  expect(run.outcome).toBe("success");
  const pid = Number(await shared.daemon.logOf(run.id));
  expect([pid > 1, isAlive(pid)]).toEqual([true, false]);
});

test.concurrent("a run whose workspace was deleted by hand still ends, with its hook", async () => {
  const { daemon, project } = shared;
  const id = await daemon.startRun("homeless");
  await untilNoted(project, "homeless");
  rmSync((await daemon.get(`/runs/${id}`)).workspacePath, { recursive: true });
  open(project, "evicted");
  expect(await daemon.waitForRun(id)).toMatchObject({ outcome: "success", lifecycleStatus: "succeeded" });
});

test.concurrent("output far over the cap keeps its start and its end, and leaves little more on the disk", async () => {
  const { daemon, project } = shared;
  const run = await runToEnd(daemon, "unbroken");
  expect(run).toMatchObject({ outcome: "success", logs: { stdout: { truncated: true } } });
  expect(payloadsOf(run, "diagnostic.log_truncated")).toHaveLength(1);
  expect((await daemon.get(`/runs/${run.id}/logs?limit=7`)).data).toBe("first\nx");
  expect((await daemon.get(`/runs/${run.id}/logs?tail=6`)).data).toBe("xlast\n");
  const [logs, files] = ["logs", "runs"].map((area) => bytesBelow(join(project.dataDir, area, run.id)));
  expect(logs + files).toBeLessThan(2.1 * MB);
});

test.concurrent("a flood of events is stored only up to a bound, with a notice and the last status", async () => {
  const { daemon } = shared;
  const run = await runToEnd(daemon, "chatty");
  expect(run).toMatchObject({ outcome: "success", statusMessage: "end", eventsTruncated: true });
  const { events, hasMore } = await daemon.get(`/runs/${run.id}/events?after=4990&limit=100`);
  expect(hasMore).toBe(false);
  expect(payloadsOf({ events }, "diagnostic.events_truncated")).toHaveLength(1);
});

test.concurrent("the event stream tells a run live, and replays what a client missed", async () => {
  const { daemon } = shared;
  const live = await listen(daemon);
  const run = await runToEnd(daemon, "live");
  const ofRun = (frames, type: string) =>
    frames.filter((frame) => frame.type === type && frame.payload.runId === run.id).map((frame) => frame.payload);
  await until(() => ofRun(live, "run.event").length >= run.events.length);
  expect(ofRun(live, "run.event")).toEqual(run.events);
  expect(ofRun(live, "run.action").at(-1)).toEqual(run.actions[0]);
  const output = ofRun(live, "run.output").map(({ data }) => data);
  expect(output.join("")).toBe(await daemon.logOf(run.id));

  const replay = await listen(daemon, `?run=${run.id}`, { "last-event-id": `${run.events[2].id}` });
  await until(() => ofRun(replay, "run.event").length >= run.events.length - 3);
  expect(replay[0]).toMatchObject({ type: "stream.open", payload: { replayed: run.events.length - 3 } });
  expect(ofRun(replay, "run.event")).toEqual(run.events.slice(3));
});

test.concurrent("a cron slot starts one run, which knows its slot", async () => {
  const { daemon } = shared;
  await daemon.patch("/workflows/everySecond/runtime", { enabled: true });
  const [{ id, scheduledFor }] = await daemon.endedRuns({ workflow: "everySecond" });
  await daemon.patch("/workflows/everySecond/runtime", { enabled: null });
  expect(await daemon.get(`/runs/${id}`)).toMatchObject({
    lockKey: `cron:${scheduledFor}`,
    input: { run: { trigger: "schedule", scheduled_for: expect.stringMatching(/\.000Z$/) } },
  });
  const { firings } = await daemon.get("/workflows/everySecond/firings");
  expect(firings.filter((it) => it.scheduledFor === scheduledFor)).toMatchObject([{ decision: "started", runId: id }]);
});
