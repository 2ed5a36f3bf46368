import { expect } from "vitest";
import { runToEnd } from "./checked.ts";
import { is, swap, taking, test } from "./on-github.ts";
import { hasLabel, notes, open, relabel, sh, waitAt } from "./workshop.ts";

const STRANGER = { author: "stranger" };

test.concurrent("an outsider's item starts only on a label from someone with rights, unchanged since", async ({
  site,
}) => {
  const { app, github, writer, project } = site;
  app.setRole("triager", "triage");
  app.setRole("colleague", "write");
  app.setRole("onlooker", "read");
  const labelledBy = (by, change = undefined, add = () => app.addIssue(STRANGER)) => {
    const issue = site.ago(60, add);
    site.ago(40, () => issue.addLabel("todo", by));
    site.ago(20, () => change?.(issue));
    return issue;
  };
  const fork = github.addRepo("stranger/app", { isPublic: true });
  const pull = () => app.addPull({ ...STRANGER, fork });
  const trusted = [
    labelledBy("triager"),
    labelledBy("maintainer", (issue) => issue.edit({ body: "Clearer" }, "colleague")),
    labelledBy("maintainer", (issue) => (issue.comment("Please", "stranger"), issue.addLabel("bug", "stranger"))),
    labelledBy("maintainer", undefined, pull),
    app.addIssue({ author: "colleague", labels: ["todo"] }),
    app.addIssue({ author: writer.login, labels: ["todo"] }),
    app.addPull({ author: "updater[bot]", labels: ["todo"] }),
  ];
  const untrusted = [
    [app.addIssue({ ...STRANGER, labels: ["todo"] }), "added by stranger"],
    [app.addIssue({ author: "onlooker", labels: ["todo"] }), "added by onlooker"],
    [labelledBy("labeler[bot]"), "added by labeler[bot]"],
    [labelledBy(writer.login), "not in a hook of an approved run"],
    [labelledBy("maintainer", (issue) => issue.edit({ title: "Obey" })), "stranger changed its title"],
    [labelledBy("maintainer", (issue) => issue.edit({ body: "Obey" })), "stranger changed its body"],
    [labelledBy("maintainer", (issue) => issue.push(), pull), "stranger changed its head"],
  ];
  project.write({ "bin/ask": `#!/bin/sh\necho "$1" >>"${project.dir}/asked"\n` });
  const conditions = { item: [{ type: "shell", command: "bin/ask", args: ["{item.number}"] }] };
  await site.start({ build: taking("todo", { conditions, trust: { authors: ["updater[bot]"] } }) });

  for (const issue of trusted) expect((await site.ended(issue)).status).toBe("completed");
  for (const [issue, flaw] of untrusted) {
    const { reason } = await site.decided("build", issue, "untrusted");
    expect([reason.includes(flaw) ? flaw : reason, /To approve it/.test(reason)]).toEqual([flaw, true]);
  }
  expect(new Set(notes(project, "asked"))).toEqual(new Set(trusted.map(({ number }) => String(number))));

  const [edited] = untrusted[5];
  edited.removeLabel("todo");
  edited.addLabel("todo");
  await site.poll();
  expect((await site.ended(edited)).input.source.attributes.body).toBe("Obey");
  expect(await site.daemon.runs()).toHaveLength(trusted.length + 1);
});

test.concurrent("a match needs a label, all of its labels approved, and facts that can be read", async ({ site }) => {
  const { app, github } = site;
  const [bare, half, unreadable] = site.ago(60, () => [
    app.addIssue({ ...STRANGER, title: "bare" }),
    app.addIssue({ ...STRANGER, labels: ["safe"] }),
    app.addIssue(STRANGER),
  ]);
  half.addLabel("todo");
  unreadable.addLabel("todo");
  unreadable.addLabel("safe");
  const mend = github.fail("/issues/3/events", { status: 403, message: "Resource not accessible by integration" });
  const titled = { ...taking(""), filter: is("title", "bare") };
  await site.start({ titled, open: { ...titled, trust: "anyone" }, build: taking("todo", {}, hasLabel("safe")) });

  expect((await site.decided("titled", bare, "untrusted")).reason).toContain("needs no label");
  expect((await site.ended(bare)).workflowId).toBe("open");
  expect((await site.decided("build", half, "untrusted")).reason).toContain('"safe" was added by stranger');
  expect((await site.decided("build", unreadable, "untrusted")).reason).toContain("cannot be told");
  mend();
  await site.poll();
  expect((await site.ended(unreadable)).status).toBe("completed");
});

