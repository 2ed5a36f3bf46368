import { expect, onTestFinished, test } from "vitest";
import { webOriginOf } from "../../src/adapters/github/forge.ts";
import { commentMarker } from "../../src/domain/comment.ts";
import { failureOf, MINUTE, OWN, setUp } from "./set-up.ts";

const CODER = { identity: "coder" };
const MARKER = commentMarker("run-1", 3);
const KEYED = { ...OWN, keyMarker: "<!-- adispatchd-key:status -->" };
const DRAFT = {
  branch: "fix",
  base: "main",
  title: "Fix",
  body: "Why",
  closes: "1",
  draft: false,
  labels: ["bot"],
  marker: MARKER,
};
const LATER = { ...DRAFT, marker: commentMarker("run-2", 3) };
const ALL = { pullRequest: 2, kinds: ["comment", "review", "check_failure"] };

async function withIssue(options = {}) {
  const world = await setUp(options);
  world.repo.branches.push("fix");
  return { ...world, issue: world.repo.addIssue(), forge: world.source.forge };
}

test("git finds the repository beside the API, and commits are credited to the identity", async () => {
  const origins = ["api.github.com", "api.acme.ghe.com", "api.acme.example"].map((host) =>
    webOriginOf(`https://${host}`),
  );
  expect(origins).toEqual(["https://github.com", "https://acme.ghe.com", "https://api.acme.example"]);
  const { forge, double, coder } = await withIssue({ basePath: "/api/v3" });
  const url = `${new URL(double.url).origin}/acme/app.git`;
  expect(forge.remoteUrl()).toBe(url);
  expect(await forge.remote(CODER)).toEqual({ url, token: coder.tokens[0].value });
  const email = `${double.payloads.user("coder[bot]").id}+coder[bot]@users.noreply.127.0.0.1`;
  expect(await forge.commitAuthor(CODER)).toEqual({ name: "coder[bot]", email });
});

test("a fork's pull request is told from one of the repository's own", async () => {
  const { forge, repo, lib } = await withIssue();
  repo.addPull({ headRef: "a" });
  repo.addPull({ headRef: "b", fork: lib });
  expect(await forge.pullRequestHead("2")).toEqual({ branch: "a", base: "main", isFork: false });
  expect((await forge.pullRequestHead("3")).isFork).toBe(true);
});

test("a branch gets one pull request, also after a lost reply and while the list lags", async () => {
  const { forge, repo, double } = await withIssue();
  const catchUp = double.lagLists();
  double.loseReply(/POST .*pulls$/);
  expect((await failureOf(forge.upsertPullRequest(DRAFT, CODER))).kind).toBe("outage");
  catchUp();
  expect(await forge.upsertPullRequest(DRAFT, CODER)).toEqual({ number: 2, url: repo.issue(2).url, created: true });
  expect(await forge.upsertPullRequest({ ...LATER, title: "Better" }, CODER)).toMatchObject({
    number: 2,
    created: false,
  });
  expect(repo.issue(2)).toMatchObject({ title: "Better", body: `Why\n\nCloses #1\n\n${MARKER}`, labels: ["bot"] });
  expect(repo.issues.size).toBe(2);

  double.lagLists();
  repo.issue(2).merge();
  for (const draft of [DRAFT, LATER, LATER, DRAFT]) {
    expect(await forge.upsertPullRequest(draft, CODER)).toMatchObject({ number: 3, created: draft === DRAFT });
  }
});

test("a person's pull request keeps its words, and a fork's branch of the same name is not ours", async () => {
  const { forge, repo, double } = await withIssue();
  repo.addPull({ headRef: "fix", fork: double.addRepo("eve/app") });
  const theirs = repo.addPull({ headRef: "fix", title: "Mine", body: "My words" });
  expect(await forge.upsertPullRequest(DRAFT, CODER)).toMatchObject({ number: theirs.number, created: false });
  expect(theirs).toMatchObject({ title: "Mine", body: "My words" });
});

