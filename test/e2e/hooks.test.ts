import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { afterAll, expect, test } from "vitest";
import { until } from "../support/project.ts";
import { actionsOf, isRunning, listen, refusal, runToEnd, sharedDaemon } from "./checked.ts";
import { basics, comment, commentsOn, item, note, notes, onLabel, open, relabel, sh } from "./workshop.ts";
import { waitAt, workflows } from "./workshop.ts";

const received = [];
const refusing = new Set(["refused"]);
const receiver = createServer(async (request, response) => {
  const body: any = await json(request);
  received.push({ ...body, key: request.headers["x-key"] });
  response.writeHead(refusing.has(body.payload.workflowId) ? 400 : 204).end();
});
afterAll(() => void receiver.close());

const notified = (workflowId: string, count = 1) =>
  until(() => {
    const found = received.filter(({ payload }) => payload.workflowId === workflowId);
    return found.length >= count && found;
  });

const shared = sharedDaemon(async (project) => {
  await once(receiver.listen(0, "127.0.0.1"), "listening");
  project.env.HOOK_KEY = "key-1234";
  const url = `http://127.0.0.1:${receiver.address().port}/`;
  project.write({
    ...basics({
      lifecycle: { action_retry: { max_attempts: 2, delay: "10ms" } },
      notifications: {
        on: ["retry_block_created", "retry_block_cleared", "lifecycle_action_failed"],
        channels: [{ type: "webhook", url, headers_env: { "X-Key": "HOOK_KEY" } }],
      },
    }),
    "items/1.md": item({}),
    "items/2.md": item({ labels: ["late"] }),
    "items/3.md": item({}),
    ...workflows({
      wordless: {
        ...onLabel("never"),
        execute: sh("true"),
        on_success: [comment("{result.message}"), comment("done")],
      },
      flaky: {
        execute: sh("true"),
        on_success: [
          { ...sh(`[ -e tried ] || { touch tried; exit 1; }`), id: "second-time" },
          { ...sh("exec sleep 600"), id: "optional", timeout: "100ms", continue_on_error: true },
          { ...sh("true"), id: "last" },
        ],
      },
      retried: {
        execute: sh(`${note("retried")}; touch work`),
        on_success: [
          { ...sh(`[ -e work ] && [ -e "$HOME/repaired" ] && ${waitAt("published")}`), id: "publish" },
          { ...sh("true"), id: "after" },
        ],
      },
      skipped: { ...onLabel("never"), execute: sh("true"), on_success: [sh("exit 4"), comment("went on")] },
      refused: { execute: sh("exit 1"), retry: { max_technical_failures: 1 } },
      blocked: {
        ...onLabel("crashy"),
        execute: sh('[ -e "$HOME/fixed" ]'),
        retry: { max_technical_failures: 2 },
        on_crash: [comment("crashed")],
        on_retry_block: [comment("block {block.id}: {block.failures} times {block.last_status}")],
        on_retry_unblock: [sh(waitAt("unblocked")), comment("{run.trigger} by {block.cleared_by}")],
      },
      overtaken: {
        ...onLabel("never"),
        execute: sh(`[ ! -e "$HOME/second" ] || ${waitAt("overtaken")}`),
        on_success: [sh('[ -e "$HOME/second" ]'), relabel({ remove: ["late"] })],
      },
    }),
  });
});

test.concurrent("a failing script is tried again, and an optional one does not hold up its hook", async () => {
  const run = await runToEnd(shared.daemon, "flaky");
  expect(actionsOf(run)).toEqual(["second-time succeeded 2", "optional failed 2", "last succeeded 1"]);
  expect(run.actions[0].attemptsDetail).toMatchObject([
    { outcome: "failed", error: { message: "exit code 1", retryable: true } },
    { outcome: "succeeded", error: null },
  ]);
  expect(run.lifecycleFailed).toBe(false);
  const { notifications } = await shared.daemon.get("/notifications");
  expect(notifications.filter(({ payload }) => payload.runId === run.id)).toEqual([]);
});

test.concurrent("a halted hook notifies, and a retry resumes it in the workspace without the worker", async () => {
  const { daemon, project } = shared;
  const run = await runToEnd(daemon, "retried");
  expect(run).toMatchObject({ outcome: "success", lifecycleFailed: true });
  expect(actionsOf(run)).toEqual(["publish failed 2", "after pending 0"]);
  const { id } = run.actions[0];
  expect((await daemon.get("/actions/failed")).actions).toContainEqual(expect.objectContaining({ id, busy: false }));
  expect(await notified("retried")).toEqual([
    {
      source: "adispatchd",
      id: expect.any(Number),
      event: "lifecycle_action_failed",
      createdAt: expect.any(String),
      text: expect.stringContaining(`exit code 1. Retry it with: adispatch retry ${id}`),
      payload: expect.objectContaining({ actionId: id, runId: run.id, reason: "exit code 1" }),
      key: "key-1234",
    },
  ]);

  open(project, "repaired");
  expect((await project.cli("retry", `${id}`)).code).toBe(0);
  expect(await refusal(daemon, "POST", `/actions/${id}/retry`)).toBe("409 lifecycle_busy");
  open(project, "published");
  const resumed = await daemon.waitForRun(run.id, (it) => it.lifecycleStatus === "succeeded");
  expect(actionsOf(resumed)).toEqual(["publish succeeded 3", "after succeeded 1"]);
  expect(notes(project, "retried")).toEqual([run.id]);
  expect(await refusal(daemon, "POST", `/actions/${id}/retry`)).toBe("409 lifecycle_not_retryable");
});

