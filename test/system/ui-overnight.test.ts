import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { Site } from "../e2e/on-github.ts";
import { coder, done, installAgents } from "../e2e/with-agents.ts";
import { startGithubDouble } from "../support/github-double/index.ts";
import { until } from "../support/project.ts";
import { open, press, see, test } from "./ui-fixtures.ts";

test("the pages tell what the night brought and cost", async ({ page, project }) => {
  const github = await startGithubDouble();
  onTestFinished(() => github.close());
  const site = new Site(github, project);
  github.addGit(site.app, join(project.dir, "remote"));
  const turns = {
    "Add a login form": { sh: "touch form", answer: done("The form is there."), costUsd: 1.25 },
    "Pick a colour": { answer: { result: "question", message: "Blue or green?" }, costUsd: 0.25 },
    "Rewrite it all": { trouble: "budget", costUsd: 5.5 },
    "Fix the footer": { trouble: "usage_limit", retryAt: Date.now() + 3_600_000, costUsd: 0.5 },
  };
  installAgents(project).add(...Object.values(turns), { answer: done() });
  const [form] = Object.keys(turns).map((title) => site.app.addIssue({ title, labels: ["code"] }));
  const limits = { max_concurrent: 1, budget: { per_run_usd: 5, per_day_usd: 25 } };
  const daemon = await site.start({ coder: coder({ verify: "true" }, limits) });
  const waiting = await until(async () => (await daemon.runs({ status: "waiting" }))[0]);

  const pages = {
    "/": ["is at its usage limit", "Blue or green?", "Pull request #5", "spent $5.50 of $5.00", "$7.50 today"],
    "/runs": ["$1.25", "Pull request #5", "Waiting: env:ANTHROPIC_API_KEY"],
    [`/runs/${(await site.ended(form)).id}`]: ["Pull request #5 opened", "$1.25", "1,000 in, 100 out", /^Verify$/],
    "/workflows/coder": ["It starts nothing by itself", "$5.00 a run", "$7.50 of $25.00 today"],
    "/item?key=app:3": ["$5.50 in the last 35 days"],
  };
  for (const [path, texts] of Object.entries(pages)) {
    await open(page, daemon.url + path);
    for (const text of texts) await see(page, text);
  }

  await open(page, daemon.url);
  await press(page, "Resume now");
  expect(await daemon.waitForRun(waiting.id)).toMatchObject({ outcome: "success" });
  await see(page, "$7.51 today");
});
