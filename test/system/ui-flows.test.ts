import { statSync } from "node:fs";
import { expect } from "vitest";
import { until } from "../support/e2e.ts";
import { open, press, pressAndConfirm, see, test } from "./ui-fixtures.ts";
import { script, startScene } from "./ui-scene.ts";

const manual = (...lines) => ({
  "config.yaml": "{}",
  "bin/job": script(...lines),
  "workflows/job.yaml": { id: "job", trigger: { type: "manual" }, execute: { type: "shell", command: "bin/job" } },
});

test("the overview shows what needs a person, and each repair works from it", async ({ project, page }) => {
  const { daemon, halted } = await startScene(project);
  await open(page, daemon.url);
  for (const text of ["include archived projects?", "Running the test suite", "72%", "3 of 6", /02:30:00 CES?T/])
    await see(page, text);

  await press(page, "Pause");
  await see(page, "Paused: only manual starts");
  project.write({ "chat-is-up": "" });
  await press(page, "Retry");
  await daemon.waitForRun(halted.id, (run) => run.lifecycleStatus === "succeeded");

  await press(page, "Clear block");
  await page.keyboard.press("Escape");
  expect((await daemon.get("/blocks")).blocks).toHaveLength(1);
  await pressAndConfirm(page, "Clear block");
  await page.getByText("is blocked").waitFor({ state: "detached" });

  await daemon.post("/scheduler/resume");
  await page.getByRole("button", { name: "Pause" }).waitFor();
  await pressAndConfirm(page, "Drain");
  await see(page, "Draining: stops");
});

test("a run is started by keyboard, its action skipped, and it is run again", async ({ project, page }) => {
  const { daemon } = await startScene(project);
  await open(page, `${daemon.url}/workflows/release`);
  await page.getByRole("button", { name: "Start Release" }).press("Enter");
  await page.getByLabel("bump").waitFor();
  for (const key of ["ArrowDown", "Tab", "ArrowUp", "Tab"]) await page.keyboard.press(key);
  await page.keyboard.type("first try\n");
  await see(page.locator(".log"), "Releasing: minor true first try");
  await pressAndConfirm(page, "Skip");
  await page.getByRole("link", { name: /^Actions/ }).click();
  await see(page, "Skipped");

  const first = page.url();
  await pressAndConfirm(page, "Run again");
  await page.waitForURL((url) => url.href !== first);
  await see(page.locator(".log"), "Releasing: minor true first try");
  expect(await daemon.runs({ workflow: "release" })).toHaveLength(3);
});

test("filters stay in the address, a crash shows its cause above the fold, and a run is cancelled", async ({
  project,
  page,
}) => {
  const { daemon, running, done } = await startScene(project);
  await open(page, `${daemon.url}/runs`);
  await page.getByLabel("Status").selectOption("crashed");
  await page.reload();
  await see(page, "1–1 of 1");
  await page.getByRole("link", { name: /Migrate sessions/ }).click();
  await see(page.locator(".log"), "ECONNREFUSED");
  const { y, height } = await page.locator(".log").boundingBox();
  expect(y + height).toBeLessThanOrEqual(900);
  expect(await page.getByText("Error:").evaluate((it) => getComputedStyle(it).color)).toBe("rgb(255, 133, 141)");
  await page.getByRole("link", { name: "issues:5" }).click();
  await see(page, "1 technical failure");

  await open(page, `${daemon.url}/runs/${done.id}?tab=files`);
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("change.diff").click()]);
  expect(download.suggestedFilename()).toBe("change.diff");

  await open(page, `${daemon.url}/runs/${running.id}`);
  await pressAndConfirm(page, "Cancel run");
  await see(page.locator(".page-head"), "Cancelled");
});

