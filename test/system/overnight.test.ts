import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { test, until } from "../support/e2e.ts";
import { refusal, runToEnd, start } from "../e2e/checked.ts";
import { API_KEY, claude, done, installAgents, LOGIN, told } from "../e2e/with-agents.ts";
import { basics, comment, commentsOn, event, item, onLabel, open, relabel, result, sh } from "../e2e/workshop.ts";
import { note, notes, untilNoted, waitAt, workflows } from "../e2e/workshop.ts";

const HOUR = 3_600_000;
const spending = (cost_usd) => event({ type: "usage", cost_usd, input_tokens: 10, output_tokens: 1 });
const items = (...labels) =>
  Object.fromEntries(
    labels.map((label, at) => [`items/${at + 1}.md`, item({ title: `job ${at + 1}`, labels: [label] })]),
  );
const why = async (daemon, key, id) =>
  (await daemon.get(`/why?item=${key}`)).workflows.find(({ workflowId }) => workflowId === id);
const everySecond = { trigger: { type: "schedule", cron: "* * * * * *" } };
const firingOf = (daemon, id, decision) =>
  until(async () => (await daemon.get(`/workflows/${id}/firings`)).firings.find((it) => it.decision === decision));

/** A zone in which it is about noon, so that no day ends during a test. */
function noonZone() {
  const behind = new Date().getUTCHours() - 12;
  return `Etc/GMT${behind < 0 ? "" : "+"}${behind}`;
}

function setClockAhead(project, ms) {
  writeFileSync(join(project.dir, "clock.cjs"), `const { now } = Date; Date.now = () => now() + ${ms};`);
  project.env.NODE_OPTIONS = `--require ${join(project.dir, "clock.cjs")}`;
}

test.concurrent("every way that an agent ends is told truthfully, and is in the summary", async ({ project }) => {
  const turns = [
    { answer: done("Split it.", "too_big") },
    { answer: { result: "failure", message: "I give up." } },
    { answer: { result: "question", message: "Which colour?" } },
    { trouble: "failed", exit: 0 },
    { say: "All done, trust me." },
    { answer: done(), exit: 3 },
  ];
  installAgents(project).add(...turns.map((turn, at) => ({ when: `job ${at + 1}`, costUsd: 0.5, ...turn })));
  const hooks = ["on_success", "on_failure", "on_crash"].map((hook) => [hook, [comment(hook)]]);
  const agent = { ...onLabel("go"), max_concurrent: 6, execute: { agent: claude() }, ...Object.fromEntries(hooks) };
  project.write({
    ...basics(),
    ...items(...turns.map(() => "go")),
    ...workflows({
      agent: { ...agent, on_result: { too_big: [comment("too_big")] } },
      plain: { execute: sh("true"), on_success: [{ ...sh("exit 9"), id: "deploy", retry: { max_attempts: 1 } }] },
    }),
  });
  const daemon = await start(project);
  await daemon.endedRuns({ workflow: "agent" }, 6);
  await runToEnd(daemon, "plain");
  expect(turns.flatMap((_, at) => commentsOn(project, at + 1))).toEqual([
    "too_big",
    "on_failure",
    "on_failure",
    "on_crash",
    "on_crash",
    "on_crash",
  ]);
  expect(await told(daemon, "question")).toEqual(["agent asks on items:3: Which colour?"]);

  const { questions, failures, spend } = await daemon.get("/summary");
  expect(questions.runs).toMatchObject([{ sourceItemKey: "items:3", question: "Which colour?" }]);
  expect(Object.fromEntries(failures.runs.map((run) => [run.sourceItemKey ?? run.workflowId, run.reason]))).toEqual({
    "items:2": "I give up.",
    "items:4": "agent failed: Something broke",
    "items:5": "protocol error: the agent ended without a verdict; it said: All done, trust me.",
    "items:6": "exit code 3",
    plain: expect.stringMatching(/^on_success action 'deploy' failed: .*9/),
  });
  expect(spend).toMatchObject({ costUsd: 3, inputTokens: 6000, unknownRuns: 1 });
  expect(spend.workflows).toMatchObject([
    { workflowId: "agent", costUsd: 3, unknownRuns: 0 },
    { workflowId: "plain", costUsd: null, unknownRuns: 1 },
  ]);
  const { stdout } = await project.cli("summary", "--since", "1h");
  expect(stdout).toMatch(/Questions waiting: 1\n.*job 3\n {4}Which colour\?\n\nFailures: 5\n/);
  expect(stdout).toMatch(/Spend: \$3\.00; 1 run reported no cost\n[^]*plain +unknown/);

  const later = await daemon.get(`/summary?since=${new Date().toISOString()}`);
  expect(later).toMatchObject({ failures: { total: 0 }, questions: { total: 1 }, spend: { costUsd: null } });
  for (const since of ["12", "36d", "2999-01-01"]) {
    expect(await refusal(daemon, "GET", `/summary?since=${since}`)).toBe("400 invalid_request");
  }
});

