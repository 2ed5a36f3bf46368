import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { test, until } from "../support/e2e.ts";
import { isRunning, listen, refusal, runToEnd, start } from "./checked.ts";
import { basics, comment, commentsOn, hasLabel, item, note, notes, onLabel, open, relabel, sh } from "./workshop.ts";
import { untilNoted, waitAt, workflows } from "./workshop.ts";

const decisionsOf = ({ candidates }) => candidates.map(({ itemKey, decision }) => `${itemKey} ${decision}`);
const ready = item({ labels: ["ready"] });

test.concurrent("one free slot goes by workflow priority, then item priority, then age", async ({ project }) => {
  const execute = sh(note("order", "$ADISPATCH_SOURCE_ITEM_ID"));
  project.write({
    ...basics({ scheduler: { polling_interval: "1h", max_concurrent: 1 } }),
    "items/1.md": item({ labels: ["ready"], created: "2020-02-01" }),
    "items/2.md": item({ labels: ["ready"], created: "2020-01-01" }),
    "items/3.md": item({ labels: ["ready", "urgent"], created: "2020-03-01" }),
    "items/4.md": item({ labels: ["review"], created: "2020-04-01" }),
    ...workflows({
      code: { ...onLabel("ready"), execute, item_priority: { rules: [{ when: hasLabel("urgent"), value: 5 }] } },
      review: { ...onLabel("review"), execute, priority: 1 },
    }),
  });
  const daemon = await start(project);
  expect(await untilNoted(project, "order", 4)).toEqual(["4", "3", "2", "1"]);

  await daemon.waitForDecision("code", "items:1", "already_handled");
  project.write({ "items/1.md": item({ labels: ["review"] }) });
  await daemon.endedRuns({ item: "items:1" }, 2);
  project.write({ "items/1.md": ready });
  const runs = await daemon.endedRuns({ item: "items:1" }, 3);
  expect(runs.map((run) => run.workflowId)).toEqual(["code", "review", "code"]);
});

test.concurrent("several sources share a workflow within its limits, and a broken one stops no other", async ({
  project,
}) => {
  const source = (path: string) => ({ type: "files", path, vars: { team: `team-${path}` } });
  project.write({
    ...basics(),
    "sources.yaml": { sources: { gone: source("gone"), a: source("a"), b: source("b"), c: source("c") } },
    ...Object.fromEntries(["a/1.md", "a/2.md", "b/1.md", "c/1.md"].map((file) => [file, ready])),
    ...workflows({
      code: {
        trigger: { type: "source", sources: ["gone", "a", "b", "c"] },
        filter: hasLabel("ready"),
        max_concurrent: 2,
        max_concurrent_per_source: 1,
        execute: sh(`${note("started", "$1")}; ${waitAt("go")}`, "{source.vars.team} {item.key}"),
        on_success: [relabel({ remove: ["ready"] }), comment("by {source.vars.team}")],
      },
    }),
  });
  const daemon = await start(project);
  expect((await untilNoted(project, "started", 2)).sort()).toEqual(["team-a a:1", "team-b b:1"]);
  const limited = await daemon.waitForDecision("code", "c:1", "workflow_limit");
  expect(limited.reason).toBe("workflow limit reached (2/2 active)");
  const { diagnosis } = await daemon.get("/workflows/code");
  expect(diagnosis.sources.filter(({ error }) => error)).toMatchObject([{ sourceId: "gone", status: "source_error" }]);
  expect((await project.cli("workflow", "dry-run", "code")).code).toBe(1);
  expect(await refusal(daemon, "POST", "/workflows/code/start", { item: "1" })).toBe("400 manual_item_invalid_ref");
  expect(await refusal(daemon, "POST", "/workflows/code/start", { item: "gone:1" })).toBe("502 source_unavailable");

  await daemon.patch("/scheduler/runtime", { maxConcurrent: 2 });
  await daemon.patch("/workflows/code/runtime", { maxConcurrent: 9 });
  await daemon.waitForDecision("code", "c:1", "global_limit");
  await daemon.patch("/scheduler/runtime", { maxConcurrent: null });
  await untilNoted(project, "started", 3);
  await daemon.waitForDecision("code", "a:2", "source_limit");

  open(project, "go");
  await daemon.endedRuns({ result: "success" }, 4);
  expect([commentsOn(project, 2, "a"), commentsOn(project, 1, "c")]).toEqual([["by team-a"], ["by team-c"]]);
  project.write({ "gone/1.md": ready });
  await daemon.post("/config/reload");
  await daemon.endedRuns({ item: "gone:1" });
});

