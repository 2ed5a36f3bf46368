import { copyFileSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import Database from "libsql";
import { expect } from "vitest";
import { MIGRATIONS } from "../../src/adapters/store/schema.ts";
import { test, until } from "../support/e2e.ts";
import { isRunning, refusal, runToEnd, start } from "./checked.ts";
import { FIXTURES, relocate, STAND_IN } from "./stored-format.ts";
import { basics, comment, commentsOn, isAlive, item, note, notes, onLabel, open, sh } from "./workshop.ts";
import { untilNoted, waitAt, workflows } from "./workshop.ts";

const FORMATS = MIGRATIONS.map((_, at) => at + 1);
const databaseOf = (project) => join(project.dataDir, "adispatch.db");

test.concurrent.for(FORMATS)("runs caught mid-flight in data format %i go on", async (format, { project }) => {
  relocate(join(FIXTURES, `data-v${format}`), project.dir, STAND_IN, project.dir);
  open(project, "repaired");
  const daemon = await start(project);
  const runs = await daemon.endedRuns({ trigger: "source" }, 9);
  const told = (run) => [run.workflowId, [run.finalReason, ...commentsOn(project, run.sourceItemKey.split(":")[1])]];
  expect(Object.fromEntries(runs.map(told))).toEqual({
    finished: ["exit code 0, result failure", "on_failure"],
    lost: ["worker was lost when the machine restarted", "on_crash"],
    cancelling: ["no longer needed", "on_cancel"],
    starting: ["exit code 0, no result file", "on_success"],
    finalizing: ["exit code 0, no result file", "on_success"],
    retrying: ["exit code 0, no result file", "on_success"],
    halted: ["exit code 0, no result file"],
    blocked: ["exit code 1", "on_crash"],
    handled: ["exit code 0, no result file", "on_success"],
  });
  expect(notes(project, "up")).toEqual([]);
  expect(await daemon.logOf(runs.find((run) => run.workflowId === "finished").id)).toBe("before\nafter\n");

  const [halted] = (await daemon.get("/actions/failed")).actions;
  await daemon.post(`/actions/${halted.id}/retry`);
  await daemon.waitForRun(halted.runId, (run) => run.lifecycleStatus === "succeeded");
  await daemon.waitForDecision("blocked", "items:8", "blocked");
  expect((await daemon.waitForDecision("handled", "items:9", "already_handled")).workflowPriority).toBe(3);
  expect(await daemon.endedRuns({ workflow: "yearly" })).toHaveLength(1);
  expect(daemon.log.filter(({ level }) => level === "error")).toEqual([]);
});

test.concurrent("a database from a newer version is refused and left as it is", async ({ project }) => {
  relocate(join(FIXTURES, "data-v1"), project.dir, STAND_IN, project.dir);
  const db = new Database(databaseOf(project));
  db.exec("pragma user_version = 999");
  db.close();
  const before = readFileSync(databaseOf(project));
  const refused = await project.cli("start", "--port", "0");
  expect(refused).toMatchObject({ code: 78, stderr: expect.stringMatching(/schema 999.*Upgrade/) });
  expect(readFileSync(databaseOf(project)).equals(before)).toBe(true);
});

test.concurrent("a backup made while runs are active can be restored, and starts none of them again", async ({
  project,
}) => {
  project.write({
    ...basics(),
    "items/1.md": item({ labels: ["ready"] }),
    ...workflows({
      work: { ...onLabel("ready"), execute: sh(`${note("workers")}; ${waitAt("go")}`), on_success: [comment("done")] },
      slow: { execute: sh(`${note("workers")}; ${waitAt("later")}`) },
      quick: { execute: sh("echo kept") },
    }),
  });
  const first = await start(project);
  const [endsMeanwhile] = await untilNoted(project, "workers");
  const [older, stillRuns] = [await runToEnd(first, "quick"), await first.startRun("slow")];
  await first.waitForRun(stillRuns, isRunning);
  const backup = join(project.dir, "backup.db");
  expect((await project.cli("backup", backup)).code).toBe(0);
  open(project, "go");
  await first.waitForRun(endsMeanwhile);
  const newer = await runToEnd(first, "quick");
  await first.kill("SIGTERM");

  for (const suffix of ["", "-wal", "-shm"]) rmSync(databaseOf(project) + suffix, { force: true });
  copyFileSync(backup, databaseOf(project));
  const daemon = await start(project);
  expect(await daemon.logOf(older.id)).toBe("kept\n");
  expect(await refusal(daemon, "GET", `/runs/${newer.id}`)).toBe("404 not_found");
  open(project, "later");
  const ended = await Promise.all([endsMeanwhile, stillRuns].map((id) => daemon.waitForRun(id)));
  expect(ended.map((run) => run.outcome)).toEqual(["success", "success"]);
  expect(notes(project, "workers")).toEqual([endsMeanwhile, stillRuns]);
});

test.concurrent("a locked database stops new starts, harms no worker, and heals by itself", async ({ project }) => {
  project.write({
    ...basics(),
    ...workflows({
      slow: { execute: sh(`${note("workers")}; ${waitAt("go")}; echo finished`), on_success: [sh(note("hooks"))] },
      doomed: { execute: sh("exec sleep 600") },
      work: { ...onLabel("ready"), execute: sh(note("workers")) },
    }),
  });
  const daemon = await start(project);
  const [slow, doomed] = await Promise.all(
    ["slow", "doomed"].map(async (id) => daemon.waitForRun(await daemon.startRun(id), isRunning)),
  );
  const rival = new Database(databaseOf(project), { timeout: 5000 });
  rival.exec("begin immediate");

  expect(await refusal(daemon, "POST", "/workflows/slow/start")).toBe("503 storage_unavailable");
  const ready = await fetch(`${daemon.url}/ready`);
  expect([ready.status, await ready.json()]).toMatchObject([503, { checks: { database: false } }]);
  expect((await daemon.get("/status")).storage).toEqual({ writable: false, error: expect.stringMatching(/lock/) });
  project.write({ "items/1.md": item({ labels: ["ready"] }) });
  open(project, "go");
  expect(await refusal(daemon, "POST", `/runs/${doomed.id}/cancel`)).toBe("503 storage_unavailable");
  await until(() => !isAlive(slow.pid) && !isAlive(doomed.pid));
  expect([notes(project, "workers"), notes(project, "hooks")]).toEqual([[slow.id], []]);

  rival.exec("rollback");
  rival.close();
  const runs = await daemon.endedRuns({}, 3);
  const endings = runs.map((run) => `${run.workflowId} ${run.outcome}`);
  expect(endings.sort()).toEqual(["doomed cancelled", "slow success", "work success"]);
  expect([await daemon.logOf(slow.id), notes(project, "hooks")]).toEqual(["finished\n", [slow.id]]);
  expect((await fetch(`${daemon.url}/ready`)).status).toBe(200);
});