test.concurrent("a run past its cap is stopped, keeps its work and blocks its item", async ({ project }) => {
  const agents = installAgents(project);
  agents.add(
    { when: "job 2", sh: "touch work", trouble: "budget", costUsd: 1.25 },
    { when: "job 3", sh: waitAt("never"), inputTokens: 1_000_000, outputTokens: 0 },
  );
  const capped = (label, execute) => ({
    ...onLabel(label),
    budget: { per_run_usd: 1 },
    execute,
    on_error: [comment("{result.reason}")],
  });
  project.write({
    ...basics({ workspace: { cleanup: "always" } }),
    ...items("plain", "own-flag", "priced"),
    ...workflows({
      plain: capped("plain", sh(`touch work; ${spending(1)}; ${spending(1.5)}; ${waitAt("never")}`)),
      "own-flag": capped("own-flag", { agent: claude() }),
      priced: capped("priced", { agent: claude({ price: { input: 2, output: 10 } }) }),
    }),
  });
  const daemon = await start(project);
  await daemon.endedRuns({}, 3);

  for (const [at, [id, spent]] of Object.entries({ plain: "1.50", "own-flag": "1.25", priced: "2.00" }).entries()) {
    const run = await daemon.get(`/runs/${(await daemon.runs({ workflow: id }))[0].id}`);
    const finalReason = `budget exceeded: spent $${spent} of $1.00 per run`;
    expect(run).toMatchObject({ status: "cancelled", finalReason, costUsd: Number(spent) });
    expect(commentsOn(project, at + 1)).toEqual([finalReason]);
    expect(existsSync(join(run.workspacePath, id === "priced" ? "" : "work"))).toBe(true);
    expect(await why(daemon, at + 1, id)).toMatchObject({
      decision: "blocked",
      reason: expect.stringContaining(spent),
    });
  }
  const flags = agents.calls().map(({ prompt, args }) => `${prompt} ${args.join(" ").match(/--max-budget-usd \S+/)}`);
  expect(flags.sort()).toEqual(["Do job 2 --max-budget-usd 1", "Do job 3 null"]);
  const { notifications } = await daemon.get("/notifications");
  expect(notifications.map(({ eventType }) => eventType)).toEqual(Array(3).fill("budget_exceeded"));
  expect((await daemon.get("/summary")).failures.total).toBe(3);
});