test.concurrent("a comment that comes out blank is not posted, and its hook goes on", async () => {
  const run = await runToEnd(shared.daemon, "wordless", { item: "3" });
  expect(actionsOf(run)).toEqual(["on_success.0 succeeded 1", "on_success.1 succeeded 1"]);
  expect(commentsOn(shared.project, 3)).toEqual(["done"]);
});

test.concurrent("skipping a failed action lets its hook go on", async () => {
  const { daemon, project } = shared;
  const run = await runToEnd(daemon, "skipped", { item: "1" });
  expect((await project.cli("actions")).stdout).toMatch(/skipped +items:1 .*exit code 4/);
  expect((await project.cli("skip", `${run.actions[0].id}`)).code).toBe(0);
  const resumed = await daemon.waitForRun(run.id, (it) => it.lifecycleStatus === "succeeded");
  expect(actionsOf(resumed)).toEqual(["on_success.0 skipped 2", "on_success.1 succeeded 1"]);
  expect(commentsOn(project, 1)).toEqual(["went on"]);
});

test.concurrent("a halted hook cannot be resumed under a newer run on its item", async () => {
  const { daemon, project } = shared;
  const { actions } = await runToEnd(daemon, "overtaken", { item: "2" });
  open(project, "second");
  const newer = await daemon.startRun("overtaken", { item: "2" });
  await daemon.waitForRun(newer, isRunning);
  expect(await refusal(daemon, "POST", `/actions/${actions[0].id}/retry`)).toBe("409 lifecycle_busy");
  expect(await refusal(daemon, "POST", `/actions/${actions[0].id}/skip`)).toBe("409 lifecycle_busy");
  open(project, "overtaken");
  await daemon.waitForRun(newer);
  expect((await daemon.post(`/actions/${actions[0].id}/skip`)).accepted).toBe(true);
});

test.concurrent("repeated crashes block an item; clearing the block runs its hook and then the item", async () => {
  const { daemon, project } = shared;
  const frames = await listen(daemon);
  project.write({ "items/3.md": item({ labels: ["crashy"] }) });
  const [first] = await daemon.endedRuns({ workflow: "blocked" });
  await daemon.waitForDecision("blocked", "items:3", "backoff");
  const second = await runToEnd(daemon, "blocked", { item: "3" });
  const { block } = second;
  expect(second).toMatchObject({ retryBlock: block, retryBlockHook: "on_retry_block", blockGeneration: 1 });
  expect(block).toMatchObject({ itemKey: "items:3", failureCount: 2, affectedRunIds: [first.id, second.id] });
  expect(await daemon.get("/blocks?workflow=blocked")).toEqual({ blocks: [block] });
  expect((await daemon.waitForDecision("blocked", "items:3", "blocked")).blockId).toBe(block.id);
  expect((await project.cli("blocks")).stdout).toMatch(/blocked +items:3 .*2 technical failures/);

  open(project, "fixed");
  const { runId } = JSON.parse((await project.cli("unblock", `${block.id}`, "--json")).stdout);
  expect(await refusal(daemon, "POST", "/workflows/blocked/start", { item: "3" })).toBe("409 unblock_run_active");
  expect(await refusal(daemon, "POST", `/runs/${runId}/cancel`)).toBe("409 run_not_cancellable");
  expect(await daemon.post(`/blocks/${block.id}/clear`)).toMatchObject({ runId, block: { clearedBy: "cli" } });
  open(project, "unblocked");

  const runs = await daemon.endedRuns({ workflow: "blocked" }, 4);
  expect(runs.slice(2).map((run) => `${run.triggerType} ${run.outcome}`)).toEqual([
    "unblock success",
    "source success",
  ]);
  const blocked = `block ${block.id}: 2 times crashed`;
  expect(commentsOn(project, 3)).toEqual(["crashed", "crashed", blocked, "unblock by cli"]);
  expect((await notified("blocked", 2)).map((it) => it.event)).toEqual(["retry_block_created", "retry_block_cleared"]);
  const told = frames.filter(({ type, payload }) => type.startsWith("block.") && payload.id === block.id);
  expect(told.map(({ type }) => type)).toEqual(["block.created", "block.cleared"]);
});

test.concurrent("a notification that its receiver refused can be sent again", async () => {
  const { daemon } = shared;
  await runToEnd(daemon, "refused");
  const [failed] = await until(async () => {
    const { notifications } = await daemon.get("/notifications?state=failed");
    return notifications.length > 0 && notifications;
  });
  expect(failed).toMatchObject({ attempts: 1, lastError: expect.stringContaining("400"), payload: { itemKey: null } });
  refusing.clear();
  expect((await daemon.post(`/notifications/${failed.id}/retry`)).requeued).toBe(true);
  expect((await notified("refused", 2)).map(({ id }) => id)).toEqual([failed.id, failed.id]);
});
