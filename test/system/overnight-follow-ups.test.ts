import { expect } from "vitest";
import { MAINTAINER } from "../support/github-double/index.ts";
import { until } from "../support/project.ts";
import { runToEnd } from "../e2e/checked.ts";
import { textsOn } from "../e2e/on-github.ts";
import { coder, done, pullsOf, test, told } from "../e2e/with-agents.ts";

test.concurrent("each kind of feedback continues the branch and the conversation, up to max", async ({
  site,
  agents,
}) => {
  const { app } = site;
  const issue = app.addIssue({ labels: ["code"] });
  agents.add({ repeat: true, sh: "echo more >>file", answer: done(), costUsd: 0.25 });
  const daemon = await site.start({ coder: coder({}, { follow_up: { max: 3 } }) });
  await site.ended(issue);
  const [pull] = pullsOf(app);
  const expectQuiet = async (runs) => {
    await site.poll();
    expect(await site.runsOn(issue)).toHaveLength(runs);
  };

  issue.comment("From outside.", "stranger");
  pull.comment("Coverage fell.", site.reader.login);
  pull.review("CHANGES_REQUESTED", "From outside.", "stranger");
  pull.review("APPROVED", "Fine.");
  pull.setCheck("lint", "success");
  await expectQuiet(1);
  expect((await daemon.get("/status")).usage.activeRuns).toBe(0);
  expect((await daemon.get("/why?item=app:1")).workflows[0].reason).toMatch(/listens for follow-ups.*0 of 3 used/);

  const feedback = [
    [() => issue.comment("Rename it."), /Rename it\./],
    [
      () => pull.review("COMMENTED", "Nearly.", MAINTAINER, [{ path: "file", line: 1, body: "Off by one." }]),
      /Off by one/,
    ],
    [() => pull.setCheck("tests", "failure", "check", "3 failed"), /tests[^]*3 failed/],
  ];
  for (const [index, [give, text]] of feedback.entries()) {
    give();
    await site.poll();
    const run = await site.ended(issue, index + 2);
    expect(run).toMatchObject({ triggerType: "follow_up", costUsd: 0.25, pullRequest: { status: "updated" } });
    const [first, last] = [agents.calls()[0], agents.calls().at(-1)];
    expect(last).toMatchObject({ resumed: true, sessionId: first.sessionId, cwd: first.cwd });
    expect(last.prompt).toMatch(text);
    expect(last.prompt).not.toMatch(/From outside|Coverage/);
    await expectQuiet(index + 2);
  }
  expect(app.git.read(pull.pull.headRef, "file")).toBe("more\n".repeat(4));

  issue.comment("One more thing.");
  await expectQuiet(4);
  await site.restart();
  await expectQuiet(4);
  expect(await told(site.daemon, "follow_up_limit")).toHaveLength(1);
  expect((await site.daemon.get("/why?item=app:1")).workflows).toMatchObject([{ decision: "follow_up_limit" }]);

  await runToEnd(site.daemon, "coder", { item: "1" });
  pull.merge();
  pull.comment("Thanks.");
  await expectQuiet(5);
});

test.concurrent("an answer continues a question, and a failing commit gets one run", async ({ site, agents }) => {
  const issue = site.app.addIssue({ title: "the paint job", labels: ["code"] });
  agents.add(
    { sh: "echo draft >file", answer: { result: "question", message: "Which colour?" } },
    { when: "Blue.", sh: "echo blue >>file", answer: done() },
    { when: "A check failed", answer: done("The check is flaky.") },
  );
  // Its own review must not start it again.
  const on_success = [
    { type: "source.pull_request" },
    { type: "source.review", verdict: "comment", message: "Notes." },
  ];
  const daemon = await site.start({ coder: coder({}, { follow_up: {}, on_success }) });
  await site.ended(issue);
  expect(textsOn(issue)).toEqual(["Failed: Which colour?"]);
  expect(await daemon.runs({ question: "true" })).toHaveLength(1);

  agents.forgetConversations();
  issue.comment("Blue.");
  await site.poll();
  expect(await site.ended(issue, 2)).toMatchObject({ outcome: "success", pullRequest: { status: "opened" } });
  expect(agents.calls().at(-1)).toMatchObject({ resumed: false, prompt: expect.stringMatching(/paint job[^]*Blue\./) });
  expect(site.app.git.read("adispatch/issue-1", "file")).toBe("draft\nblue\n");
  expect(await daemon.runs({ question: "true" })).toEqual([]);

  const [pull] = pullsOf(site.app);
  expect(pull.reviews).toHaveLength(1);
  await site.poll();
  expect(await site.runsOn(issue)).toHaveLength(2);
  pull.setCheck("tests", "failure");
  await site.poll();
  expect(await site.ended(issue, 3)).toMatchObject({ outcome: "success", pullRequest: { status: "unchanged" } });
  pull.setCheck("lint", "failure");
  await site.poll();
  expect(await site.runsOn(issue)).toHaveLength(3);
});

test.concurrent("the workflows of init take an issue through review to approval, then rest", async ({
  site,
  agents,
}) => {
  const { app, github, project } = site;
  project.env.GITHUB_TOKEN = github.addToken(MAINTAINER);
  expect(await project.cli("init", "--github", "acme/app", "--agent", "claude")).toMatchObject({ code: 0 });
  app.addIssue({ title: "Backlog" });
  const issue = app.addIssue({ title: "Paint it", labels: ["agent-triage"] });
  agents.add(
    { when: "Read this issue", answer: done("Change the colour file.", "ready") },
    { when: "Resolve this issue", sh: "echo red >colour", answer: done("Painted.") },
    { when: "Review this", sh: "grep red colour", answer: done("It must be blue.", "request_changes") },
    { when: "It must be blue.", sh: "echo blue >colour", answer: done("Blue now.") },
    { when: "Review this", sh: "grep blue colour", answer: done("Good.", "approve") },
  );
  const daemon = await site.restart();
  // The written polling interval is a minute.
  await until(async () => (await site.poll(), (await daemon.runs({ active: "false" })).length >= 5));

  await site.poll();
  const runs = (await daemon.runs()).reverse();
  expect(runs.map((run) => `${run.workflowId} ${run.triggerType} ${run.resultMessage} ${run.lifecycleStatus}`)).toEqual(
    [
      "triage source Change the colour file. succeeded",
      "coder source Painted. succeeded",
      "reviewer source It must be blue. succeeded",
      "coder follow_up Blue now. succeeded",
      "reviewer source Good. succeeded",
    ],
  );
  const [pull] = pullsOf(app);
  const [, coding, , fixing] = agents.calls();
  expect(coding.prompt).toContain("Change the colour file.");
  expect(fixing).toMatchObject({ resumed: true, sessionId: coding.sessionId, cwd: coding.cwd });
  expect(app.git.read(pull.pull.headRef, "colour")).toBe("blue\n");
  expect(pull.reviews.map(({ body }) => body)).toEqual(
    [/must be blue/, /Good\./].map((it) => expect.stringMatching(it)),
  );
  expect(await daemon.logOf(runs[4].id)).toContain("  blue\n");
  expect(textsOn(issue)).toEqual(["Change the colour file.", `Blue now.\n\n${pull.url}`]);

  const { stdout } = await project.cli("summary");
  expect(stdout).toMatch(/Pull requests opened: 1\n.*coder {2}repo:2 Paint it\n {4}https:.*pull\/3\n/);
  expect(stdout).toMatch(/Questions waiting: none\n\nFailures: none\n\nSpend: \$0\.0500\n/);
});
