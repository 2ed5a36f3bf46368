// The commands and routes for running the daemon day to day, against the real one.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished } from "vitest";
import { test, until } from "../support/e2e.ts";
import { API_DESCRIPTION, sharedDaemon, start } from "./checked.ts";
import { basics, event, open, sh, waitAt, workflows } from "./workshop.ts";

const work = [
  event({ type: "status", message: "Thinking" }),
  event({ type: "usage", cost_usd: 0.25, input_tokens: 7 }),
  event({ type: "question", message: "Which one?" }),
  'mkdir out; printf "%s\\377" "$1" >"out/a b"',
].join("; ");

const shared = sharedDaemon((project) =>
  project.write({
    ...basics({ notifications: { channels: [{ type: "webhook", format: "slack", url_env: "UNSET" }] } }),
    ...workflows({
      ask: { parameters: { word: { type: "string" } }, execute: { ...sh(work, "{parameters.word}"), keep: ["out/*"] } },
      crash: { execute: sh("exit 3") },
      tick: { enabled: false, trigger: { type: "schedule", cron: "* * * * * *" }, execute: sh("true") },
    }),
  }),
);
const cli = async (...args) => {
  const { code, stdout, stderr } = await shared.project.cli(...args);
  expect(code, stderr).toBe(0);
  return stdout;
};

test("a run's events, cost, question and files read well, and it can be run again", async () => {
  expect(await cli("run", "ask", "-p", "word=hi", "--follow")).toMatch(/^\[status] Thinking\n/);
  const [{ id }] = await shared.daemon.endedRuns({ workflow: "ask" });
  const lines = ["runs --question", `show ${id}`, `logs ${id} --raw`, `events ${id}`, `kept ${id}`, "actors system"];
  const [runs, show, raw, events, kept, actor] = await Promise.all(lines.map((line) => cli(...line.split(" "))));
  expect(runs).toMatch(/COST +MESSAGE\n.*\$0\.25 +asks: Which one\?/);
  expect(show).toMatch(/Question +Which one\?\nCost +\$0\.25[^]*\[status] Thinking/);
  expect(raw).toMatch(/^@@ADISPATCH_EVENT/);
  expect(events).toMatch(/worker +question +Which one\?/);
  expect(kept).toMatch(/3 +out\/a b/);
  expect(actor).toMatch(/State .*running/);

  const again = JSON.parse(await cli("rerun", id, "--follow", "--json")).run;
  expect(await cli("kept", again.id, "out/a b")).toBe("hi\ufffd");
  expect((await shared.project.cli("recover", id)).stderr).toMatch(/recover/);

  await until(async () => (await shared.daemon.get("/notifications?state=failed")).notifications.length === 2);
  expect(await cli("notifications")).toMatch(/1 .*question +failed: .*UNSET is not set/);
  expect(await cli("resend", "1")).toContain("again");
});

test("overrides are set, listed and reset, and the metrics count what ran", async () => {
  const { daemon } = shared;
  expect(await cli("override", "tick", "--enable", "--priority", "-2")).toBe(
    "tick: enabled (override), priority -2 (override), limit 1\n",
  );
  await cli("override", "--max-concurrent", "7");
  expect(await cli("override")).toMatch(/\(all\) +maxConcurrent +7\ntick +enabled +true/);
  await daemon.waitForRun(await daemon.startRun("crash"));
  await daemon.endedRuns({ workflow: "tick" });
  expect(await cli("override", "tick", "--reset")).toBe("tick: disabled, priority 0, limit 1\n");
  expect(await cli("firings", "tick")).toMatch(/Z .* started +\w{8}/);
  await until(async () => (await daemon.runs({ active: "true" })).length === 0);

  const runs = await daemon.runs();
  const of = (workflow) => runs.filter(({ workflowId }) => workflowId === workflow).length;
  const text = await (await fetch(`${daemon.url}/metrics`)).text();
  expect(text.split("\n").map((line) => line.replace("adispatch_", ""))).toEqual(
    expect.arrayContaining([
      'runs_total{workflow="crash",ending="crashed"} 1',
      'runs_total{workflow="crash",ending="success"} 0',
      `runs_total{workflow="tick",ending="success"} ${of("tick")}`,
      'run_duration_seconds_bucket{workflow="crash",le="+Inf"} 1',
      `start_delay_seconds_count ${runs.length}`,
      `cron_lateness_seconds_count ${of("tick")}`,
      `cron_slots_total{workflow="tick",decision="started"} ${of("tick")}`,
      `spend_dollars_total{workflow="ask"} ${of("ask") * 0.25}`,
      'workflow_slots_used{workflow="ask"} 0',
      "slots_limit 7",
    ]),
  );
});

test("the daemon serves the description that every reply in these tests is held to", async () => {
  const served = await (await fetch(`${shared.daemon.url}/api/v1/openapi.json`)).json();
  expect({ ...served, info: null }).toEqual({ ...API_DESCRIPTION, info: null });
  expect(served.components.schemas.RunList.properties.runs.items).toEqual({ $ref: "#/components/schemas/Run" });
  expect(served.paths["/api/v1/runs"].get.parameters).toContainEqual(
    expect.objectContaining({ name: "limit", schema: { type: "integer", minimum: 1, maximum: 500 } }),
  );
  const ids = Object.values(served.paths).flatMap((path) => Object.values(path).map(({ operationId }) => operationId));
  expect(new Set(ids).size).toBe(ids.length);
});

test("following a run outlasts a restart on another port, with each line once", async ({ project }) => {
  const script = `echo one; printf '@@ADISPATCH_EVENT {"type":"sta'; ${waitAt("go")}; echo 'tus","message":"two"}'`;
  project.write({ ...basics({ auth: { mode: "token" } }), ...workflows({ slow: { execute: sh(script) } }) });
  const launch = (...args) => {
    const child = spawn(process.execPath, project.args(...args), { env: project.env });
    onTestFinished(() => void child.kill("SIGKILL"));
    const seen = { stdout: "", stderr: "", exited: once(child, "close").then(([code]) => code) };
    for (const name of ["stdout", "stderr"]) child[name].on("data", (text) => (seen[name] += text));
    return seen;
  };
  const first = await start(project);
  const running = launch("run", "slow", "--follow");
  await until(() => running.stdout === "one\n");
  const reading = launch("logs", /run-\w+-\w+/.exec(running.stderr)[0], "--follow");
  await until(() => reading.stdout === "one\n");

  await first.kill("SIGTERM");
  await until(() => [running, reading].every(({ stderr }) => stderr.includes("Waiting up to a minute")));
  open(project, "go");
  await start(project);
  for (const following of [running, reading]) {
    expect([await following.exited, following.stdout]).toEqual([0, "one\n[status] two\n"]);
  }
});
