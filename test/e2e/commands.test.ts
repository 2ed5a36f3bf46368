import { expect, test } from "vitest";
import { isRunning, runToEnd, sharedDaemon } from "./checked.ts";
import { basics, item, onLabel, result, sh, waitAt, workflows } from "./workshop.ts";

const shared = sharedDaemon((project) => {
  project.write({
    ...basics(),
    "items/1.md": item({ title: "First thing" }),
    "views/board.yaml": { id: "board", sources: ["items"], fields: [{ field: "title" }, { field: "run.last_result" }] },
    ...workflows({
      code: {
        ...onLabel("never"),
        parameters: { n: { type: "number", default: 1 } },
        execute: sh(
          `echo "out $1"; echo err >&2; ${result({ result: "failure", message: "Too hard." })}`,
          "{parameters.n}",
        ),
      },
      slow: { execute: sh(`echo waiting; ${waitAt("never")}`) },
      quick: { execute: sh("true") },
    }),
  });
});

const cli = (...args: string[]) => shared.project.cli(...args);

test.concurrent("a run can be started, followed, listed and looked into", async () => {
  const followed = await cli("run", "code", "1", "-p", "n=5", "--follow");
  expect(followed).toMatchObject({ code: 1, stdout: "out 5\n", stderr: expect.stringContaining("Too hard.") });
  const tail = (await shared.daemon.runs({ workflow: "code" }))[0].id.slice(-8);
  const [runs, show, logs, view] = await Promise.all([
    cli("runs", "--item", "1"),
    cli("show", tail),
    cli("logs", tail),
    cli("view", "board"),
  ]);
  expect(runs.stdout).toMatch(new RegExp(`${tail} +code +items:1 .*Too hard`));
  expect(show.stdout).toMatch(/First thing[^]*n=5[^]*Too hard[^]*out 5/);
  expect(logs).toEqual({ code: 0, stdout: "out 5\n", stderr: "err\n" });
  expect(view.stdout).toMatch(/First thing +failure/);
});

test.concurrent("following a log ends when its run is cancelled", async () => {
  const { daemon } = shared;
  const id = await daemon.startRun("slow");
  await daemon.waitForRun(id, (run) => isRunning(run) && run.logs.stdout.size > 0);
  const following = cli("logs", id, "--follow", "--stream", "stdout");
  expect((await cli("cancel", id, "--reason", "no need")).code).toBe(0);
  expect(await following).toMatchObject({ code: 0, stdout: "waiting\n" });
  expect((await daemon.waitForRun(id)).finalReason).toBe("no need");
});

test.concurrent("status and workflows find the daemon by its data directory", async () => {
  const [status, list] = await Promise.all([cli("status", "--json"), cli("workflows")]);
  expect(JSON.parse(status.stdout).server.port).toBe(Number(new URL(shared.daemon.url).port));
  expect(list.stdout).toMatch(/code +source items +enabled[^]*slow +manual/);
});

test.concurrent("a refusal exits 1 and wrong usage 2", async () => {
  const [unknown, usage] = await Promise.all([cli("run", "cod"), cli("runs", "--limit", "many")]);
  expect(unknown).toMatchObject({ code: 1, stderr: expect.stringMatching(/no workflow "cod".*code/) });
  expect(usage.code).toBe(2);
});

test.concurrent("runs are listed newest first, by filter and in pages", async () => {
  const { daemon } = shared;
  const [older, newer] = [await runToEnd(daemon, "quick"), await runToEnd(daemon, "quick")];
  const page = await daemon.get("/runs?workflow=quick&status=completed,crashed&trigger=manual&limit=1&offset=1");
  expect(page).toMatchObject({ total: 2, limit: 1, offset: 1, runs: [{ id: older.id }] });
  expect(await daemon.runs({ workflow: "quick", before: newer.createdAt })).toMatchObject([{ id: older.id }]);
});
