import { createHmac } from "node:crypto";
import { expect } from "vitest";
import { until } from "../support/e2e.ts";
import { taking, test, textsOn, UNBLOCKED, WEBHOOK_SECRET } from "./on-github.ts";
import { comment, hasLabel, open, sh, waitAt } from "./workshop.ts";

const statuses = (requests) => requests.map(({ status }) => status);
const times = <T>(count: number, make: (index: number) => T) => Array.from({ length: count }, (_, at) => make(at));
const BLOCKER_FIELDS = ["status", "blocked_by_total", "blocked_by_open", "blocked"];
const blockersView = {
  "views/waiting.yaml": {
    id: "waiting",
    sources: ["app"],
    filter: hasLabel("todo"),
    fields: BLOCKER_FIELDS.map((name) => ({ field: `dependencies.${name}` })),
    sort: { field: "number", direction: "asc" },
  },
};

test.concurrent("an idle poll is free, and grows only with pages and blockers, not with waiting items", async ({
  site,
}) => {
  const { app, lib } = site;
  const blockers = [app.addIssue(), lib.addIssue()];
  const addWaiting = (count) => times(count, (at) => app.addIssue({ labels: ["todo"] }).blockBy(blockers[at % 2]));
  addWaiting(4);
  const both = { build: taking("todo", {}, UNBLOCKED), test: taking("todo", {}, UNBLOCKED) };
  const daemon = await site.start(both, { files: blockersView });
  // One page, and each blocker with what it blocks.
  expect(statuses(await site.poll())).toEqual(Array(1 + 2 * 2).fill(304));

  addWaiting(198);
  await site.poll();
  // Three pages, and each blocker with two pages of what it blocks.
  expect(statuses(await site.poll())).toEqual(Array(3 + 2 * 3).fill(304));

  let view;
  const viewing = await site.during(async () => (view = await daemon.get("/views/waiting/items?refresh=true")));
  expect([view.rows.length, statuses(viewing)]).toEqual([202, Array(3 + 2 * 3).fill(304)]);
  expect(await daemon.runs()).toEqual([]);
});

test.concurrent("items that rest or wait for approval cost an idle poll nothing but its listing", async ({ site }) => {
  const { app } = site;
  site.ago(60, () => times(5, () => app.addIssue({ labels: ["todo"], author: "stranger" })));
  site.ago(60, () => times(5, () => app.addIssue({ labels: ["todo"] })));
  const daemon = await site.start({ build: taking("todo") });
  await daemon.endedRuns({}, 5);
  await site.poll();
  expect(statuses(await site.poll())).toEqual([304]);
});

test.concurrent("with all slots taken a poll only lists, through every page of a large backlog", async ({ site }) => {
  const { app, project } = site;
  const blocker = app.addIssue();
  const first = site.ago(10, () => app.addIssue({ labels: ["todo"] }));
  times(1050, (at) => app.addIssue({ labels: ["todo"], author: `stranger${at}` }).blockBy(blocker));
  const daemon = await site.start({
    build: taking("todo", { max_concurrent: 1, execute: sh(waitAt("go")) }, UNBLOCKED),
  });
  await site.running(first);
  expect(site.github.requestsTo(/issues\/\d+/).filter(({ path }) => !/issues\/2\b/.test(path))).toEqual([]);
  expect((await site.poll()).map(({ path, status }) => `${path} ${status}`)).toEqual(
    Array(11).fill("/repos/acme/app/issues 304"),
  );
  expect((await daemon.get("/workflows/build")).diagnosis.polled).toBe(1051);
  await daemon.post("/scheduler/pause");
  open(project, "go");
});

test.concurrent("an item waits for its blockers wherever they are, until they close or are unlinked", async ({
  site,
}) => {
  const { app, lib, vault, github } = site;
  const [near, far, unlinked, hidden] = times(4, () => app.addIssue({ labels: ["todo"] }));
  const blockers = [app.addIssue(), lib.addIssue(), lib.addIssue(), vault.addIssue()];
  [near, far, unlinked, hidden].forEach((issue, at) => issue.blockBy(blockers[at]));
  const daemon = await site.start({ build: taking("todo", {}, UNBLOCKED) }, { files: blockersView });
  for (const issue of [near, far, unlinked]) await site.decided("build", issue, "filtered");
  expect((await site.decided("build", hidden, "filter_unknown")).reason).toContain("cannot read");
  const { rows } = await daemon.get("/views/waiting/items");
  expect(rows.map(({ cells }) => cells.map(({ value, known }) => (known ? value : "?")))).toEqual([
    ...Array(3).fill(["ok", 1, 1, true]),
    ["unknown", "?", "?", "?"],
  ]);

  github.lagSummaries();
  for (const at of [0, 1, 3]) blockers[at].close();
  unlinked.unblock(blockers[2]);
  await site.poll();
  for (const issue of [near, far, unlinked]) expect((await site.ended(issue)).status).toBe("completed");
  await site.decided("build", hidden, "filter_unknown");
});

