import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { actionsOf, isRunning, payloadsOf, refusal, runToEnd, sharedDaemon } from "./checked.ts";
import { basics, comment, commentsOn, item, note, notes, onLabel, result, sh } from "./workshop.ts";
import { untilNoted, waitAt, workflows } from "./workshop.ts";

const HOOKS = ["on_success", "on_failure", "on_crash", "on_start_error", "on_timeout", "on_cancel"];
const saying = (hook: string) => [comment(`${hook}: {result.status} {result.result} {result.outcome}`)];
const everyHook = Object.fromEntries(HOOKS.map((hook) => [hook, saying(hook)]));
const onResult = { on_result: { approved: saying("approved"), quiet: [] } };
const forever = sh("exec sleep 600");

const ENDINGS = [
  ["exit 0", { execute: sh("true") }, "success", "exit code 0, no result file", "on_success: completed success"],
  [
    "a reported failure",
    { execute: sh(result({ result: "failure" })) },
    "failure",
    "exit code 0, result failure",
    "on_failure: completed failure",
  ],
  [
    "exit 3, whatever the result file says",
    { execute: sh(`${result({ result: "success" })}; exit 3`) },
    "technical_error",
    "exit code 3",
    "on_crash: crashed",
  ],
  [
    "a signal",
    { execute: sh("kill -TERM $$") },
    "technical_error",
    "terminated by signal SIGTERM",
    "on_crash: crashed",
  ],
  [
    "a result file that is no JSON",
    { execute: sh('echo nonsense >"$ADISPATCH_RESULT_FILE"') },
    "technical_error",
    /^protocol error: .*JSON/,
    "on_crash: crashed",
  ],
  [
    "a missing command",
    { execute: { type: "shell", command: "./missing" } },
    "technical_error",
    /^worker could not be started: .*missing does not exist/,
    "on_start_error: start_error",
  ],
  [
    "a missing working directory",
    { execute: { ...sh("true"), create_directory: false } },
    "technical_error",
    /^worker could not be started: .*create_directory/,
    "on_start_error: start_error",
  ],
  [
    "a secret that is not set",
    { execute: { ...sh("true"), secrets: { KEY: { env: "NOT_SET" } } } },
    "technical_error",
    /^worker could not be started: .*NOT_SET/,
    "on_start_error: start_error",
  ],
  [
    "too long a run, even if it then exits 0",
    { execute: { ...sh(`trap 'exit 0' TERM; ${waitAt("never")}`), timeout: { max_duration: "300ms" } } },
    "technical_error",
    "max duration exceeded",
    "on_timeout: timed_out",
  ],
  [
    "too long a silence",
    { execute: { ...forever, timeout: { idle_timeout: "300ms" } } },
    "technical_error",
    "idle timeout exceeded",
    "on_timeout: timed_out",
  ],
  [
    "an outcome with a hook of its own",
    { execute: sh(result({ result: "failure", outcome: "approved" })), ...onResult },
    "failure",
    "exit code 0, result failure",
    "approved: completed failure approved",
  ],
  [
    "an outcome whose hook is empty",
    { execute: sh(result({ result: "success", outcome: "quiet" })), ...onResult },
    "success",
    "exit code 0, result success",
    null,
  ],
  [
    "an outcome without a hook",
    { execute: sh(result({ result: "success", outcome: "constructor" })), ...onResult },
    "success",
    "exit code 0, result success",
    "on_success: completed success constructor",
  ],
  [
    "a crash with only on_error",
    { execute: sh("exit 1"), on_crash: undefined, on_error: saying("on_error") },
    "technical_error",
    "exit code 1",
    "on_error: crashed",
  ],
  [
    "a crash with an empty on_crash beside on_error",
    { execute: sh("exit 1"), on_crash: [], on_timeout: undefined, on_error: saying("on_error") },
    "technical_error",
    "exit code 1",
    null,
  ],
].map(([name, workflow, outcome, reason, said], at) => ({ name, workflow, outcome, reason, said, number: at + 1 }));

const onItems = (rest) => ({ ...onLabel("never"), ...everyHook, ...rest });
const once = { retry: { max_attempts: 1 } };

const shared = sharedDaemon((project) => {
  project.write({
    ...basics(),
    ...Object.fromEntries([...ENDINGS.map((it) => it.number), 91, 92, 93].map((n) => [`items/${n}.md`, item({})])),
    ...workflows({
      ...Object.fromEntries(ENDINGS.map(({ number, workflow }) => [`case-${number}`, onItems(workflow)])),
      deaf: onItems({ execute: { ...sh(`trap '' TERM; ${note("deaf")}; exec sleep 600`), cancel_grace: "200ms" } }),
      "bad-start": onItems({
        execute: sh(note("must-not-run")),
        on_start: [{ ...sh("exit 1"), id: "prepare", ...once }, comment("started")],
      }),
      "slow-start": onItems({
        execute: sh(note("must-not-run")),
        on_start: [sh(`${note("preparing")}; exec sleep 600`), comment("started")],
      }),
    }),
  });
});

