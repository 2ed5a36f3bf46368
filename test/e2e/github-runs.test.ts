import { expect } from "vitest";
import { startGithubEmulator } from "../support/github-emulator.ts";
import { actionsOf, payloadsOf, refusal, runToEnd, start } from "./checked.ts";
import { build, swap, taking, test, textsOn, UNBLOCKED } from "./on-github.ts";
import { comment, hasLabel, open, relabel, result, sh, waitAt, workflows } from "./workshop.ts";

test.concurrent("a labelled issue is worked on once, and the writer relabels and comments", async ({ site }) => {
  const { app, github, project, writer } = site;
  const issue = app.addIssue({ labels: ["todo", "area/ui"], body: "Make it blue." });
  app.addIssue({ labels: ["todo"] }).close();
  app.addIssue();
  const daemon = await site.start({ build: build() });

  const run = await site.ended(issue);
  expect(run).toMatchObject({ status: "completed", identity: "writer", lifecycleStatus: "succeeded" });
  expect(run.input.source).toMatchObject({ type: "github", url: issue.url, attributes: { body: "Make it blue." } });
  expect(issue.labels).toEqual(["area/ui", "done"]);
  expect(issue.events.slice(2).map(({ event, label, by }) => `${by} ${event} ${label}`)).toEqual(
    ["labeled doing", "unlabeled todo", "labeled done", "unlabeled doing"].map((step) => `writer[bot] ${step}`),
  );
  const body = `Built: all green\n\n<!-- adispatchd:${run.id}:${run.actions[2].id} -->`;
  expect(issue.comments).toMatchObject([{ author: writer.login, body }]);

  const { diagnosis } = await daemon.get("/workflows/build");
  expect(diagnosis).toMatchObject({ status: "ok", polled: 1, pushdown: hasLabel("todo") });
  expect(github.requestsTo(/issues$/)).toMatchObject([{ by: "reader[bot]", query: { labels: "todo", state: "open" } }]);
  await site.poll();
  expect(await daemon.runs()).toHaveLength(1);

  const obtained = daemon.log.filter(({ msg }) => msg?.startsWith("Obtained GitHub installation token"));
  expect(obtained.map(({ identity }) => identity)).toEqual(["reader", "writer"]);
  for (const { expiresAt } of obtained) expect(Date.parse(expiresAt) - Date.now()).toBeGreaterThan(58 * 60_000);
  expect((await project.cli("status", "--url", daemon.url)).stdout).toMatch(/reader.*\d+.*5,?000/);
});

test.concurrent("the main path works against an emulator by other authors", async ({ project }) => {
  const emulator = await startGithubEmulator();
  try {
    const number = await emulator.addIssue("Paint it", ["todo", "area/ui"]);
    Object.assign(project.env, emulator.env);
    project.write({
      "config.yaml": {},
      "identities.yaml": { identities: { writer: emulator.identity } },
      "sources.yaml": { sources: { app: { type: "github", owner: "acme", repository: "app", identity: "writer" } } },
      ...workflows({ build: build() }),
    });
    const [run] = await (await start(project)).endedRuns({ workflow: "build" });
    expect(run).toMatchObject({ status: "completed", lifecycleStatus: "succeeded" });
    expect((await emulator.labelsOf(number)).sort()).toEqual(["area/ui", "done"]);
    expect(await emulator.commentsOf(number)).toEqual([expect.stringMatching(/^Built: all green\n/)]);
  } finally {
    await emulator.close();
  }
});

test.concurrent("label updates write only what differs, whatever the case, spaces or slashes", async ({ site }) => {
  const issue = site.app.addIssue({ labels: ["Keep", "needs info/ui"] });
  const update = relabel({ add: ["KEEP", "stage: a/b"], remove: ["Needs Info/UI", "absent"] });
  const daemon = await site.start({ tidy: taking("never", { on_success: [update, update] }) });
  const { actions } = await runToEnd(daemon, "tidy", { item: "1" });
  expect(actions.map(({ effect }) => effect.unchanged)).toEqual([false, true]);
  expect(issue.labels).toEqual(["Keep", "stage: a/b"]);
  expect(site.github.requestsTo("/labels")).toHaveLength(2);
});

