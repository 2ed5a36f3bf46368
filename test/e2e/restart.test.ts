import { spawn } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { test, until } from "../support/e2e.ts";
import { actionsOf, isRunning, listen, payloadsOf, start } from "./checked.ts";
import { basics, comment, commentsOn, event, filesBelow, isAlive, item, note, notes, onLabel } from "./workshop.ts";
import { open, result, sh, untilNoted, waitAt, workflows } from "./workshop.ts";

async function running(daemon, workflow: string, body?: object) {
  return daemon.waitForRun(await daemon.startRun(workflow, body), isRunning);
}

test.concurrent("workers that end while no daemon runs get their true endings, times and logs", async ({ project }) => {
  const thenDo = (last: string) => sh(`echo before; ${waitAt("go")}; ${event({ type: "late" })}; ${last}`);
  project.write(
    workflows({
      reports: { execute: thenDo(result({ result: "failure", message: "No." })), on_failure: [sh(note("hooks"))] },
      crashes: { execute: thenDo("exit 5") },
      killed: { execute: thenDo("kill -KILL $$") },
    }),
  );
  const first = await start(project);
  const runs = await Promise.all(["reports", "crashes", "killed"].map((id) => running(first, id)));
  await first.kill("SIGKILL");
  const openedAt = Date.now();
  open(project, "go");
  await until(() => !runs.some(({ pid }) => isAlive(pid)));
  const goneAt = Date.now();

  const daemon = await start(project);
  const ended = await Promise.all(runs.map(({ id }) => daemon.waitForRun(id)));
  expect(ended.map((run) => run.finalReason)).toEqual([
    "exit code 0, result failure",
    "exit code 5",
    "terminated by signal SIGKILL",
  ]);
  for (const run of ended) {
    // File times come from a coarser clock.
    expect(Date.parse(run.finishedAt)).toBeGreaterThan(openedAt - 50);
    expect(Date.parse(run.finishedAt)).toBeLessThanOrEqual(goneAt + 1);
    expect(await daemon.logOf(run.id)).toBe('before\n@@ADISPATCH_EVENT {"type":"late"}\n');
    expect([payloadsOf(run, "late").length, payloadsOf(run, "run.spawn").length]).toEqual([1, 1]);
  }
  expect(notes(project, "hooks")).toEqual([runs[0].id]);
});

test.concurrent("timeouts and a cancel hold across a restart", async ({ project }) => {
  const deaf = sh(`trap '' TERM; ${note("up")}; exec sleep 600`);
  project.write(
    workflows({
      long: { execute: { ...deaf, cancel_grace: "1s", timeout: { max_duration: "2s" } } },
      idle: { execute: { ...deaf, cancel_grace: "100ms", timeout: { idle_timeout: "2s" } } },
      cancelled: { execute: { ...deaf, cancel_grace: "2s" } },
    }),
  );
  const first = await start(project);
  const ids = await Promise.all(["long", "idle", "cancelled"].map((id) => first.startRun(id)));
  await untilNoted(project, "up", 3);
  await first.post(`/runs/${ids[2]}/cancel`, { reason: "enough" });
  await first.kill("SIGKILL");

  const daemon = await start(project);
  const ended = await Promise.all(ids.map((id) => daemon.waitForRun(id)));
  expect(ended.map((run) => run.finalReason)).toEqual(["max duration exceeded", "idle timeout exceeded", "enough"]);
  expect(ended.filter(({ pid }) => isAlive(pid))).toEqual([]);
});

test.concurrent("a running hook script is adopted, in on_start as in a closing hook", async ({ project }) => {
  const script = sh(`${note("scripts")}; ${waitAt("go")}`);
  project.write({
    ...basics(),
    "items/1.md": item({ labels: ["opening"] }),
    "items/2.md": item({ labels: ["closing"] }),
    ...workflows({
      opening: { ...onLabel("opening"), execute: sh(note("workers")), on_start: [script, comment("after")] },
      closing: { ...onLabel("closing"), execute: sh(note("workers")), on_success: [script, comment("after")] },
    }),
  });
  const first = await start(project);
  const ids = await untilNoted(project, "scripts", 2);
  await first.kill("SIGKILL");

  const daemon = await start(project);
  open(project, "go");
  for (const id of ids) {
    expect(actionsOf(await daemon.waitForRun(id)).join()).toMatch(/^\w+\.0 succeeded 1,\w+\.1 succeeded 1$/);
  }
  expect([notes(project, "scripts"), notes(project, "workers").sort()]).toEqual([ids, ids.toSorted()]);
  expect([commentsOn(project, 1), commentsOn(project, 2)]).toEqual([["after"], ["after"]]);
});

