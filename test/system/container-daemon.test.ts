// Containers through the built daemon.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { IMAGE, realPodman } from "../container/podman.ts";
import { isRunning, runToEnd, start } from "../e2e/checked.ts";
import { coder, done, pullsOf, test } from "../e2e/with-agents.ts";
import { basics, notes, open, result, workflows } from "../e2e/workshop.ts";
import { until } from "../support/project.ts";

const { env, containersOf } = realPodman();
const TOKEN = "a-token-for-the-worker";
const CONTAINER = { type: "container", engine: "podman", image: IMAGE, pull: "never", network: "none" };
const WAIT = "until [ -e /work/go ]; do sleep 0.05; done";

const boxed = (script: string, rest = {}) => ({
  execute: { ...CONTAINER, command: ["sh", "-c", script.replace(/[{}]/g, "$&$&")], ...rest },
});

function startWith(project, byId) {
  Object.assign(project.env, { PATH: env.PATH, TOKEN, HTTPS_PROXY: "http://127.0.0.1:9" });
  project.write({ ...basics({ workspace: { cleanup: "never" } }), ...workflows(byId) });
  return start(project);
}

const workspaceOf = (project, workflow: string, id: string) => join(project.dataDir, "workspaces", workflow, id);

test("a worker is confined, sees inside paths only, and its secret is on no command line", async ({ project }) => {
  const script = `grep -E 'CapBnd|NoNewPrivs' /proc/self/status; cat /sys/fs/cgroup/pids.max /sys/fs/cgroup/pids/pids.max
    echo $PWD $ADISPATCH_WORKSPACE $AT $HOME $KEY $FILED_FILE $ADISPATCH_CONTEXT_FILE $ADISPATCH_RESULT_FILE $HTTPS_PROXY$TOKEN
    cat /ref/note; for path in /ref/note /adispatch/context.json /adispatch/secrets/x ${project.dataDir}/x; do
    touch $path && echo wrote $path; done; ${result({ result: "success", message: "boxed" })}`;
  project.write({ "ref/note": "mounted\n" });
  const daemon = await startWith(project, {
    w: boxed(script, {
      env: { AT: "{workspace.path}/x", HOME: "/tmp" },
      secrets: { KEY: { env: "TOKEN" }, FILED: { env: "TOKEN", delivery: "file" } },
      mounts: [
        { source: "{workspace.path}", target: "/src", mode: "rw" },
        { source: "ref", target: "/ref", mode: "ro" },
      ],
    }),
  });
  const run = await runToEnd(daemon, "w");
  expect(run).toMatchObject({ status: "completed", finalReason: "exit code 0, result success" });
  expect((await daemon.logOf(run.id)).split("\n")).toEqual([
    "CapBnd:\t0000000000000000",
    "NoNewPrivs:\t1",
    "4096",
    "/src /src /src/x /tmp [REDACTED] /adispatch/secrets/FILED /adispatch/context.json /adispatch/out/result.json",
    "mounted",
    "",
  ]);
  const context = JSON.parse(readFileSync(join(project.dataDir, "runs", run.id, "context.json"), "utf8"));
  expect(context.workspace.path).toBe("/src");
  const argv = notes(project, "engine-argv").join("\n");
  expect([argv.includes("--env=KEY "), argv.includes(TOKEN)]).toEqual([true, false]);
  expect(containersOf(run.id)).toEqual([]);

  const { container } = JSON.parse((await project.cli("workflow", "dry-run", "w", "--json")).stdout);
  expect(container).toMatchObject({ engine: "podman", image: IMAGE, workdir: "/src", resources: { pids: 4096 } });
});

test("after kill -9 the container is adopted, with its exit code and whole log", async ({ project }) => {
  let daemon = await startWith(project, { w: boxed(`echo before; ${WAIT}; seq 50000; touch done; exit 6`) });
  const id = await daemon.startRun("w");
  await until(async () => (await daemon.logOf(id)) === "before\n");
  await daemon.kill("SIGKILL");
  writeFileSync(join(workspaceOf(project, "w", id), "go"), "");
  await until(() => existsSync(join(workspaceOf(project, "w", id), "done")));
  daemon = await start(project);
  expect(await daemon.waitForRun(id)).toMatchObject({ status: "crashed", finalReason: "exit code 6" });
  expect(await daemon.logOf(id)).toBe(`before\n${Array.from({ length: 50_000 }, (_, n) => `${n + 1}\n`).join("")}`);
  expect(containersOf(id)).toEqual([]);
});

