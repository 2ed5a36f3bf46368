// Needs root on Linux, to mount a small tmpfs and to run the daemon as another user.
import { execFileSync } from "node:child_process";
import { chmodSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { isRunning, refusal, start } from "../e2e/checked.ts";
import { basics, filesBelow, isAlive, item, note, notes, onLabel, open, sh, waitAt } from "../e2e/workshop.ts";
import { untilNoted, workflows } from "../e2e/workshop.ts";
import { test, until } from "../support/e2e.ts";

const NOBODY = 65534;
const CONFIG = {
  ...basics(),
  ...workflows({
    slow: {
      execute: sh(`echo before; ${note("workers")}; ${waitAt("go")}; seq 100000; ${note("survived")}`),
      on_success: [sh(note("hooks"))],
    },
    work: { ...onLabel("ready"), execute: sh("true") },
  }),
};

async function withWorker(project) {
  const daemon = await start(project);
  const run = await daemon.waitForRun(await daemon.startRun("slow"), isRunning);
  await untilNoted(project, "workers");
  return { daemon, run };
}

/** While storage fails: nothing starts, the daemon says so, and the worker goes on to its end. */
async function expectStandstill(project, daemon, run, cause: RegExp) {
  project.write({ "items/1.md": item({ labels: ["ready"] }) });
  // The write-ahead log may have room for a few more commits.
  for (let priority = 0; (await daemon.request("PATCH", "/workflows/work/runtime", { priority })).status === 200;) {
    expect(++priority).toBeLessThan(1000);
  }
  expect(await refusal(daemon, "POST", "/workflows/slow/start")).toBe("503 storage_unavailable");
  expect((await fetch(`${daemon.url}/ready`)).status).toBe(503);
  expect((await daemon.get("/status")).storage).toEqual({ writable: false, error: expect.stringMatching(cause) });
  open(project, "go");
  await until(() => !isAlive(run.pid));
  expect([notes(project, "survived"), notes(project, "hooks")]).toEqual([[run.id], []]);
}

async function expectHealing(project, daemon, run) {
  expect(await daemon.waitForRun(run.id)).toMatchObject({ outcome: "success", lifecycleStatus: "succeeded" });
  expect(await daemon.endedRuns({ workflow: "work" })).toMatchObject([{ outcome: "success" }]);
  expect([notes(project, "workers"), notes(project, "hooks")]).toEqual([[run.id], [run.id]]);
  expect((await fetch(`${daemon.url}/ready`)).status).toBe(200);
}

test.for([false, true])(
  "a full disk stops new starts and heals (restart meanwhile: %s)",
  async (restart, { project }) => {
    mkdirSync(project.write(CONFIG).dataDir);
    execFileSync("mount", ["-t", "tmpfs", "-o", "size=8m,mode=0700", "tmpfs", project.dataDir]);
    try {
      let { daemon, run } = await withWorker(project);
      const ballast = join(project.dataDir, "ballast");
      expect(() => writeFileSync(ballast, Buffer.alloc(9e6))).toThrow(/ENOSPC/);
      if (restart) {
        await daemon.kill("SIGKILL");
        daemon = await start(project);
      }
      await expectStandstill(project, daemon, run, /full/);
      rmSync(ballast);
      await expectHealing(project, daemon, run);
      const { events } = await daemon.get(`/runs/${run.id}`);
      expect(events.map(({ type }) => type)).toContain("diagnostic.log_write_error");
    } finally {
      execFileSync("umount", ["--lazy", project.dataDir]);
    }
  },
);

test("a daemon on a read-only database starts nothing, and goes on once it can write", async ({ project }) => {
  // Root may write to anything.
  const dropRoot = join(project.dir, "drop-root.cjs");
  writeFileSync(dropRoot, `process.setuid(${NOBODY});`);
  project.write(CONFIG).env.NODE_OPTIONS = `--require ${dropRoot}`;
  execFileSync("chown", ["-R", `${NOBODY}`, project.dir]);
  const { daemon: first, run } = await withWorker(project);
  await first.kill("SIGTERM");

  const setMode = (mode: number) => {
    for (const { path } of filesBelow(project.dataDir)) if (path.includes("adispatch.db")) chmodSync(path, mode);
  };
  setMode(0o400);
  const daemon = await start(project);
  await expectStandstill(project, daemon, run, /read-?only|permission denied/);
  setMode(0o600);
  await expectHealing(project, daemon, run);
  expect((await daemon.logOf(run.id)).split("\n")).toHaveLength(100_002);
});
