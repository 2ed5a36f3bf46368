import { expect } from "vitest";
import { test, until } from "../support/e2e.ts";

const SECRET = "s3cr3t-of-the-deploy";
const workflow = (script, more = {}) => ({
  "config.yaml": "{}",
  "workflows/job.yaml": {
    id: "job",
    trigger: { type: "manual" },
    execute: { type: "shell", command: "sh", args: ["-c", script], ...more },
  },
});

test("the actors show a live worker with its deadline, and a run's path outlasts a restart", async ({ project }) => {
  project.env.DEPLOY_KEY = SECRET;
  const more = { timeout: { max_duration: "1h" }, secrets: { KEY: { env: "DEPLOY_KEY" } } };
  let daemon = await project.write(workflow("echo $KEY; exec sleep 600", more)).start();
  const id = await daemon.startRun("job");
  await until(() => daemon.logOf(id));

  const { actors } = await daemon.get("/actors");
  expect(actors.map((actor) => [actor.id, actor.parent])).toEqual([
    ["system", null],
    ["workflow:job", "system"],
    [`run:${id}`, "workflow:job"],
    [`worker:${id}`, `run:${id}`],
  ]);
  const details = await Promise.all(actors.map((actor) => daemon.get(`/actors/${actor.id}`)));
  const worker = details.at(-1);
  const due = new Date(worker.context.launched.startedAt + 3_600_000).toISOString();
  expect(worker).toMatchObject({
    state: { supervised: "alive" },
    deadlines: [{ event: "max_duration.exceeded", at: due }],
  });
  expect(JSON.stringify(details)).not.toContain(SECRET);

  await daemon.post(`/runs/${id}/cancel`);
  await daemon.waitForRun(id);
  await daemon.kill("SIGKILL");
  daemon = await project.start();
  const { transitions } = await daemon.get(`/runs/${id}/transitions`);
  const statuses = transitions.filter(({ machine }) => machine === "run").map(({ to }) => to[0].split(".")[0]);
  expect([...new Set(statuses)]).toEqual(["reserved", "starting", "running", "cancelling", "finalizing", "cancelled"]);
  expect(await daemon.get(`/actors/run:${id}`)).toMatchObject({ state: "cancelled", parent: "workflow:job" });
  expect((await daemon.request("GET", "/actors/__proto__")).status).toBe(404);
  expect((await daemon.get("/activity")).periods).toMatchObject([
    { workflowId: "job", succeeded: 0, failed: 0, broken: 0, cancelled: 1 },
  ]);
});

test("a stream narrowed to transitions carries no output, and the download is the whole log", async ({ project }) => {
  const daemon = await project.write(workflow("seq 100000")).start();
  const stream = await fetch(`${daemon.url}/api/v1/events?types=actor.transition`);
  const id = await daemon.startRun("job");
  let text = "";
  for await (const chunk of stream.body.pipeThrough(new TextDecoderStream())) {
    if ((text += chunk).includes('"to":["completed"]')) break;
  }
  expect([...new Set(text.match(/(?<=^event: ).*/gm))]).toEqual(["stream.open", "actor.transition"]);

  const log = await (await fetch(`${daemon.url}/api/v1/runs/${id}/logs/download`)).text();
  expect(log).toBe(Array.from({ length: 100_000 }, (_, index) => `${index + 1}\n`).join(""));
});