test.concurrent("a worker lost to a reboot is not counted, and its pid's new owner is not signalled", async ({
  project,
  onTestFinished,
}) => {
  project.write(workflows({ work: { execute: sh("exec sleep 600"), on_error: [sh(note("hooks"))] } }));
  const first = await start(project);
  const [rebooted, reused] = [await running(first, "work"), await running(first, "work")];
  const claimOf = ({ id }) => join(project.dataDir, "runs", id, "claim");
  await until(() => [rebooted, reused].every((run) => readFileSync(claimOf(run), "utf8").endsWith("\n")));
  await first.kill("SIGKILL");

  // Its start time is then another one than the workers', also where that has a resolution of a second.
  await until(() => Date.now() > Date.parse(reused.startedAt) + 1500);
  const bystander = spawn("sleep", ["600"], { detached: true, stdio: "ignore" });
  onTestFinished(() => void bystander.kill("SIGKILL"));
  for (const run of [rebooted, reused]) {
    process.kill(-run.pid, "SIGKILL");
    const [word, , startedAt, cap, boot, ...startTime] = readFileSync(claimOf(run), "utf8").split(" ");
    const forged = [word, bystander.pid, startedAt, cap, run === rebooted ? "earlier-boot" : boot, ...startTime];
    writeFileSync(claimOf(run), forged.join(" "));
  }

  const daemon = await start(project);
  const ended = await Promise.all([rebooted, reused].map(({ id }) => daemon.waitForRun(id)));
  expect(ended).toMatchObject([
    { status: "crashed", finalReason: expect.stringContaining("machine restarted"), countedTechnicalFailure: false },
    { status: "crashed", finalReason: expect.stringContaining("vanished"), countedTechnicalFailure: true },
  ]);
  expect([notes(project, "hooks").length, isAlive(bystander.pid)]).toEqual([2, true]);
});

test.concurrent("a secret shows up nowhere, however it is printed and although it changed in a restart", async ({
  project,
}) => {
  const token = `ghs_${"a1.B2-c3_".repeat(60)}`.slice(0, 520);
  const basic = Buffer.from(`x-access-token:${token}`).toString("base64");
  const script = [
    'echo "plain $TOKEN"',
    `echo "Authorization: Basic $(printf 'x-access-token:%s' "$TOKEN" | base64 | tr -d '\\n')" >&2`,
    `printf 'split %s' "$(printf %s "$TOKEN" | cut -c1-200)"`,
    waitAt("go"),
    'printf %s "$TOKEN" | cut -c201-',
    'echo "@@ADISPATCH_EVENT {\\"type\\":\\"status\\",\\"message\\":\\"$TOKEN\\"}"',
    'echo "$TOKEN" >saved.txt',
    'echo "{\\"schema_version\\":1,\\"result\\":\\"success\\",\\"message\\":\\"with $TOKEN\\"}" >"$ADISPATCH_RESULT_FILE"',
  ];
  project.env.THE_TOKEN = token;
  project.write({
    ...basics(),
    "items/1.md": item({}),
    ...workflows({
      work: {
        ...onLabel("never"),
        execute: { ...sh(script.join("\n")), secrets: { TOKEN: { env: "THE_TOKEN" } }, keep: ["*.txt"] },
        on_success: [comment("{result.message}"), sh('cat saved.txt "$ADISPATCH_CONTEXT_FILE"')],
      },
    }),
  });
  const first = await start(project);
  const framesBefore = await listen(first);
  const { id } = await running(first, "work", { item: "1" });
  await until(async () => (await first.logOf(id)).includes("split"));
  await first.kill("SIGKILL");

  project.env.THE_TOKEN = "a-new-token";
  const daemon = await start(project);
  const frames = await listen(daemon);
  open(project, "go");
  const run = await daemon.waitForRun(id);
  expect(run).toMatchObject({ statusMessage: "[REDACTED]", lifecycleStatus: "succeeded", kept: { files: 1 } });
  expect(await daemon.logOf(id)).toMatch(/^plain \[REDACTED\]\nsplit \[REDACTED\]\n/);
  expect(await daemon.logOf(id, "stderr")).toMatch(/^Authorization: Basic \S*\[REDACTED\]/);
  expect(commentsOn(project, 1)).toEqual(["with [REDACTED]"]);

  const places = {
    ...Object.fromEntries(filesBelow(project.dir).map(({ path }) => [path, readFileSync(path, "latin1")])),
    api: JSON.stringify([run, await daemon.get("/config"), await daemon.get("/config/files")]),
    stream: JSON.stringify([framesBefore, frames]),
    log: first.logText() + daemon.logText(),
  };
  const pieces = [token.slice(100, 130), basic.slice(100, 130)];
  expect(Object.keys(places).filter((place) => pieces.some((piece) => places[place].includes(piece)))).toEqual([]);
});