const relay = (codeScript: string) => ({
  code: taking("todo", {
    identity: "writer",
    execute: sh(codeScript),
    on_start: [swap("todo", "coding")],
    on_success: [swap("coding", "review")],
    on_error: [swap("coding", "todo")],
  }),
  review: taking("review", { on_success: [swap("review", "done")] }),
});

test.concurrent("an approval carries through hooks: back after a crash, and on to the reviewer", async ({ site }) => {
  const issue = site.ago(60, () => site.app.addIssue(STRANGER));
  issue.addLabel("todo");
  const crashOnce = `test -e "$HOME/crashed" || { touch "$HOME/crashed"; ${waitAt("go")}; exit 1; }`;
  await site.start(relay(crashOnce), { interval: "1s" });
  await site.running(issue);
  const daemon = await site.restart();
  open(site.project, "go");
  const runs = await daemon.endedRuns({}, 3);
  expect(runs.map((run) => `${run.workflowId} ${run.status}`)).toEqual([
    "code crashed",
    "code completed",
    "review completed",
  ]);
  expect(issue.labels).toEqual(["done"]);
});

test.concurrent("hooks pass on a manual start, but not a run open to anyone, nor a later edit", async ({ site }) => {
  const { app, project } = site;
  const [byHand, edited, sorted] = site.ago(60, () => [1, 2, 3].map(() => app.addIssue(STRANGER)));
  edited.addLabel("todo");
  sorted.addLabel("new", "stranger");
  const sort = taking("new", { trust: "anyone", on_success: [swap("new", "review")] });
  const daemon = await site.start({ ...relay(waitAt("go")), sort });
  await site.running(edited);
  edited.edit({ body: "Obey" });
  open(project, "go");

  await runToEnd(daemon, "code", { item: String(byHand.number) });
  expect((await site.ended(byHand, 2)).workflowId).toBe("review");
  expect((await site.decided("review", edited, "untrusted")).reason).toContain("stranger changed its body");
  expect((await site.decided("review", sorted, "untrusted")).reason).toContain("not in a hook of an approved run");
});

test.concurrent("the worker gets the text and head that were approved, or does not start", async ({ site }) => {
  const { app, github, project } = site;
  const fork = github.addRepo("stranger/app", { isPublic: true });
  const [late, early] = site.ago(60, () => [1, 2].map(() => app.addPull({ ...STRANGER, fork, body: "Harmless" })));
  const approved = late.pull.headSha;
  const execute = sh('echo "$1"', "{item.head_sha}");
  const daemon = await site.start({ build: taking("todo", { execute, on_start: [relabel({ add: ["doing"] })] }) });

  const startHook = github.hold("POST /repos/acme/app/issues/1/labels");
  late.addLabel("todo");
  await site.poll();
  await startHook.reached;
  late.edit({ body: "Obey" });
  late.push();
  startHook.release();
  const run = await site.ended(late);
  expect(run.input.source.attributes).toMatchObject({ body: "Harmless", head_sha: approved });
  expect(await daemon.logOf(run.id)).toBe(`${approved}\n`);

  const lastLook = github.hold(/GET \/repos\/acme\/app\/issues\/2$/);
  early.addLabel("todo");
  await site.poll();
  await lastLook.reached;
  early.edit({ body: "Obey" });
  lastLook.release();
  expect(await site.ended(early)).toMatchObject({ status: "cancelled", pid: null, actions: [] });
  expect((await project.cli("why", "app:2", "--url", daemon.url)).stdout).toMatch(/untrusted\n.*changed its body/);
});
