import { expect } from "vitest";
import { until } from "../support/e2e.ts";
import { refusal, runToEnd } from "./checked.ts";
import { is, taking, test, textsOn, UNBLOCKED } from "./on-github.ts";
import { comment, hasLabel, open, relabel, result, sh, waitAt } from "./workshop.ts";

const valuesOf = (rows) => rows.map(({ cells }) => cells.map(({ value, known }) => (known ? value : "?")));
const columns = (...names: string[]) => names.map((field) => ({ field }));

test.concurrent("a handled item rests until its label is taken off and put back, even between polls", async ({
  site,
}) => {
  const issue = site.ago(60, () => site.app.addIssue({ labels: ["todo"] }));
  await site.start({ build: taking("todo", { on_success: [comment("Done")] }) });
  await site.ended(issue);
  await site.restart();
  await site.github.nextSecond();
  issue.edit({ body: "More" });
  issue.addLabel("other");
  await site.poll();
  await site.decided("build", issue, "already_handled");

  // Often within the same second, so that `updated_at` does not move.
  issue.removeLabel("todo");
  issue.addLabel("todo");
  await site.poll();
  await site.ended(issue, 2);
  await site.poll();
  expect(await site.runsOn(issue)).toHaveLength(2);
});

test.concurrent("a pull request is reviewed once per commit, when it is ready and its checks pass", async ({
  site,
}) => {
  const { app, github } = site;
  const issue = app.addIssue({ labels: ["review"] });
  const [draft, pull] = [true, false].map((draft) => app.addPull({ labels: ["review"], draft, baseRef: "stable" }));
  draft.setCheck("ci", "success");
  const execute = sh('echo "$@"', "{item.head_sha}", "{item.base_ref}", "{item.checks}", "{item.is_draft}");
  const ready = [is("is_pull_request", true), is("is_draft", false), is("checks", "success"), UNBLOCKED];
  const daemon = await site.start({ review: taking("review", { execute, repeat: "on_new_commit" }, ...ready) });
  for (const item of [issue, draft]) await site.decided("review", item, "filtered");
  expect((await site.decided("review", pull, "filtered")).reason).toContain("pending");

  for (const count of [1, 2]) {
    const sha = pull.push();
    pull.setCheck("ci", "success");
    await site.poll();
    expect(await daemon.logOf((await site.ended(pull, count)).id)).toBe(`${sha} stable success false\n`);
  }
  await site.poll();
  expect(await daemon.runs()).toHaveLength(2);
  expect((await site.poll()).filter(({ counted }) => counted)).toEqual([]);
  expect(github.requestsTo("/graphql")).toEqual([]);
});

test.concurrent("a list that still shows the old head does not have a commit reviewed twice", async ({ site }) => {
  const { app, github } = site;
  const ready = is("checks", "success");
  await site.start({
    review: taking("review", { repeat: "on_new_commit" }),
    merge: taking("review", {}, ready),
  });
  const pull = site.ago(10, () => {
    const opened = app.addPull({ labels: ["review"] });
    github.lagLists();
    opened.push();
    opened.setCheck("ci", "success");
    return opened;
  });
  await runToEnd(site.daemon, "merge", { item: "1" });
  await site.poll();
  await site.ended(pull, 2);
  for (let polls = 0; polls < 2; polls++) await site.poll();
  expect(await site.runsOn(pull)).toHaveLength(2);
  await site.decided("merge", pull, "already_handled");
});

test.concurrent("cancel_when stops a run on a fresh read, and never on a failed one", async ({ site }) => {
  const { app, github, project } = site;
  const [closed, unreadable, deleted] = [1, 2, 3].map(() => app.addIssue({ labels: ["todo"] }));
  const build = { execute: sh(waitAt("go")), cancel_when: is("state", "closed"), on_cancel: [comment("Stopped")] };
  await site.start({ build: taking("todo", build) }, { interval: "1s" });
  for (const issue of [closed, unreadable, deleted]) await site.running(issue);
  github.fail(/issues\/2$/, { status: 403, message: "Forbidden" });
  github.requests.length = 0;
  closed.close();
  unreadable.close();
  deleted.delete();
  expect(await site.ended(closed)).toMatchObject({ status: "cancelled", finalReason: expect.stringMatching(/state/) });
  expect(textsOn(closed)).toEqual(["Stopped"]);
  await until(() => github.requestsTo(/issues\/2$/).length > 2);
  open(project, "go");
  for (const issue of [unreadable, deleted]) expect((await site.ended(issue)).status).toBe("completed");
});

