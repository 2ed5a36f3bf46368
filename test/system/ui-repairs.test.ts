import { createServer } from "node:http";
import { join } from "node:path";
import Database from "libsql";
import { expect, onTestFinished } from "vitest";
import { until } from "../support/project.ts";
import { open, press, pressAndConfirm, see, test } from "./ui-fixtures.ts";
import { script } from "./ui-scene.ts";

const job = (command, rest = {}) => ({
  "workflows/job.yaml": {
    id: "job",
    name: "Job",
    trigger: { type: "manual" },
    execute: { type: "shell", command },
    ...rest,
  },
});

test("a run whose state cannot be read is taken up again, or declared gone", async ({ project, page }) => {
  const files = { "config.yaml": "{}", "bin/job": script("exec sleep 3600"), ...job("bin/job") };
  let daemon = await project.write(files).start();
  const id = await daemon.startRun("job");
  await daemon.waitForRun(id, (run) => run.status === "running");
  async function damage() {
    await daemon.kill("SIGTERM");
    const database = new Database(join(project.dataDir, "adispatch.db"));
    database.prepare("update actors set snapshot = '{' where id = ?").run(`run:${id}`);
    database.close();
    daemon = await project.start();
    await open(page, `${daemon.url}/runs/${id}`);
  }

  await damage();
  await press(page, "Retry recovery");
  await see(page.locator("main"), /^Running$/);
  await damage();
  await pressAndConfirm(page, "Declare gone");
  await see(page.locator("main"), /^Crashed$/);
});

test("an undelivered notification is sent again", async ({ project, page }) => {
  let status = 400;
  const chat = createServer((_, response) => response.writeHead(status).end());
  await new Promise((resolve) => chat.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void chat.close());
  const channels = [{ id: "chat", type: "webhook", url: `http://127.0.0.1:${chat.address().port}` }];
  const daemon = await project
    .write({
      "config.yaml": { notifications: { channels } },
      "bin/job": script(`echo '@@ADISPATCH_EVENT {"type":"question","message":"Blue or green?"}'`),
      ...job("bin/job"),
    })
    .start();
  await open(page, `${daemon.url}/blocks`);
  await daemon.startRun("job");
  await see(page, "Blue or green?");
  status = 200;
  await press(page, "Send again");
  await until(async () => (await daemon.get("/notifications?state=delivered")).notifications.length === 1);
  await page.getByText("Undelivered notifications").waitFor({ state: "detached" });
});

test("the start form offers the choices that a script lists, and says why it cannot", async ({ project, page }) => {
  const from = (command, rest) => ({ type: "enum", options_from: { command }, ...rest });
  const parameters = {
    region: from("bin/regions", { required: true }),
    fallback: from("bin/regions", { default: "south" }),
    tier: from("bin/broken", { allow_custom: true }),
  };
  const daemon = await project
    .write({
      "config.yaml": "{}",
      "bin/regions": script("echo north; echo south"),
      "bin/broken": script("exit 3"),
      ...job("true", { parameters }),
    })
    .start();
  await open(page, `${daemon.url}/workflows/job`);
  await press(page, "Start Job");
  await see(page, "The choices could not be listed");
  await page.locator("select[name='parameter.region']").selectOption("north");
  await page.locator("[name='parameter.tier']").fill("gold");
  await press(page, "Start run");
  const [run] = await daemon.endedRuns({});
  expect((await daemon.waitForRun(run.id)).parameters).toEqual({ region: "north", fallback: "south", tier: "gold" });
});