test("each way of failing has a reason of its own, and leaves no container", async ({ project }) => {
  const mounting = (source: string, rest = {}) =>
    boxed("true", { mounts: [{ source, target: "/m", mode: "ro" }], ...rest });
  const cases = {
    memory: [boxed("tail /dev/zero", { resources: { memory: "16m" } }), "crashed", /more memory than its limit/, true],
    absent: [boxed("true", { image: "localhost/absent" }), "start_error", /absent is not on this machine/, false],
    pull: [boxed("true", { pull: "always" }), "start_error", /could not be pulled: no registry/, false],
    command: [boxed("", { command: ["{workspace.path}/no"] }), "start_error", /\/work\/no is not in the image/, true],
    slow: [boxed("sleep 99", { timeout: { max_duration: "1s" } }), "timed_out", /max duration/, true],
    data: [mounting(project.dir), "start_error", /overlaps the data directory/, true],
    linked: [mounting("to-data"), "start_error", /overlaps the data directory/, true],
  } as const;
  const daemon = await startWith(project, Object.fromEntries(Object.entries(cases).map(([id, [keys]]) => [id, keys])));
  symlinkSync(project.dataDir, project.path("to-data"));
  await Promise.all(
    Object.entries(cases).map(async ([id, [, status, reason, countedTechnicalFailure]]) => {
      const run = await runToEnd(daemon, id);
      expect(run, id).toMatchObject({ status, finalReason: expect.stringMatching(reason), countedTechnicalFailure });
      expect(containersOf(run.id)).toEqual([]);
    }),
  );
});

test("symlinks that a worker plants reach nothing, for its result, its kept files or a later run", async ({
  project,
}) => {
  const target = join(project.dir, "private");
  mkdirSync(target);
  writeFileSync(join(target, "file"), '{"schema_version":1,"result":"success"}');
  const shared = "{workspace.base_dir}/shared";
  const plant = `ln -s ${target} sub; ln -s ${target}/file kept; ln -s ${target}/file $ADISPATCH_RESULT_FILE; cat kept`;
  const daemon = await startWith(project, {
    plant: boxed(`${plant}; true`, { working_directory: shared, keep: ["kept", "sub/*"] }),
    mount: boxed("true", {
      working_directory: shared,
      mounts: [{ source: "{workspace.path}/sub/new", target: "/m", mode: "rw" }],
    }),
    below: boxed("true", { working_directory: `${shared}/sub/new` }),
  });
  const run = await runToEnd(daemon, "plant");
  expect(run).toMatchObject({ status: "crashed", finalReason: expect.stringContaining("must be a regular file") });
  expect([await daemon.logOf(run.id), existsSync(join(project.dataDir, "runs", run.id, "kept/kept"))]).toEqual([
    "",
    false,
  ]);
  for (const id of ["mount", "below"]) {
    expect(await runToEnd(daemon, id)).toMatchObject({ finalReason: expect.stringContaining("sub is a symlink") });
  }
  expect(readdirSync(target)).toEqual(["file"]);
});