test.concurrent("a webhook withdraws a run at once, also one that came during its start hook", async ({ site }) => {
  const { app, github } = site;
  const [starting, stopped, blocked] = [1, 2, 3].map(() => app.addIssue({ labels: ["todo"] }));
  const cancel_when = { any: [hasLabel("stop"), is("dependencies.blocked", true)] };
  const on_start = [sh(`test $1 != 1 || { ${waitAt("hook")}; }`, "{item.number}")];
  await site.start({ build: taking("todo", { execute: sh(waitAt("go")), cancel_when, on_start }) }, { webhooks: true });
  await Promise.all([site.running(stopped), site.running(blocked)]);
  await until(async () => (await site.runsOn(starting))[0].status === "starting");
  // Changes that cancel nothing come first, and those that do leave `updated_at` as it is.
  for (const change of [(issue) => issue.comment("Thinking"), (issue) => issue === blocked || issue.addLabel("stop")]) {
    site.ago((Date.now() - Date.parse(stopped.createdAt)) / 1000 - 0.5, () => [starting, stopped, blocked].map(change));
    await site.delivered();
  }
  github.lagSummaries();
  blocked.blockBy(app.addIssue());
  open(site.project, "hook");
  for (const issue of [starting, stopped, blocked]) expect((await site.ended(issue)).status).toBe("cancelled");
  await site.poll();
  expect(await site.daemon.runs()).toHaveLength(3);
});

test.concurrent("project fields filter and rank, and a hook writes only those that differ", async ({ site }) => {
  const { app, github, reader } = site;
  const board = github.addBoard("acme", 7, { Stage: ["Next", "Shipped"], Size: "number", Due: "text" });
  const [small, large, off] = [1, 2, 3].map(() => app.addIssue({ labels: ["todo"] }));
  board.set(small, { Stage: "Next", Size: 1 });
  board.set(large, { Stage: "Next", Size: 8 });
  const build = {
    max_concurrent: 1,
    item_priority: { rules: [{ when: { field: "project.Size", operator: "greater_than", value: 5 }, value: 1 }] },
    on_success: [{ type: "source.update", project: { Stage: "Shipped", Size: 8 } }],
  };
  const daemon = await site.start(
    {
      build: taking("todo", build, is("project.Stage", "Next")),
      due: taking("todo", {}, { field: "project.Due", operator: "less_than", value: "+1d" }),
    },
    { source: { project: { number: 7, fields: { Stage: "single_select", Size: "number", Due: "date" } } } },
  );
  expect((await daemon.endedRuns({}, 2)).map(({ sourceItemKey }) => sourceItemKey)).toEqual(["app:2", "app:1"]);
  expect((await site.ended(large)).actions[0].effect.projectFields).toEqual({ Stage: "Shipped" });
  expect(board.valuesOf(small)).toEqual({ Stage: "Shipped", Size: 8 });
  expect((await site.decided("build", off, "filtered")).projectFields).toMatchObject({ Stage: null });
  expect((await site.decided("due", small, "filter_unknown")).reason).toContain("declared as date");

  board.set(small, { Stage: "Next" });
  await site.poll();
  await site.ended(small, 2);
  delete reader.permissions.organization_projects;
  await site.poll();
  await site.decided("build", off, "filter_unknown");
});

test.concurrent("links, dates and an issue's other fields reach filters, workers and hooks", async ({ site }) => {
  const { app, github, project } = site;
  const seed = { labels: ["todo"], milestone: "v2", issueType: "Bug" };
  const [old, young] = [site.ago(8 * 86_400, () => app.addIssue(seed)), app.addIssue(seed)];
  const [dropped, fixed] = [1, 2].map(() => app.addIssue({ labels: ["tell"] }));
  dropped.close("maintainer", "not_planned");
  fixed.close();
  old.linkBranch("topic");
  const build = {
    execute: sh(`echo "$1"; ${waitAt("go")}`, "{item.work_branch}"),
    on_success: [comment("See #{item.work_pr}")],
  };
  const stale = { field: "created_at", operator: "less_than", value: "-7d" };
  const daemon = await site.start({
    build: taking("todo", build, stale, is("milestone", "v2"), is("issue_type", "Bug")),
    tell: taking("tell", {}, is("state", "closed"), is("state_reason", "not_planned")),
    linked: taking("todo", {}, is("work_branch", "elsewhere")),
  });
  await site.running(old);
  const pull = app.addPull({ closes: [old], headRef: "topic" });
  open(project, "go");
  expect([await daemon.logOf((await site.ended(old)).id), textsOn(old)]).toEqual(["topic\n", [`See #${pull.number}`]]);
  await site.decided("build", young, "filtered");
  await site.ended(dropped);
  await site.decided("tell", fixed, "filtered");

  github.fail("/graphql", { status: 403, message: "Forbidden" });
  await site.poll();
  await site.decided("linked", young, "filter_unknown");
});

