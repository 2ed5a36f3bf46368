import { expect } from "vitest";
import { until } from "../support/e2e.ts";
import { open, press, see, test } from "./ui-fixtures.ts";
import { startScene } from "./ui-scene.ts";

const lit = (page, state) => page.locator(`.frame .current[data-state="${state}"]`).waitFor();

test("states light up live, beside the actor's deadlines", async ({ project, page }) => {
  const { daemon, running } = await startScene(project);
  await open(page, `${daemon.url}/inspector`);
  await lit(page, "gate.open.running");
  await daemon.post("/scheduler/pause");
  await lit(page, "gate.open.paused");

  await page.getByTitle(`worker:${running.id}`).click();
  await lit(page, "supervised.alive");
  await see(page.locator(".actor-facts"), /in 1h 5\dm/);
  await daemon.post(`/runs/${running.id}/cancel`);
  await lit(page, "gone");

  const camera = () => page.locator(".frame svg > g").getAttribute("style");
  for (const key of ["ArrowLeft", "+"]) {
    const before = await camera();
    await page.locator(".frame").press(key);
    await until(async () => (await camera()) !== before);
  }
});

test("a run from before a restart shows its path, and the scrubber walks it", async ({ project, page }) => {
  const { daemon: first, crashed } = await startScene(project);
  await first.kill("SIGKILL");
  await open(page, `${(await project.start()).url}/runs/${crashed.id}`);
  await page.getByRole("link", { name: "Inspect", exact: true }).click();
  await lit(page, "crashed");
  const taken = () =>
    page.locator(".frame .arrow:is(.taken, .latest)").evaluateAll((all) => all.map((it) => it.dataset.to));
  expect(await taken()).toEqual(expect.arrayContaining(["starting", "finalizing", "crashed"]));
  expect(await taken()).not.toContain("completed");

  await page.getByRole("slider").press("Home");
  await lit(page, "reserved");
  await press(page, "Next transition");
  await lit(page, "starting");
  expect(await taken()).toEqual(["starting"]);
  expect(await page.locator("[aria-current=step]").textContent()).toMatch(
    /item\.confirmed.*\d\d:\d\d:\d\d\.\d{3} · \d+m?s/,
  );
});

test("each cron slot shows the branch that it took", async ({ project, page }) => {
  const trigger = { type: "schedule", cron: "* * * * * *", timezone: "UTC" };
  const execute = { type: "shell", command: "sleep", args: ["600"] };
  const daemon = await project
    .write({ "config.yaml": "{}", "workflows/tick.yaml": { id: "tick", trigger, execute } })
    .start();
  await open(page, `${daemon.url}/inspector?actor=workflow:tick`);
  await page.locator(".slots").getByText("Started").click();
  await lit(page, "trigger.onSchedule.started");
  await page.locator(".slots").getByText("Skipped limit").last().click();
  await lit(page, "trigger.onSchedule.atLimit");
});

test("in every chart, each state is drawn and no text touches another", async ({ project, page }) => {
  const daemon = await project.write({ "config.yaml": "{}" }).start();
  for (const { name, states } of (await daemon.get("/machines")).machines) {
    await open(page, `${daemon.url}/inspector?machine=${name}`);
    await until(async () => (await page.locator(".frame [data-state]").count()) === states.length - 1);
    const clashes = await page.evaluate(async () => {
      await document.fonts.ready;
      const boxes = [...document.querySelectorAll(".frame text")].map((text) => [text, text.getBoundingClientRect()]);
      const touch = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
      return boxes.flatMap(([text, box]) =>
        boxes
          .filter(([other, at]) => other.parentNode !== text.parentNode && touch(box, at))
          .map(([other]) => `${text.textContent} / ${other.textContent}`),
      );
    });
    expect(clashes, name).toEqual([]);
  }
});