test.concurrent("a day's cap holds automatic starts across a restart, until the next day", async ({ project }) => {
  const timezone = noonZone();
  project.write({
    ...basics({ budget: { per_day_usd: 3 }, active_hours: { from: "0:00", to: "24:00", timezone } }),
    ...items("go", "go"),
    ...workflows({
      coder: { ...onLabel("go"), budget: { per_day_usd: 1 }, execute: sh(spending(1.5)) },
      tick: { ...everySecond, execute: sh("true") },
    }),
  });
  let daemon = await start(project);
  const { reason } = await daemon.waitForDecision("coder", "items:2", "budget");
  expect(reason).toMatch(/^the workflow's daily budget is used up \(\$1\.50 of \$1\.00\)/);
  await daemon.endedRuns({ workflow: "coder" });
  expect((await daemon.get("/status")).restraints).toEqual([{ workflowId: "coder", decision: "budget", reason }]);
  expect(await told(daemon, "budget_exceeded")).toHaveLength(1);

  await runToEnd(daemon, "coder", { item: "1" });
  expect((await firingOf(daemon, "tick", "skipped_budget")).reason).toContain("$3.00 of $3.00");
  const before = await told(daemon, "budget_exceeded");
  await daemon.kill("SIGKILL");
  daemon = await start(project);
  expect(await why(daemon, 2, "coder")).toMatchObject({ decision: "budget" });
  expect((await daemon.get("/workflows/tick")).restraint).toMatchObject({ decision: "budget" });
  expect(await told(daemon, "budget_exceeded")).toEqual(before);

  await daemon.kill("SIGKILL");
  setClockAhead(project, 24 * HOUR);
  daemon = await start(project);
  await daemon.endedRuns({ item: "items:2" });
  const spend = await daemon.get("/spend?days=3&workflow=coder");
  expect(spend).toMatchObject({ timezone, perDayUsd: 1, total: { costUsd: 4.5, inputTokens: 30, unknownRuns: 0 } });
  expect(spend.days.map(({ costUsd }) => costUsd)).toEqual([1.5, 3, null]);
  expect(spend.days[1].day).toBe(new Date().toLocaleDateString("sv", { timeZone: timezone }));
  expect((await daemon.get("/spend?item=items:1")).total.costUsd).toBe(3);
});

test.concurrent.for([
  ["usage_limit", "usage_limit"],
  ["login", "login_failed"],
])("after a %s, all who share the key wait, and the same run goes on", async ([trouble, notice], { project }) => {
  const agents = installAgents(project);
  const retryAt = Math.ceil((Date.now() + 2 * HOUR) / 1000) * 1000;
  agents.add({ sh: "touch half", trouble, retryAt }, { repeat: true, sh: "ls", answer: done() });
  const using = (label) => ({
    ...onLabel(label),
    execute: { agent: claude(), secrets: LOGIN },
    on_start: [relabel({ remove: [label] })],
    on_error: [comment("on_error")],
    retry: { max_technical_failures: 1 },
  });
  project.write({
    ...basics(),
    ...items("a"),
    ...workflows({ a: using("a"), b: using("b"), other: { ...onLabel("other"), execute: sh("true") } }),
  });
  let daemon = await start(project);
  const [{ id }] = await until(async () => (await daemon.runs({ status: "waiting" })).length && daemon.runs());
  await daemon.kill("SIGKILL");
  project.write({ "items/2.md": item({ title: "job 2", labels: ["b", "other"] }) });
  daemon = await start(project);

  await daemon.endedRuns({ workflow: "other" });
  await daemon.waitForDecision("b", "items:2", "usage_limit");
  const status = await daemon.get("/status");
  expect(status.usage).toMatchObject({ activeRuns: 1, slotsUsed: 0 });
  expect(status.pausedCredentials).toMatchObject([{ credentials: ["env:ANTHROPIC_API_KEY"], kind: trouble }]);
  if (trouble === "usage_limit") expect(Date.parse(status.pausedCredentials[0].until)).toBe(retryAt);
  expect((await project.cli("status")).stdout).toMatch(/Login +env:ANTHROPIC_API_KEY .* in \d.*\nHeld +a, b: /);
  expect(await why(daemon, 1, "a")).toMatchObject({ decision: "usage_limit", runId: id });

  // Once the limit is over, something else may hold the run.
  await daemon.post("/scheduler/pause");
  await daemon.kill("SIGKILL");
  setClockAhead(project, 3 * HOUR);
  daemon = await start(project);
  await daemon.waitForRun(id, (run) => run.statusMessage === "Waiting: the scheduler is paused");
  expect((await why(daemon, 1, "a")).reason).toMatch(/waits: the scheduler is paused$/);
  await daemon.post("/scheduler/resume");

  expect(await daemon.waitForRun(id)).toMatchObject({ outcome: "success", costUsd: 0.02 });
  expect(await daemon.logOf(id)).toContain("  half\n");
  await daemon.endedRuns({ workflow: "b" });
  expect(agents.calls().filter(({ resumed }) => resumed)).toMatchObject([{ sessionId: agents.calls()[0].sessionId }]);
  expect(commentsOn(project, 1)).toEqual([]);
  expect((await daemon.get("/notifications")).notifications).toMatchObject([{ eventType: notice }]);
});

test.concurrent("any worker can ask to go on later, and active hours hold only automatic starts", async ({
  project,
}) => {
  const hour = (ahead) => `${(new Date().getUTCHours() + ahead) % 24}:00`;
  const retry = result({ result: "failure", retry_at: new Date(Date.now() + HOUR).toISOString() });
  project.write({
    ...basics({ active_hours: { from: hour(3), to: hour(6) } }),
    ...items("go"),
    ...workflows({
      coder: { ...onLabel("go"), execute: sh("true") },
      tick: { ...everySecond, execute: sh("true") },
      exempt: { ...onLabel("go"), active_hours: { from: "0:00", to: "24:00" }, execute: sh("true") },
      limited: { execute: sh(`${note("tries")}; [ -e "$HOME/allowed" ] || ${retry}`) },
    }),
  });
  let daemon = await start(project);
  await daemon.endedRuns({ workflow: "exempt" });
  await daemon.waitForDecision("coder", "items:1", "outside_hours");
  await firingOf(daemon, "tick", "skipped_outside_hours");
  const id = await daemon.startRun("limited");
  await daemon.waitForRun(id, (run) => run.status === "waiting");
  expect(await daemon.runs()).toHaveLength(2);

  await daemon.kill("SIGKILL");
  open(project, "allowed");
  setClockAhead(project, 4 * HOUR);
  daemon = await start(project);
  await daemon.endedRuns({ workflow: "coder" });
  expect(await daemon.waitForRun(id)).toMatchObject({ outcome: "success" });
  expect(notes(project, "tries")).toEqual([id, id]);
  expect((await daemon.get("/status")).restraints).toEqual([]);
});

test.concurrent("a long session is charged in full, and its answer holds no secret", async ({ project }) => {
  const call = (id) => [
    { type: "stream_event", event: { type: "message_start", message: { id: `${id}`, usage: { input_tokens: 1000 } } } },
    { type: "assistant", message: { content: [{ type: "tool_use", name: "Bash", input: { command: `step ${id}` } }] } },
  ];
  const forged = { type: "assistant", message: { content: [{ type: "text", text: spending(99).slice(6, -1) }] } };
  const ending = { type: "result", subtype: "success", structured_output: done(`The key is ${API_KEY}.`) };
  const lines = [...Array.from({ length: 2000 }, (_, id) => call(id)).flat(), forged];
  installAgents(project).add({ lines: [...lines, ending].map((line) => JSON.stringify(line)) });
  const execute = { agent: claude({ price: { input: 1, output: 1 } }), secrets: LOGIN };
  project.write({ ...basics(), ...items("go"), ...workflows({ long: { ...onLabel("go"), execute } }) });

  const [run] = await (await start(project)).endedRuns({ workflow: "long" });
  expect(run).toMatchObject({ outcome: "success", costUsd: 2, resultMessage: expect.stringMatching(/^The key is /) });
  expect(run.resultMessage).not.toContain(API_KEY);
});

test.concurrent("a cap holds over attempts and restarts, a time limit over verify, and a wait can be cancelled", async ({
  project,
}) => {
  const retry = result({ result: "failure", retry_at: new Date(Date.now() + HOUR).toISOString() });
  project.write({
    ...basics(),
    ...workflows({
      rounds: { budget: { per_run_usd: 1 }, execute: { ...sh(spending(0.4)), verify: { run: "false", attempts: 9 } } },
      unseen: {
        budget: { per_run_usd: 1 },
        execute: sh(`${note("up")}; ${waitAt("daemon-is-dead")}; ${spending(2)}; ${note("up")}; ${waitAt("never")}`),
      },
      slow: { execute: { ...sh("true"), verify: waitAt("never"), timeout: { max_duration: "500ms" } } },
      limited: { execute: sh(retry) },
    }),
  });
  let daemon = await start(project);
  const [unseen, limited] = [await daemon.startRun("unseen"), await daemon.startRun("limited")];
  const [rounds, slow] = await Promise.all([runToEnd(daemon, "rounds"), runToEnd(daemon, "slow")]);
  expect(rounds).toMatchObject({ finalReason: "budget exceeded: spent $1.20 of $1.00 per run", step: { round: 3 } });
  expect(slow.status).toBe("timed_out");
  await daemon.waitForRun(limited, (run) => run.status === "waiting");
  await untilNoted(project, "up");

  await daemon.kill("SIGKILL");
  open(project, "daemon-is-dead");
  await untilNoted(project, "up", 2);
  daemon = await start(project);
  expect(await daemon.waitForRun(unseen)).toMatchObject({ status: "cancelled", costUsd: 2, block: { active: true } });
  await daemon.post(`/runs/${limited}/cancel`);
  expect(await daemon.waitForRun(limited)).toMatchObject({ status: "cancelled" });
  expect((await daemon.get("/spend")).total).toMatchObject({ costUsd: 3.2, unknownRuns: 2 });
});