test.concurrent("a view spans repositories, in sections and a given order; options come from branches", async ({
  site,
}) => {
  const { app, lib } = site;
  app.branches = ["work", "main"];
  app.addIssue({ labels: ["help"], milestone: "later" });
  app.addIssue({ labels: ["help"], milestone: "now" });
  lib.addPull({ labels: ["help"] });
  const asked = lib.addIssue({ labels: ["todo"] });
  const view = {
    id: "help",
    sources: ["app", "lib"],
    filter: hasLabel("help"),
    fields: columns("repository", "number", "run.last_workflow", "run.last_result.message"),
    sort: { field: "milestone", order: ["now", "later"] },
    sections: [
      { title: "Pulls", filter: is("is_pull_request", true), fields: columns("base_ref") },
      { title: "Issues", rest: true },
    ],
  };
  const build = taking("todo", {
    trigger: { type: "source", source: "lib" },
    execute: sh(result({ result: "failure", message: "Which one?" })),
    on_failure: [relabel({ add: ["help"] })],
  });
  const branch = { type: "enum", required: true, options_from: { github: "branches", source: "app" } };
  const ship = { parameters: { branch }, execute: sh('echo "$1"', "{parameters.branch}") };
  const daemon = await site.start({ build, ship }, { files: { "views/help.yaml": view } });
  await site.ended(asked);

  const { sections, cached } = await daemon.get("/views/help/items");
  expect(sections.map(({ rows }) => valuesOf(rows))).toEqual([
    [["main"]],
    [
      ["acme/app", 2, null, null],
      ["acme/app", 1, null, null],
      ["acme/lib", 2, "build", "Which one?"],
    ],
  ]);
  expect([cached, (await daemon.get("/views/help/items")).cached]).toEqual([false, true]);

  const { options } = await daemon.get("/workflows/ship/parameters/branch/options");
  expect(options.map(({ value }) => value)).toEqual(["main", "work"]);
  expect(await daemon.logOf((await runToEnd(daemon, "ship", { parameters: { branch: "work" } })).id)).toBe("work\n");
  const wrong = { parameters: { branch: "gone" } };
  expect(await refusal(daemon, "POST", "/workflows/ship/start", wrong)).toBe("400 invalid_parameters");
});

test.concurrent("why names the failing clause, also for an unlisted item, and keeps past reasons", async ({ site }) => {
  const { app, project } = site;
  const [unlisted, waiting, blocker] = [["bug"], ["todo"], []].map((labels) => app.addIssue({ labels }));
  waiting.blockBy(blocker);
  await site.start({ build: taking("todo", {}, UNBLOCKED), sort: taking("bug", { enabled: false }) });
  const why = (item) => site.daemon.get(`/why?${new URLSearchParams({ item })}`);
  const { stdout } = await project.cli("why", unlisted.url, "--url", site.daemon.url);
  expect(stdout).toContain('build: filtered\n  labels contains "todo" is false: labels is ["bug"]\n');
  expect(stdout).toMatch(/sort: workflow_unavailable\n.*disabled/);
  expect((await why("acme/app#2")).workflows[0].reason).toMatch(/dependencies\.blocked.*true/);

  blocker.close();
  await site.poll();
  await site.ended(waiting);
  await site.poll();
  await site.restart();
  const { workflows, history } = await why("app:2");
  expect(workflows[0].decision).toBe("already_handled");
  expect(history.map(({ decision }) => decision)).toEqual(["already_handled", "started", "filtered"]);
  expect(history[2].reason).toMatch(/dependencies\.blocked/);

  waiting.delete();
  expect(await why("app:2")).toMatchObject({ item: null, error: expect.stringMatching(/no item/), history });
  expect(await refusal(site.daemon, "GET", "/why?item=app:99")).toBe("404 not_found");
});