test.concurrent("conditions and shell filters decide each item, and say why", async ({ project }) => {
  const saveContext = 'cp "$ADISPATCH_CHECK_CONTEXT_FILE" "$HOME/context"';
  project.write({
    ...basics(),
    ...Object.fromEntries([1, 2, 3, 4, 5].map((n) => [`items/${n}.md`, item({ title: `t${n}`, labels: ["ready"] })])),
    "filter.sh": `#!/bin/sh\ncase $(cat "$ADISPATCH_CHECK_CONTEXT_FILE") in *'"t1"'*) exit 1;; *'"t2"'*) exit 2;; esac\n`,
    ...workflows({
      code: {
        ...onLabel("ready"),
        shell_filter: { command: "./filter.sh" },
        conditions: {
          workflow: [{ ...sh(`${note("asked", "")}; [ -e "$HOME/daytime" ]`), name: "daytime", cache: "1h" }],
          item: [sh(`case $1 in 3) exit 1;; 4) echo broken >&2; exit 9;; esac; ${saveContext}`, "{item.id}")],
        },
        execute: sh("true"),
      },
    }),
  });
  const daemon = await start(project);
  expect((await daemon.waitForDecision("code", "items:5", "condition_failed")).reason).toContain("daytime said no");
  expect(decisionsOf(await daemon.post("/workflows/code/dry-run"))[0]).toBe("items:1 pending_checks");
  expect(notes(project, "asked")).toHaveLength(1);

  open(project, "daytime");
  await daemon.post("/config/reload");
  await daemon.waitForDecision("code", "items:5", "already_handled");
  const { diagnosis } = await daemon.get("/workflows/code");
  expect(decisionsOf(diagnosis)).toEqual([
    "items:1 shell_filter_rejected",
    "items:2 shell_filter_unknown",
    "items:3 condition_failed",
    "items:4 condition_unknown",
    "items:5 already_handled",
  ]);
  expect(diagnosis.candidates[3].itemConditions).toMatchObject([{ value: "unknown", error: "exit code 9 (broken)" }]);
  expect(notes(project, "asked")).toHaveLength(2);
  expect(JSON.parse(readFileSync(join(project.dir, "context"), "utf8"))).toMatchObject({
    schema_version: 1,
    kind: "item_condition",
    workflow: { id: "code" },
    source: { id: "items", item_id: "5", item_type: "issue", attributes: { title: "t5" } },
  });
  expect((await runToEnd(daemon, "code", { item: "1" })).outcome).toBe("success");
});

test.concurrent("a check that hangs is given up on, and other workflows go on", async ({ project }) => {
  project.write({
    ...basics(),
    "items/1.md": item({ labels: ["slow"] }),
    ...workflows({
      slow: {
        ...onLabel("slow"),
        conditions: { item: [{ ...sh(`${note("checking")}; ${waitAt("answered")}`), timeout: "1s" }] },
        execute: sh("true"),
      },
      quick: { ...onLabel("ready"), execute: sh("true") },
    }),
  });
  const daemon = await start(project);
  await untilNoted(project, "checking");
  project.write({ "items/2.md": ready });
  await daemon.endedRuns({ workflow: "quick" });
  expect((await daemon.waitForDecision("slow", "items:1", "condition_unknown")).reason).toContain("timed out");
});

