import { expect } from "vitest";
import { test, until } from "../support/e2e.ts";
import { isRunning, refusal, start } from "./checked.ts";
import { isAlive, note, notes, open, sh, untilNoted, waitAt, workflows } from "./workshop.ts";

async function withWorker(project, { flags = [], onCancel = "true" } = {}) {
  const hooks = {
    on_success: [sh(note("hooks", "success"))],
    on_cancel: [sh(`${note("hooks", "cancel")}; ${onCancel}`)],
  };
  project.write(workflows({ work: { execute: sh(`${note("workers", "$$")}; ${waitAt("go")}`), ...hooks } }));
  const daemon = await start(project, ...flags);
  const id = await daemon.startRun("work");
  await daemon.waitForRun(id, isRunning);
  const [pid] = await untilNoted(project, "workers");
  return { daemon, id, pid };
}

const untilState = (daemon, state: string) =>
  until(async () => (await daemon.get("/status")).scheduler.state === state);
const logged = (daemon, text: string) => daemon.log.some(({ msg }) => msg?.includes(text));

/** Presses Ctrl-C until it counts as a new keypress. */
const interruptUntil = (daemon, text: string) => until(() => logged(daemon, text) || !daemon.child.kill("SIGINT"));

test.concurrent("a drain refuses starts, waits for runs and their hooks, and exits 0", async ({ project }) => {
  const { daemon, id } = await withWorker(project);
  expect((await project.cli("drain", "--timeout", "50ms")).code).toBe(4);
  expect(await daemon.post("/shutdown/drain")).toEqual({ accepted: true, mode: "drain", activeRuns: [id] });
  expect(await refusal(daemon, "POST", "/workflows/work/start")).toBe("503 run_controller_not_accepting");
  expect((await fetch(`${daemon.url}/ready`)).status).toBe(503);
  open(project, "go");
  expect(await daemon.exited).toBe(0);
  expect(notes(project, "hooks")).toEqual(["success"]);
});

test.concurrent("cancel-all overrules a drain, and the next daemon is open again", async ({ project }) => {
  const { daemon, id, pid } = await withWorker(project);
  await daemon.post("/shutdown/drain");
  expect((await project.cli("cancel-all", "--reason", "bad deploy", "--wait")).code).toBe(0);
  expect([await daemon.exited, isAlive(pid), notes(project, "hooks")]).toEqual([0, false, ["cancel"]]);
  const next = await start(project);
  expect(await next.get(`/runs/${id}`)).toMatchObject({ status: "cancelled", finalReason: "bad deploy" });
  expect((await next.get("/status")).scheduler.state).toBe("running");
});

test.concurrent("SIGTERM leaves the worker running and names it, and the next daemon adopts it", async ({
  project,
}) => {
  const { daemon, id, pid } = await withWorker(project);
  expect(await daemon.kill("SIGTERM")).toBe(0);
  expect([logged(daemon, `Left ${id} running`), isAlive(pid)]).toEqual([true, true]);
  const next = await start(project);
  expect(await next.get(`/runs/${id}`)).toMatchObject({ status: "running", supervised: true });
  open(project, "go");
  expect((await next.waitForRun(id)).outcome).toBe("success");
  expect([notes(project, "workers"), notes(project, "hooks")]).toEqual([[pid], ["success"]]);
});

test.concurrent("Ctrl-C drains, a second cancels, and a third leaves the hooks to the next daemon", async ({
  project,
}) => {
  const { daemon, id } = await withWorker(project, { onCancel: waitAt("tidied") });
  daemon.child.kill("SIGINT");
  await untilState(daemon, "draining");
  await interruptUntil(daemon, "Cancelling the active runs");
  await untilNoted(project, "hooks");
  await interruptUntil(daemon, "Exiting at once");
  expect(await daemon.exited).toBe(1);

  open(project, "tidied");
  expect(await (await start(project)).waitForRun(id)).toMatchObject({
    status: "cancelled",
    lifecycleStatus: "succeeded",
  });
  expect(notes(project, "hooks")).toEqual(["cancel"]);
});

test.concurrent("Ctrl-C puts its time limit on a drain that had none", async ({ project }) => {
  const { daemon, pid } = await withWorker(project, { flags: ["--drain-timeout", "100ms"] });
  await daemon.post("/shutdown/drain");
  expect(await daemon.kill("SIGINT")).toBe(0);
  expect([isAlive(pid), notes(project, "hooks")]).toEqual([false, ["cancel"]]);
});

test.concurrent("Ctrl-C puts its time limit on a cancel-all that had none", async ({ project }) => {
  const flags = ["--cancel-timeout", "100ms"];
  const { daemon, id } = await withWorker(project, { flags, onCancel: waitAt("never") });
  await daemon.post("/shutdown/cancel-all");
  await untilNoted(project, "hooks");
  expect(await daemon.kill("SIGINT")).toBe(0);
  expect(logged(daemon, `Left ${id}`)).toBe(true);
});

test.concurrent("a second daemon on the data directory refuses, and names the first and its address", async ({
  project,
}) => {
  const { daemon, id } = await withWorker(project);
  const second = await project.cli("start", "--port", "0");
  expect(second).toMatchObject({ code: 78, stderr: expect.stringContaining(`pid ${daemon.child.pid}`) });
  expect(second.stderr).toContain(new URL(daemon.url).host);
  expect((await daemon.get(`/runs/${id}`)).status).toBe("running");
});
