import { gzipSync } from "node:zlib";
import axe from "axe-core";
import { expect } from "vitest";
import { VIEWPORTS } from "./ui-browser.ts";
import { open, press, see, test } from "./ui-fixtures.ts";
import { item, onStatus, script, startScene } from "./ui-scene.ts";

test.for([
  ["light", "desk"],
  ["dark", "phone"],
])(
  "every page passes axe and fits the screen: %s, %s",
  { timeout: 300_000 },
  async ([colorScheme, screen], { project, page }) => {
    const { daemon, running, crashed, halted } = await startScene(project);
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize(VIEWPORTS[screen]);
    await page.addInitScript(axe.source);
    const paths = [
      "/",
      "/runs",
      "/workflows",
      "/workflows/coder",
      "/workflows/audit",
      "/item?key=issues:5",
      "/views",
      "/blocks",
      "/config",
      "/nowhere",
      `/runs/${running.id}`,
      `/runs/${crashed.id}?tab=events`,
      `/runs/${halted.id}?tab=actions`,
      `/inspector?actor=run:${running.id}`,
    ];
    for (const path of paths) {
      await open(page, daemon.url + path);
      const { violations } = await page.evaluate("axe.run({ resultTypes: ['violations'], preload: false })");
      expect
        .soft(
          violations.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`),
          path,
        )
        .toEqual([]);
      expect.soft(await page.evaluate("document.documentElement.scrollWidth"), path).toBe(VIEWPORTS[screen].width);
    }
  },
);

test("text from items and workers stays text", async ({ project, page }) => {
  const markup = "<img src=x onerror=alert(1)><b>bold</b>";
  const say = (fields) => `echo '@@ADISPATCH_EVENT ${JSON.stringify(fields)}'`;
  const daemon = await project
    .write({
      "config.yaml": "{}",
      "sources.yaml": { sources: { issues: { type: "files", path: "issues" } } },
      "issues/1.md": item(markup, "ready", `labels: ["${markup}"]\nsite: "javascript:alert(1)"\n`),
      "bin/job": script(
        String.raw`printf '\033]8;;javascript:alert(1)\007\033[31m%s\033[0m\n' '${markup}'`,
        say({ type: "question", message: markup }),
        `echo '${JSON.stringify({ schema_version: 1, result: "failure", message: markup })}' >"$ADISPATCH_RESULT_FILE"`,
      ),
      "workflows/job.yaml": {
        id: "job",
        name: markup,
        ...onStatus("ready"),
        execute: { type: "shell", command: "bin/job" },
      },
      "views/all.yaml": {
        id: "all",
        sources: ["issues"],
        fields: [{ field: "title" }, { field: "labels" }, { field: "number" }],
      },
    })
    .start();
  const [run] = await daemon.endedRuns({});
  // No source gives such an address today, so the replies are changed on their way.
  await page.route(/\/api\/v1\/(views\/all|why|runs\/[^/]+$)/, async (route) => {
    const text = await (await route.fetch()).text();
    const hostile = '"javascript:alert(1)"';
    await route.fulfill({
      body: text
        .replace(/(?<="(url|sourceUrl)":)"[^"]*"/g, hostile)
        .replaceAll('"known":true', `"known":true,"link":${hostile}`),
    });
  });
  const tabs = ["log", "events", "result", "context"].map((tab) => `/runs/${run.id}?tab=${tab}`);
  for (const path of [
    "/",
    "/runs",
    "/workflows/job",
    "/item?key=issues:1",
    "/views",
    "/config?file=workflows/job.yaml",
    ...tabs,
  ]) {
    await open(page, daemon.url + path);
    await see(page.locator(".card"), markup);
    expect(await page.locator("main img, [href^='javascript' i]").count(), path).toBe(0);
  }
  await page.unrouteAll({ behavior: "ignoreErrors" });
});

test("the first load is at most 150 KB gzipped, cached by hash and under a strict policy", async ({
  project,
  page,
}) => {
  const daemon = await project.write({ "config.yaml": "{}" }).start();
  const responses = [];
  page.on("response", (response) => response.url().includes("/api/") || responses.push(response));
  await open(page, daemon.url);
  await page.evaluate("document.fonts.ready");
  const sizes = await Promise.all(responses.map(async (response) => gzipSync(await response.body()).length));
  expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(150_000);
  expect(responses.map((response) => response.url()).join()).not.toContain("inspector");

  const [document, code] = [responses[0], responses.find((response) => response.url().endsWith(".js"))];
  expect(document.headers()).toMatchObject({
    "cache-control": "no-cache",
    "content-security-policy": expect.stringMatching(/^default-src 'none'(?!.*unsafe)/),
  });
  expect(code.headers()).toMatchObject({
    "cache-control": expect.stringContaining("immutable"),
    "content-encoding": "br",
  });
  const plain = await fetch(code.url(), { headers: { "accept-encoding": "identity" } });
  expect(await plain.text()).toBe(await code.text());
  for (const path of ["/assets/gone.js", "/assets/..%2F..%2Fmain.js", "/api/v1/nothing"]) {
    expect((await fetch(daemon.url + path, { headers: { accept: "text/html" } })).status, path).toBe(404);
  }
});

test("the theme follows the system until it is switched, and the choice is kept", async ({ project, page }) => {
  const daemon = await project.write({ "config.yaml": "{}" }).start();
  const ground = () => page.evaluate("getComputedStyle(document.body).backgroundColor");
  await page.emulateMedia({ colorScheme: "dark" });
  await open(page, daemon.url);
  expect(await ground()).toBe("rgb(14, 16, 21)");
  await press(page, "Use the light theme");
  await open(page, daemon.url);
  expect(await ground()).toBe("rgb(246, 247, 249)");
});