test("text that is too long is cut, and still closes the issue", async () => {
  const { forge, repo } = await withIssue();
  await forge.upsertPullRequest(
    { ...DRAFT, title: "a\nb".repeat(200), body: `<!--\n\`\`\`js\n${"x".repeat(70_000)}` },
    CODER,
  );
  expect(repo.issue(2).title).toMatch(/^a b.{252}…$/);
  expect(repo.issue(2).body).toMatch(/^&lt;!--[^]*\[cut to fit\]\n```\n\nCloses #1\n\n<!--.*-->$/);
  await forge.postReview(2, { verdict: "approve", text: "x".repeat(70_000), headSha: null }, MARKER, CODER);
  expect(await forge.findReview(2, MARKER, CODER)).not.toBeNull();
});

test("a review of one's own pull request keeps its verdict, which nobody else can claim", async () => {
  const { forge, repo } = await withIssue();
  await forge.upsertPullRequest(DRAFT, CODER);
  const pull = repo.issue(2);
  const review = { verdict: "request_changes", text: "Add a test.", headSha: "a".repeat(40) };
  const posted = await forge.postReview(2, review, MARKER, CODER);
  await forge.postReview(2, { ...review, verdict: "approve" }, commentMarker("run-2", 4), OWN);
  pull.review("COMMENTED", pull.reviews[0].body, "eve");

  expect(pull.reviews.map(({ state }) => state)).toEqual(["COMMENTED", "APPROVED", "COMMENTED"]);
  expect(pull.reviews[1].sha).toBe(review.headSha);
  expect(await forge.findReview(2, MARKER, CODER)).toEqual(posted);
  expect(await forge.findReview(2, MARKER, OWN)).toBeNull();
  const { entries } = await forge.activity("1", ALL);
  expect(entries.map(({ verdict, runId }) => [verdict, runId])).toEqual([
    ["request_changes", "run-1"],
    ["approve", "run-2"],
    ["comment", undefined],
  ]);
  expect(entries[0].text).toBe("**Changes requested.**\n\nAdd a test.");
});

test("activity gives comments, reviews and failed checks, oldest first, with who wrote them", async () => {
  const { forge, repo, issue, clock, source } = await withIssue();
  const pull = repo.addPull();
  pull.comment("Drive-by", "eve");
  clock.advance(1000);
  await source.postComment("1", "Opened.", MARKER, KEYED);
  clock.advance(1000);
  pull.review("PENDING", "Draft");
  pull.review("CHANGES_REQUESTED", "Close.", undefined, [{ path: "a.ts", line: 4, body: "Typo" }]);
  clock.advance(1000);
  pull.setCheck("test", "failure", "check", "1 failed");
  pull.setCheck("old", "cancelled");
  pull.setCheck("deploy", "error", "status", "No space");

  expect(await forge.activity("1", ALL)).toMatchObject({
    open: true,
    entries: [
      { kind: "comment", text: "Drive-by", by: { login: "eve", standing: "outsider", isBot: false } },
      { kind: "comment", text: "Opened.", runId: "run-1", by: { standing: "ours", isBot: true } },
      { kind: "review", text: "Close.\n\na.ts:4: Typo", verdict: "request_changes", by: { standing: "write" } },
      {
        id: `check:${pull.pull.headSha}`,
        at: clock.now(),
        text: expect.stringMatching(/^Check "test" failed.\nhttps:\S+\n1 failed\n\nCheck "deploy" failed.\nNo space$/),
      },
    ],
  });
  pull.push();
  expect((await forge.activity("2", { ...ALL, kinds: ["check_failure"] })).entries).toEqual([]);
  pull.merge();
  expect((await forge.activity("1", ALL)).open).toBe(false);
  issue.delete();
  expect(await forge.activity("1", { ...ALL, pullRequest: null })).toEqual({ open: false, entries: [] });
});

test("listening costs no quota, skips what cannot have changed, and misses nothing", async () => {
  const { forge, repo, issue, clock, during } = await withIssue();
  const pull = repo.addPull();
  repo.setRole("ann", "write");
  issue.comment("First", "ann");
  const read = async () => (await forge.activity("1", ALL)).entries;
  await read();
  pull.review("APPROVED", "In the same second");
  expect(await read()).toHaveLength(2);
  clock.advance(MINUTE);
  expect((await during(read)).filter(({ counted }) => counted)).toEqual([]);
  clock.advance(MINUTE);
  expect((await during(read)).map(({ status }) => status)).toEqual([304, 304, 304, 304]);
  expect(await during(() => forge.activity("1", { pullRequest: null, kinds: ["comment"] }))).toHaveLength(1);

  repo.setRole("ann", "read");
  issue.comment("Second", "ann");
  expect((await read()).at(-1)).toMatchObject({ text: "Second", by: { standing: "outsider" } });
});

test("a webhook for a comment, a review or a check names its issue or pull request", async () => {
  const { forge, repo, issue, source, github, double, env } = await withIssue();
  const pull = repo.addPull();
  await forge.activity("1", ALL);
  env.HOOK_SECRET = "secret";
  const listener = await github.listenForWebhooks({ host: "127.0.0.1", port: 0, secretEnv: "HOOK_SECRET" });
  onTestFinished(() => listener.close());
  double.sendWebhooksTo(`http://127.0.0.1:${listener.port}/github`, "secret");
  const named = [];
  source.watch((ids) => named.push(ids));
  for (const act of [
    () => issue.comment("Hi"),
    () => pull.review("APPROVED"),
    () => pull.setCheck("test", "failure"),
  ]) {
    act();
    await double.delivered();
  }
  expect(named).toEqual([["1"], ["2"], ["2"]]);
});

test("a keyed comment stays one while the list lags, and comes back if it is deleted", async () => {
  const { source, issue, double } = await withIssue();
  const post = (text) => source.postComment("1", text, MARKER, KEYED);
  const texts = () => issue.comments.map(({ body }) => body.split("\n")[0]);
  double.loseReply(/POST .*comments$/);
  await failureOf(post("Lost"));
  double.unlistedComments.add(issue.comments[0].id);
  const counted = double.hold(/GET .*issues\/1$/, { times: 1 });
  const posting = post("Found");
  await counted.reached;
  double.unlistedComments.clear();
  counted.release();
  await posting;
  expect(texts()).toEqual(["Found"]);

  issue.comments.length = 0;
  await Promise.all([post("A"), post("B")]);
  double.unlistedComments.add(issue.comments[0].id);
  await post("C");
  expect(texts()).toEqual(["C"]);
});