test.concurrent("a reported failure is handed over and not tried again; a bad result is a crash", async ({ site }) => {
  const [refused, garbled] = [site.app.addIssue({ labels: ["todo"] }), site.app.addIssue({ labels: ["garble"] })];
  const daemon = await site.start({
    build: build({
      execute: sh(result({ result: "failure", message: "unclear" })),
      on_failure: [swap("doing", "help"), comment("Stuck: {result.message}")],
    }),
    garble: taking("garble", { execute: sh(result({ result: "perhaps" })), on_crash: [swap("garble", "broken")] }),
  });
  expect(await site.ended(refused)).toMatchObject({ outcome: "failure", countedTechnicalFailure: false });
  expect(await site.ended(garbled)).toMatchObject({ status: "crashed", completionHook: "on_crash" });
  await site.poll();
  expect([refused.labels, textsOn(refused), garbled.labels]).toEqual([["help"], ["Stuck: unclear"], ["broken"]]);
  expect([(await daemon.runs()).length, (await daemon.get("/blocks")).blocks]).toEqual([2, []]);
});

test.concurrent("three crashes block an item, and clearing the block starts it at once", async ({ site }) => {
  const issue = site.app.addIssue({ labels: ["todo"] });
  const daemon = await site.start({ build: build({ execute: sh('test -e "$HOME/fixed"') }) }, { interval: "1s" });
  await site.decided("build", issue, "blocked");
  const crashes = await daemon.endedRuns({ status: "crashed" }, 3);
  const { blocks } = await daemon.get("/blocks");
  expect(blocks).toMatchObject([{ itemKey: "app:1", failureCount: 3, affectedRunIds: crashes.map(({ id }) => id) }]);

  open(site.project, "fixed");
  await daemon.post(`/blocks/${blocks[0].id}/clear`);
  expect((await site.ended(issue, 4)).status).toBe("completed");
  expect((await daemon.get("/runs")).total).toBe(4);
});

test.concurrent("a hook that lost its access fails once, and a retry adopts only its own comment", async ({ site }) => {
  const { app, project, writer, reader } = site;
  const [issue, pull] = [app.addIssue({ labels: ["todo"] }), app.addPull({ labels: ["todo"] })];
  const daemon = await site.start({
    build: build({
      execute: sh(waitAt("go")),
      on_start: [{ ...comment("Starting"), id: "hello", identity: "reader" }],
      on_success: [
        { ...comment("Finished"), id: "bye" },
        { ...swap("todo", "done"), id: "label" },
      ],
    }),
  });
  await Promise.all([site.running(issue), site.running(pull)]);
  writer.deny(app);
  open(project, "go");
  const [own, copied] = [await site.ended(issue), await site.ended(pull)];
  expect(own).toMatchObject({ status: "completed", lifecycleFailed: true });
  expect(actionsOf(own)).toEqual(["hello succeeded 1", "bye failed 1", "label pending 0"]);
  expect(issue.comments).toMatchObject([{ author: reader.login }]);

  const marked = (run) => `By hand\n\n<!-- adispatchd:${run.id}:${run.actions[1].id} -->`;
  issue.comment(marked(own), writer.login);
  pull.comment(marked(copied));
  pull.comment(marked(copied), reader.login);
  writer.grant(app);
  for (const run of [own, copied]) await daemon.post(`/actions/${run.actions[1].id}/retry`);
  const repaired = (run) => daemon.waitForRun(run.id, (it) => it.lifecycleStatus === "succeeded");
  const adopted = await repaired(own);
  await repaired(copied);
  expect(adopted.actions[1].effect.comment.reconciled).toBe(true);
  expect(payloadsOf(adopted, "run.spawn")).toHaveLength(1);
  expect([textsOn(issue), issue.labels]).toEqual([["Starting", "By hand"], ["done"]]);
  expect(textsOn(pull)).toEqual(["Starting", "By hand", "By hand", "Finished"]);
});