test.concurrent("a blocker added a moment ago stops an item, once, until it closes", async ({ site }) => {
  const { app, github } = site;
  await site.start({ build: taking("todo", { on_start: [comment("Starting")] }, UNBLOCKED) }, { interval: "1s" });
  const [issue, blocker] = [app.addIssue({ labels: ["todo"] }), app.addIssue()];
  github.lagSummaries();
  issue.blockBy(blocker);
  expect(await site.ended(issue)).toMatchObject({ status: "cancelled", finalReason: expect.stringMatching(/blocked/) });
  await site.decided("build", issue, "filtered");
  expect([(await site.runsOn(issue)).length, issue.comments]).toEqual([1, []]);

  blocker.close();
  expect((await site.ended(issue, 2)).status).toBe("completed");
});

test.concurrent("a rate limit shows in the status and is waited out, at no cost in attempts", async ({ site }) => {
  const { app, github, reader } = site;
  const issue = app.addIssue({ labels: ["todo"] });
  github.secondaryLimit("POST /repos/acme/app/issues/1/comments", { retryAfter: 2 });
  const daemon = await site.start({ build: taking("todo", { identity: "writer", on_success: [comment("Done")] }) });
  const quotaOf = async (name) => (await daemon.get("/status")).quotas.find(({ identity }) => identity === name);
  await until(async () => (await quotaOf("writer")).waitingUntil);
  expect([(await site.ended(issue)).actions[0].attempts, textsOn(issue)]).toEqual([1, ["Done"]]);
  const [refused, sent] = github.requestsTo("POST /repos/acme/app/issues/1/comments");
  expect(sent.at - refused.at).toBeGreaterThanOrEqual(1990);
  expect(await quotaOf("reader")).toMatchObject({ limit: 5000, remaining: 5000 - reader.quotas.core.used });

  reader.quotas.core.used = 5000;
  await site.poll();
  const { sources } = await daemon.get("/status");
  expect(sources[0]).toMatchObject({ state: "rateLimited", error: expect.stringMatching(/rate limit/) });
  expect(Date.parse(sources[0].retryAt)).toBeGreaterThanOrEqual(reader.quotas.core.resetAt - 1000);
  expect(await quotaOf("reader")).toMatchObject({ remaining: 0, waitingUntil: expect.any(String) });
  expect(await site.poll()).toEqual([]);
});

test.concurrent("duplicate, late and lost webhooks give one run each, however the list lags", async ({ site }) => {
  const { app, github } = site;
  const [prompt, lost] = site.ago(10, () => times(2, () => app.addIssue()));
  await site.start({ build: taking("todo") }, { webhooks: true });
  const catchUp = github.lagLists();
  prompt.addLabel("todo");
  times(5, () => github.changed("issues", "labeled", prompt));
  await site.ended(prompt);
  await site.poll();
  github.changed("issues", "unlabeled", prompt);
  await site.delivered();
  catchUp();

  github.sendWebhooksTo(null);
  lost.addLabel("todo");
  await site.poll();
  await site.ended(lost);
  github.sendWebhooksTo(site.webhookUrl, WEBHOOK_SECRET);
  github.changed("issues", "labeled", lost);
  await site.delivered();
  await site.poll();
  expect((await site.daemon.runs()).map(({ sourceItemKey }) => sourceItemKey)).toEqual(["app:2", "app:1"]);
  expect(new Set(await github.delivered())).toEqual(new Set([202]));
});

test.concurrent("only a signed webhook is acted on; one about a blocker starts what waited", async ({ site }) => {
  const { app, lib } = site;
  const [issue, blocker] = [app.addIssue({ labels: ["todo"] }), lib.addIssue()];
  issue.blockBy(blocker);
  await site.start({ build: taking("todo", {}, UNBLOCKED) }, { webhooks: true });
  const body = JSON.stringify({ action: "labeled", issue: { number: 1 }, repository: { full_name: "acme/app" } });
  const signature = `sha256=${createHmac("sha256", "another secret").update(body).digest("hex")}`;
  const headers = { "x-github-event": "issues", "x-hub-signature-256": signature };
  const caused = await site.during(async () => {
    expect((await fetch(site.webhookUrl, { method: "POST", headers, body })).status).toBe(401);
    expect((await fetch(new URL("/api/v1/status", site.webhookUrl))).status).toBe(404);
    await site.settled();
  });
  expect(caused).toEqual([]);

  blocker.close();
  expect((await site.ended(issue)).status).toBe("completed");
  expect(site.github.requestsTo(/issues$/)).toHaveLength(1);
});