const said = (number: number) => commentsOn(shared.project, number).map((text) => text.trim());

test.concurrent.each(ENDINGS)("$name ends the run with its reason and one closing hook", async (ending) => {
  const run = await runToEnd(shared.daemon, `case-${ending.number}`, { item: `${ending.number}` });
  expect(run).toMatchObject({
    outcome: ending.outcome,
    finalStatus: run.status,
    finalReason: typeof ending.reason === "string" ? ending.reason : expect.stringMatching(ending.reason),
    countedTechnicalFailure: ending.outcome === "technical_error",
    lifecycleStatus: ending.said ? "succeeded" : null,
  });
  expect(said(ending.number)).toEqual(ending.said ? [ending.said] : []);
  expect(payloadsOf(run, "run.outcome_warning")).toHaveLength(run.resultOutcome === "constructor" ? 1 : 0);

  const neverRan = run.status === "start_error";
  const path = ["reserved", "starting", ...(neverRan ? [] : ["running"]), "finalizing", run.status];
  expect(payloadsOf(run, "run.status").map(({ to }) => to)).toEqual(path);
  expect(payloadsOf(run, "run.spawn")).toHaveLength(neverRan ? 0 : 1);
  expect(run.startedAt === null).toBe(neverRan);
  if (!neverRan) expect(existsSync(run.workspacePath)).toBe(run.outcome !== "success");
});

test.concurrent("a cancel ends a worker that ignores SIGTERM, and the item's lock holds until then", async () => {
  const { daemon, project } = shared;
  const id = await daemon.startRun("deaf", { item: "#91" });
  await untilNoted(project, "deaf");
  await daemon.waitForRun(id, isRunning);
  const second = await daemon.request("POST", "/workflows/deaf/start", { item: "items:91" });
  expect(second).toMatchObject({
    status: 409,
    body: { error: { code: "lock_conflict", details: { holderRunId: id } } },
  });

  expect(await daemon.request("POST", `/runs/${id}/cancel`, { reason: "wrong branch" })).toMatchObject({
    status: 202,
    body: { runId: id, status: "cancelling" },
  });
  expect(await daemon.waitForRun(id)).toMatchObject({
    outcome: "cancelled",
    finalReason: "wrong branch",
    countedTechnicalFailure: false,
  });
  expect(said(91)).toEqual(["on_cancel: cancelled"]);
  expect(await refusal(daemon, "POST", `/runs/${id}/cancel`)).toBe("409 run_not_active");
  expect(await refusal(daemon, "POST", `/runs/${id}/recovery/retry`)).toBe("409 run_not_recovery_pending");
});

test.concurrent("a failed on_start starts no worker, and cannot be retried or skipped afterwards", async () => {
  const { daemon, project } = shared;
  const run = await runToEnd(daemon, "bad-start", { item: "92" });
  expect(run).toMatchObject({ status: "start_error", finalReason: "on_start action 'prepare' failed" });
  expect(actionsOf(run)).toEqual(["prepare failed 1", "on_start.1 skipped 0", "on_start_error.0 succeeded 1"]);
  expect(notes(project, "must-not-run")).toEqual([]);
  expect(await refusal(daemon, "POST", `/actions/${run.actions[0].id}/retry`)).toBe("409 lifecycle_not_retryable");
  expect(await refusal(daemon, "POST", `/actions/${run.actions[0].id}/skip`)).toBe("400 lifecycle_not_skippable");
});

test.concurrent("a cancel during on_start stops its script and starts no worker", async () => {
  const { daemon, project } = shared;
  const id = await daemon.startRun("slow-start", { item: "93" });
  await untilNoted(project, "preparing");
  await daemon.post(`/runs/${id}/cancel`);
  expect(await daemon.waitForRun(id)).toMatchObject({ status: "cancelled", startedAt: null, lifecycleFailed: false });
  expect(said(93)).toEqual(["on_cancel: cancelled"]);
  expect(notes(project, "must-not-run")).toEqual([]);
});

test.concurrent("a start with a wrong item or workflow is refused with the cause", async () => {
  const starting = (id: string, body: object) => refusal(shared.daemon, "POST", `/workflows/${id}/start`, body);
  expect(await starting("deaf", {})).toBe("400 manual_item_required");
  expect(await starting("deaf", { item: "elsewhere:1" })).toBe("400 manual_item_invalid_ref");
  expect(await starting("deaf", { item: "404" })).toBe("404 manual_item_not_found");
  expect(await starting("constructor", {})).toBe("404 config_unknown_workflow");
});
