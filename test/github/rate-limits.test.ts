import { expect, test, vi } from "vitest";
import { failureOf, labelUpdate, MINUTE, OPEN, OWN, setUp, sourceConfig } from "./set-up.ts";

const comment = (source) => source.postComment("1", "a", "<!-- m -->", OWN);

test.each([403, 429])("a short retry-after on a %i is waited out, and the comment is posted once", async (status) => {
  const { source, repo, double } = await setUp();
  const issue = repo.addIssue();
  double.secondaryLimit("/comments", { retryAfter: 3, status });
  await comment(source);
  const [refused, taken] = double.requestsTo("/comments");
  expect([taken.at - refused.at, issue.comments.length]).toEqual([3000, 1]);
});

test("a spent quota stops all requests of that installation until the reset, and shows", async () => {
  const { github, source, identities, reader, clock, during } = await setUp();
  await source.list(OPEN);
  reader.quotas.core.used = 5000;
  clock.advance(20 * MINUTE);
  const limited = { kind: "rate_limited", facts: { retryAfterMs: 40 * MINUTE, outcomeUnknown: false } };
  expect(await failureOf(source.list(OPEN))).toMatchObject(limited);

  const sibling = github.openSource(sourceConfig("acme/lib", "reader"), identities);
  expect(await during(async () => expect(await failureOf(comment(sibling))).toMatchObject(limited))).toEqual([]);
  const reset = "2030-01-01T01:00:00.000Z";
  expect(github.quotas()).toEqual([
    {
      identities: ["reader"],
      resource: "core",
      limit: 5000,
      remaining: 0,
      resetAt: reset,
      waitingUntil: reset,
      queued: 0,
    },
  ]);

  expect(await source.listRefs("branches", 1)).toEqual(["main"]);
  expect(await github.openSource(sourceConfig("acme/app", "coder"), identities).list(OPEN)).toEqual([]);
  clock.advance(40 * MINUTE);
  expect(await source.list(OPEN)).toEqual([]);
  expect(github.quotas()[0]).toMatchObject({ remaining: 4999, waitingUntil: null });
});

test("a spent GraphQL quota is a rate limit too, and leaves REST alone", async () => {
  const { source, reader } = await setUp();
  reader.quotas.graphql.limit = 0;
  expect(await failureOf(source.listRefs("tags", 1))).toMatchObject({
    kind: "rate_limited",
    facts: { retryAfterMs: 60 * MINUTE },
  });
  expect(await source.list(OPEN)).toEqual([]);
});

test("a secondary limit that names no time is left alone for ever longer", async () => {
  const { source, double, clock } = await setUp();
  double.secondaryLimit("/issues", { times: 3 });
  for (const minutes of [1, 2, 4]) {
    expect((await failureOf(source.list(OPEN))).facts.retryAfterMs).toBe(minutes * MINUTE);
    clock.advance(minutes * MINUTE);
  }
  await source.list(OPEN);
  double.secondaryLimit("/issues");
  expect((await failureOf(source.list(OPEN))).facts.retryAfterMs).toBe(MINUTE);
});

test("a label swap and a comment on their own are not delayed", async () => {
  const { source, repo, clock } = await setUp();
  repo.addIssue({ labels: ["a"] });
  const start = clock.now();
  await source.update("1", labelUpdate(["b"], ["a"]), OWN);
  await comment(source);
  expect(clock.now()).toBe(start);
});

test("writes stay within 80 a minute and 500 an hour", async () => {
  const { source, repo, clock } = await setUp();
  const issue = repo.addIssue();
  const counts = [];
  for (let minute = 0; minute < 8; minute++, clock.advance(MINUTE)) {
    const errors = await Promise.all(Array.from({ length: 81 }, () => failureOf(comment(source))));
    expect(errors.find(Boolean).kind).toBe("rate_limited");
    counts.push(issue.comments.length);
  }
  expect(counts).toEqual([80, 160, 240, 320, 400, 480, 500, 500]);
  expect(await source.list(OPEN)).toHaveLength(1);
});

test("a hook's write goes before the polls that are waiting, and a wait can be called off", async () => {
  const { github, source, repo, double } = await setUp();
  repo.addIssue();
  await source.list(OPEN);
  const first = double.hold("GET", { times: 1 });
  const rest = double.hold("GET");
  const abort = new AbortController();
  const polls = Array.from({ length: 12 }, () => source.list(OPEN));
  const calledOff = failureOf(source.list(OPEN, { signal: abort.signal }));
  const posting = comment(source);
  await vi.waitFor(() => expect(github.quotas()[0].queued).toBe(6), { timeout: 30_000 });
  abort.abort();
  expect((await calledOff).message).toContain("called off");

  first.release();
  await posting;
  rest.release();
  expect(await Promise.all(polls)).toHaveLength(12);
});