test.concurrent("a reload is all or nothing, and an active run keeps the settings it began with", async ({
  project,
}) => {
  const code = (word: string, priority: number) => ({
    ...onLabel("ready"),
    priority,
    execute: sh(waitAt("go")),
    on_success: [comment(word)],
  });
  project.write({
    ...basics(),
    "items/1.md": ready,
    ...workflows({ code: code("old", 1), spare: { execute: sh(waitAt("go")) } }),
  });
  const daemon = await start(project);
  const frames = await listen(daemon);
  const spare = await daemon.startRun("spare");
  await daemon.waitForDecision("code", "items:1", "started");
  await daemon.patch("/workflows/code/runtime", { priority: 7, maxConcurrent: 3 });

  rmSync(project.path("workflows/spare.yaml"));
  project.write({
    ...workflows({ code: code("new", 2) }),
    "workflows/bad.yaml": "id: bad\ntriger: { type: manual }\n",
  });
  const refused = await project.cli("config", "reload");
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringMatching(/workflows\/bad.yaml:2: .*trigger/) });
  expect((await daemon.post("/config/validate")).ok).toBe(false);
  expect((await daemon.get("/workflows")).workflows.map(({ id }) => id)).toEqual(["code", "spare"]);

  rmSync(project.path("workflows/bad.yaml"));
  expect(await daemon.post("/config/reload")).toMatchObject({
    version: 2,
    changed: true,
    diff: { workflows: { added: [], removed: ["spare"], changed: ["code"] } },
    resetOverrides: ["workflows.code.priority"],
  });
  expect(await daemon.get("/workflows/code")).toMatchObject({ priority: 2, maxConcurrent: 3 });
  expect(await daemon.post("/config/reload")).toMatchObject({ version: 2, changed: false });
  await until(() => frames.some(({ type }) => type === "config.reloaded"));

  project.write({ "items/2.md": ready });
  open(project, "go");
  await daemon.endedRuns({ workflow: "code" }, 2);
  expect([commentsOn(project, 1), commentsOn(project, 2)]).toEqual([["old"], ["new"]]);
  expect(await daemon.waitForRun(spare)).toMatchObject({ outcome: "success", configVersion: 1 });
});

test.concurrent("a pause stops only automatic starts, outlasts a restart, and shows in dry runs", async ({
  project,
}) => {
  project.write({
    ...basics(),
    "items/3.md": item({}),
    ...workflows({
      code: { ...onLabel("ready"), execute: sh(waitAt("go")) },
      nightly: { trigger: { type: "schedule", cron: "0 3 29 2 *" }, execute: sh("true") },
    }),
  });
  const dryRun = async (...flags) => JSON.parse((await project.cli("workflow", "dry-run", "--json", ...flags)).stdout);
  expect(decisionsOf(await dryRun("code", "--local"))).toEqual(["items:3 filtered"]);
  expect(existsSync(project.dataDir)).toBe(false);

  const first = await start(project);
  expect((await project.cli("pause")).code).toBe(0);
  await first.patch("/workflows/code/runtime", { priority: 4 });
  project.write({ "items/1.md": ready, "items/2.md": ready });
  await first.waitForDecision("code", "items:1", "gate_closed");
  await first.kill("SIGKILL");

  const daemon = await start(project);
  expect((await daemon.get("/status")).scheduler).toMatchObject({
    state: "paused",
    ready: true,
    lastPlanningStep: { skipped: "paused", startedRunIds: [] },
  });
  const { overrides } = await daemon.get("/workflows");
  expect(overrides).toEqual({ global: { paused: true }, workflows: { code: { priority: 4 } } });
  const [remote, local] = await Promise.all([dryRun("code"), dryRun("code", "--local")]);
  expect(decisionsOf(remote)).toEqual(["items:1 gate_closed", "items:2 gate_closed", "items:3 filtered"]);
  expect(decisionsOf(local)).toEqual(["items:1 would_start", "items:2 workflow_limit", "items:3 filtered"]);
  const { cron } = await daemon.post("/workflows/nightly/dry-run");
  expect([cron.nextSlots.length, cron.nextSlotForecast]).toEqual([5, "skipped_paused"]);
  expect(await daemon.runs()).toEqual([]);

  await daemon.waitForRun(await daemon.startRun("code", { item: "3" }), isRunning);
  expect((await project.cli("resume")).code).toBe(0);
  await daemon.waitForDecision("code", "items:1", "workflow_limit");
  open(project, "go");
  await daemon.endedRuns({ trigger: "source" }, 2);
});