test.concurrent("a comment outlasts an outage and a lost reply, and is posted once", async ({ site }) => {
  const { github, project } = site;
  const [cut, lost] = [site.app.addIssue({ labels: ["todo"] }), site.lib.addIssue({ labels: ["todo"] })];
  const daemon = await site.start({
    build: build({
      trigger: { type: "source", sources: ["app", "lib"] },
      execute: sh(waitAt("go")),
      on_start: [comment("Starting")],
      on_success: [{ ...comment("Finished"), retry: { max_attempts: 50 } }],
    }),
  });
  const [{ id }] = await Promise.all([site.running(cut), site.running(lost)]);
  const endOutage = github.outage("/acme/app/");
  github.loseReply("POST /repos/acme/lib/issues/1/comments");
  open(project, "go");
  await daemon.waitForRun(id, (run) => run.actions[1]?.attempts > 1);
  endOutage();
  for (const issue of [cut, lost]) {
    const run = await site.ended(issue);
    expect([run.lifecycleStatus, payloadsOf(run, "run.spawn").length]).toEqual(["succeeded", 1]);
    expect(textsOn(issue)).toEqual(["Starting", "Finished"]);
  }
});

test.concurrent("the oldest items get the slots, and a manual start needs only the lock", async ({ site }) => {
  const { app, project } = site;
  const issues = [30, 20, 10].map((age) => site.ago(age, () => app.addIssue({ labels: ["todo"] })));
  const [unlabelled, moved] = [app.addIssue(), app.addIssue()];
  const daemon = await site.start({ build: build({ max_concurrent: 2, execute: sh(waitAt("go")) }) });
  await Promise.all(issues.slice(0, 2).map((issue) => site.running(issue)));
  expect((await site.decided("build", issues[2], "workflow_limit")).reason).toContain("2/2");

  await daemon.startRun("build", { item: unlabelled.url });
  const startOn = (item) => refusal(daemon, "POST", "/workflows/build/start", { item });
  expect(await startOn("acme/app#4")).toBe("409 lock_conflict");
  expect(await startOn(site.vault.addIssue().url)).toBe("400 manual_item_invalid_ref");
  moved.transferTo(site.lib);
  expect(await startOn("5")).toBe("404 manual_item_not_found");

  open(project, "go");
  const runs = await Promise.all([...issues, unlabelled].map((issue) => site.ended(issue)));
  expect(runs.map(({ status }) => status)).toEqual(Array(4).fill("completed"));
  expect(new Set(runs.map(({ workspacePath }) => workspacePath)).size).toBe(4);
});

test.concurrent("an issue that is moved, deleted or unlabelled while the list lags is not run", async ({ site }) => {
  const { app, lib, github } = site;
  await site.start({ build: build() });
  const issues = [1, 2, 3].map(() => app.addIssue({ labels: ["todo"] }));
  github.lagLists();
  issues[0].transferTo(lib);
  issues[1].delete();
  issues[2].removeLabel("todo");
  await site.poll();
  for (const issue of issues) expect(await site.ended(issue)).toMatchObject({ status: "cancelled", actions: [] });
  await site.poll();
  expect([(await site.daemon.runs()).length, github.requestsTo("/labels")]).toEqual([3, []]);
});

test.concurrent("a dry run ranks and explains, in the daemon or without one, and changes nothing", async ({ site }) => {
  const { app, project, github } = site;
  const item_priority = { rules: [{ when: hasLabel("urgent"), value: 9 }] };
  const daemon = await site.start({ build: taking("todo", { item_priority }, UNBLOCKED) });
  await daemon.post("/scheduler/pause");
  const [, urgent, waiting, unsure] = [1, 2, 3, 4].map(() => app.addIssue({ labels: ["todo"] }));
  urgent.addLabel("urgent");
  waiting.blockBy(app.addIssue());
  unsure.blockBy(site.vault.addIssue());
  const outline = ({ candidates }) => candidates.map(({ itemId, decision }) => `${itemId} ${decision}`);
  const expected = (free) => [`2 ${free}`, `1 ${free}`, "3 filtered", "4 filter_unknown"];

  expect(outline(await daemon.post("/workflows/build/dry-run"))).toEqual(expected("gate_closed"));
  const local = await project.cli("workflow", "dry-run", "build", "--local", "--json");
  expect(outline(JSON.parse(local.stdout))).toEqual(expected("would_start"));
  expect([await daemon.runs(), github.requestsTo(/^(POST|DELETE) \/repos/)]).toEqual([[], []]);
  await daemon.post("/scheduler/resume");
  expect((await daemon.endedRuns({}, 2)).map(({ sourceItemKey }) => sourceItemKey).sort()).toEqual(["app:1", "app:2"]);
});