test("overrides, the dry run, a sorted view and a config error at its line", async ({ project, page }) => {
  const { daemon } = await startScene(project);
  await open(page, `${daemon.url}/workflows/coder?tab=dry-run`);
  await see(page, 'status is "draft"');
  await page.getByLabel("Runs at once").fill("9");
  await press(page, "Save");
  await see(page.locator(".facts"), "2 of 9");
  await daemon.patch("/workflows/coder/runtime", { maxConcurrent: 7 });
  await see(page.locator(".facts"), "2 of 7");

  await open(page, `${daemon.url}/views/board`);
  const section = page.getByRole("group", { name: "In progress" });
  await press(section, "Title");
  await section.locator("[aria-sort=ascending]").waitFor();
  expect(await section.locator("a.title").allTextContents()).toEqual([
    "Export projects as CSV",
    "Paginate the invoice list",
    "Retry failed webhooks",
  ]);

  project.write({ "config.yaml": "scheduler:\n  max_concurrent: 6\n  polling_interval: soon\n" });
  await open(page, daemon.url);
  await page.getByRole("link", { name: "Show errors" }).click();
  expect(await page.locator(".line.bad").getAttribute("data-line")).toBe("3");
  project.write({ "config.yaml": "scheduler:\n  max_concurrent: 8\n" });
  await press(page, "Validate");
  await see(page, "The files have changed");
  await press(page, "Reload");
  await see(page, "valid and loaded");
});

test("a log goes on after the daemon was killed and started again, without a reload", async ({ project, page }) => {
  const gate = (name) => `until [ -e '${project.path(name)}' ]; do sleep 0.05; done`;
  const daemon = await project
    .write(manual("echo one", gate("a"), "echo two", gate("b"), "echo three", gate("c")))
    .start();
  await open(page, `${daemon.url}/runs/${await daemon.startRun("job")}`);
  await see(page.locator(".log"), "one");
  await daemon.kill("SIGKILL");
  await see(page, "The daemon does not answer");
  project.write({ a: "" });
  await project.start("--port", new URL(daemon.url).port);
  await see(page.locator(".log"), "two");
  project.write({ b: "" });
  await see(page.locator(".log"), "three");
  project.write({ c: "" });
  await page.getByRole("button", { name: "Run again" }).waitFor();
  expect(await page.getByText("The daemon does not answer").count()).toBe(0);
});

test("an idle page asks the daemon nothing, however much time passes", async ({ project, page }) => {
  const daemon = await project.write(manual("true")).start();
  await page.clock.install();
  await page.addInitScript(() => {
    const { fetch } = window;
    window.fetches = 0;
    window.fetch = (...given) => (window.fetches++, fetch(...given));
  });
  await open(page, daemon.url);
  await see(page, "Nothing needs you");
  await see(page, "Nothing is running");
  await until(async () => {
    const before = await page.evaluate("fetches");
    await daemon.get("/status");
    await page.clock.runFor(120_000);
    return (await page.evaluate("fetches")) === before;
  });
});

test("a 100 MB log is paged, searched to its middle and downloaded whole", async ({ project, page }) => {
  const filler = `yes '${"x".repeat(99)}' | head -n 500000`;
  const daemon = await project
    .write(manual("echo first line", filler, "echo a NEEDLE here", filler, "echo last line"))
    .start();
  const run = await daemon.waitForRun(await daemon.startRun("job"));
  await open(page, `${daemon.url}/runs/${run.id}`);
  const log = page.locator(".log");
  await see(log, "last line");
  expect((await log.textContent()).length).toBeLessThan(70_000);
  await page.getByLabel("Search the log").fill("needle");
  await page.keyboard.press("Enter");
  expect(await log.locator("mark.current").textContent()).toBe("NEEDLE");
  await press(page, "Top");
  await see(log, "first line");
  await log.getByRole("button", { name: /Later output/ }).click();
  await see(log, "Earlier output (64.0 KiB)");

  const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("Download").click()]);
  expect(statSync(await download.path()).size).toBe(100_000_035);
});