test("a dead engine starts nothing, ends no run, and is caught up with once it is back", async ({ project }) => {
  const daemon = await startWith(project, {
    first: boxed("true"),
    long: boxed(`trap 'echo told; exit 0' TERM; ${WAIT}; echo heard; while :; do sleep 0.05; done`),
  });
  const id = await daemon.startRun("long");
  await daemon.waitForRun(id, isRunning);
  open(project, "engine-down");
  expect(await runToEnd(daemon, "first")).toMatchObject({
    status: "start_error",
    finalReason: expect.stringContaining("engine podman is not available: unable to connect"),
    countedTechnicalFailure: false,
  });
  writeFileSync(join(workspaceOf(project, "long", id), "go"), "");
  await until(async () => (await daemon.logOf(id)) === "heard\n");
  await daemon.post(`/runs/${id}/cancel`);
  await daemon.waitForRun(id, (run) => run.statusMessage?.startsWith("Waiting for the container engine"));
  await until(() => daemon.logText().includes("did not pass on the SIGTERM"));
  rmSync(join(project.dir, "engine-down"));
  expect(await daemon.waitForRun(id)).toMatchObject({ status: "cancelled" });
  expect([await daemon.logOf(id), containersOf(id)]).toEqual(["heard\ntold\n", []]);
});

test("a cancel that the engine missed is carried out by a retry once it is back", async ({ project }) => {
  const daemon = await startWith(project, { w: boxed("sleep 99", { cancel_grace: "0s" }) });
  const id = await daemon.startRun("w");
  await daemon.waitForRun(id, isRunning);
  open(project, "engine-down");
  await daemon.post(`/runs/${id}/cancel`);
  await daemon.waitForRun(id, (run) => run.status === "recovery_pending");
  rmSync(join(project.dir, "engine-down"));
  await daemon.post(`/runs/${id}/recovery/retry`);
  expect(await daemon.waitForRun(id)).toMatchObject({ status: "cancelled" });
  expect(containersOf(id)).toEqual([]);
});

test("a container that a dead engine could not remove is removed by the next daemon", async ({ project }) => {
  const daemon = await startWith(project, { w: boxed("sleep 99", { cancel_grace: "0s" }) });
  const id = await daemon.startRun("w");
  await daemon.waitForRun(id, isRunning);
  open(project, "engine-down");
  await daemon.post(`/runs/${id}/cancel`);
  await daemon.waitForRun(id, (run) => run.status === "recovery_pending");
  await daemon.post(`/runs/${id}/recovery/retry`, { assumeGone: true });
  await daemon.waitForRun(id);
  await daemon.kill("SIGKILL");
  expect(containersOf(id)).toHaveLength(1);
  rmSync(join(project.dir, "engine-down"));
  await start(project);
  await until(
    () => containersOf(id).length === 0 && readdirSync(join(project.dataDir, "leftover-containers")).length === 0,
  );
});

test("an agent works on a checkout and continues its conversation", async ({ site, project }) => {
  site.github.addGit(site.app, join(project.dir, "remotes/app"));
  const issue = site.app.addIssue({ title: "Paint it", labels: ["code"] });
  const lines = [
    { type: "system", subtype: "init", session_id: "11111111-1111-4111-8111-111111111111", model: "fake" },
    { type: "result", subtype: "success", is_error: false, total_cost_usd: 0.1, structured_output: done() },
  ];
  const claude = `#!/bin/sh
grep -q -e 'Paint it' -e 'one more' && [ -s .git/ready ] && [ -s "$ADISPATCH_GITHUB_TOKEN_FILE" ] || exit 9
command -v gh >>$CLAUDE_CONFIG_DIR/turns; cp $CLAUDE_CONFIG_DIR/turns turns
${lines.map((line) => `echo '${JSON.stringify(line)}'`).join("\n")}`;
  const execute = {
    ...CONTAINER,
    mounts: [{ source: "agent", target: "/usr/local/bin", mode: "ro" }],
    setup: "echo yes >.git/ready",
    verify: { run: "[ $(wc -l <turns) = 2 ] || { echo one more; exit 1; }", attempts: 2 },
  };
  Object.assign(project.env, { PATH: env.PATH, ANTHROPIC_API_KEY: TOKEN });
  await site.start({ coder: coder(execute) }, { files: { "agent/claude": claude } });
  const run = await site.ended(issue);
  expect(run).toMatchObject({ outcome: "success", step: { kind: "verify", round: 2 } });
  expect(site.app.git.read(pullsOf(site.app)[0].pull.headRef, "turns")).toBe("/adispatch/files/bin/gh\n".repeat(2));
  expect(containersOf(run.id)).toEqual([]);
});
