import { describe, expect, test } from "vitest";
import { commentMarker } from "../../src/domain/comment.ts";
import { sourceSuite } from "../support/source-suite.ts";
import { failureOf, labelUpdate, MINUTE, OPEN, OWN, setUp, sourceConfig } from "./set-up.ts";

const MARKER = commentMarker("run-1", 1);

sourceSuite("a GitHub repository", async () => {
  const { source, repo } = await setUp();
  return {
    source,
    add({ closed, blockedBy = [], ...seed }) {
      const issue = repo.addIssue(seed);
      for (const id of blockedBy) issue.blockBy(repo.issue(id));
      if (closed) issue.close();
      return `${issue.number}`;
    },
    close: (id) => repo.issue(id).close(),
    remove: (id) => repo.issue(id).delete(),
    commentAsPerson: (id, text) => repo.issue(id).comment(text),
    comments: (id) => repo.issue(id).comments.map(({ body }) => body),
  };
});

describe("reading", () => {
  test("equal settings share one source", async () => {
    const { github, source, identities } = await setUp();
    expect(github.openSource(sourceConfig("acme/app", "reader"), structuredClone(identities))).toBe(source);
    expect(github.openSource(sourceConfig("acme/app", "coder"), identities)).not.toBe(source);
  });

  test("issues and pull requests come with their fields", async () => {
    const { source, repo } = await setUp();
    const seed = { title: "T", body: "B", author: "ann", assignees: ["bo"], milestone: "v1", issueType: "Bug" };
    repo.addIssue({ ...seed, labels: ["a"] }).close("maintainer", "not_planned");
    repo.addPull({ draft: true });
    const [issue, pull] = await source.list({ state: "all", labels: [] });
    expect(issue.fields).toEqual({
      number: 1,
      title: "T",
      body: "B",
      author: "ann",
      assignees: ["bo"],
      labels: ["a"],
      repository: "acme/app",
      state: "closed",
      state_reason: "not_planned",
      milestone: "v1",
      issue_type: "Bug",
      url: repo.issue(1).url,
      is_pull_request: false,
      is_draft: null,
      created_at: issue.createdAt,
      updated_at: issue.updatedAt,
    });
    expect(pull).toMatchObject({
      key: "app:2",
      type: "pull_request",
      fields: { is_pull_request: true, is_draft: true },
    });
  });

  test("labels and state narrow the request, and a label with a comma is looked for here", async () => {
    const { source, repo, double } = await setUp();
    repo.addIssue({ labels: ["c++ & more", "a,b"] });
    repo.addIssue({ labels: ["c++ & more", "a", "b"] });
    const items = await source.list({ state: "open", labels: ["c++ & more", "A,b"] });
    expect(items.map(({ id }) => id)).toEqual(["1"]);
    expect(double.requests.at(-1).query).toMatchObject({ state: "open", labels: "c++ & more" });
  });

  test("10,000 open issues are all listed", async () => {
    const { source, repo } = await setUp();
    for (let count = 0; count < 10_001; count++) repo.addIssue();
    expect((await source.list(OPEN)).map(({ id }) => Number(id))).toEqual([...repo.issues.keys()]);
  });

  test("what no poll has asked for in hours is forgotten, also by a source that is no longer in use", async () => {
    const { github, source, identities, repo, clock, during } = await setUp();
    const dropped = github.openSource(sourceConfig("acme/app", "robot"), identities);
    repo.addIssue();
    const reads = [() => source.list(OPEN), () => source.get("1"), () => dropped.list(OPEN)];
    for (const read of reads) await read();
    for (let polls = 0; polls < 6; polls++) {
      clock.advance(31 * MINUTE);
      await source.list(OPEN);
    }
    const conditional = [];
    for (const read of reads) conditional.push("if-none-match" in (await during(read)).at(-1).headers);
    expect(conditional).toEqual([true, false, false]);
  });

  test("a link to the next page on another server is not followed", async () => {
    const { source, double } = await setUp();
    const other = (await setUp()).double;
    const answer = { body: [], headers: { link: `<${other.url}/repos/acme/app/issues?page=2>; rel="next"` } };
    double.faults.push({ match: "/issues", times: 1, answer });
    expect(await failureOf(source.list(OPEN))).toMatchObject({ kind: "invalid" });
    expect(other.requests).toEqual([]);
  });

  test("a transferred issue is not found, and its successor is never written to", async () => {
    const { source, repo, lib } = await setUp();
    const moved = repo.addIssue().transferTo(lib);
    expect(await source.get("1")).toBeNull();
    expect(await failureOf(source.update("1", labelUpdate(["a"]), OWN))).toMatchObject({ kind: "not_found" });
    expect(await failureOf(source.postComment("1", "a", MARKER, OWN))).toMatchObject({ kind: "not_found" });
    expect([moved.labels, moved.comments]).toEqual([[], []]);
  });

  test("an id that is no number asks GitHub nothing", async () => {
    const { source, double } = await setUp();
    expect(await source.get("../../user")).toBeNull();
    expect(double.requests).toEqual([]);
  });

  test("a label taken off and put back shows in the item's changes", async () => {
    const { source, repo, clock } = await setUp();
    const issue = repo.addIssue({ labels: ["ready"] });
    const since = issue.updatedAt;
    clock.advance(1000);
    issue.removeLabel("ready");
    issue.edit({ title: "New" });
    issue.addLabel("ready");
    issue.close();
    expect(await source.changesSince("1", since)).toEqual([
      { kind: "unlabeled", label: "ready" },
      { kind: "labeled", label: "ready" },
      { kind: "closed" },
    ]);
  });
});

describe("writing", () => {
  test("a label that someone adds during an update stays, and odd names are removed alone", async () => {
    const { source, repo, double, coder } = await setUp();
    const issue = repo.addIssue({ labels: ["..", "a/b?c#d%", "both"] });
    const held = double.hold("POST /repos");
    const updating = source.update("1", labelUpdate(["new", "both"], ["..", "a/b?c#d%", "both"]), {
      identity: "coder",
    });
    await held.reached;
    issue.addLabel("theirs");
    issue.removeLabel("a/b?c#d%");
    held.release();
    expect((await updating).item.fields.labels).toEqual(["both", "theirs", "new"]);
    expect(issue.events.at(-1).by).toBe(coder.login);
  });

  test("a removal's 404 is a failure when it is the issue that went", async () => {
    const { source, repo, double, reader } = await setUp();
    repo.addIssue({ labels: ["a"] });
    const held = double.hold("DELETE");
    const updating = failureOf(source.update("1", labelUpdate([], ["a"]), OWN));
    await held.reached;
    reader.deny(repo);
    held.release();
    expect(await updating).toMatchObject({ kind: "not_found" });
  });

  test.each(["coder", "robot"])(
    "a comment of %s is found on any page, and a copy by others is not",
    async (identity) => {
      const { source, repo, reader } = await setUp();
      const issue = repo.addIssue();
      for (let count = 0; count < 101; count++) issue.comment(MARKER, count % 2 ? reader.login : "coder");
      expect(await source.findComment("1", MARKER, { identity })).toBeNull();
      const posted = await source.postComment("1", "Done", MARKER, { identity });
      expect(await source.findComment("1", MARKER, { identity })).toEqual(posted);
    },
  );

  test("an overlong comment is cut and keeps its marker", async () => {
    const { source, repo } = await setUp();
    repo.addIssue();
    const posted = await source.postComment("1", "x".repeat(100_000), MARKER, OWN);
    expect(await source.findComment("1", MARKER, OWN)).toEqual(posted);
  });
});

describe("failures", () => {
  test.each([
    ["its reply is lost", (double) => double.loseReply("/comments"), true, 1],
    ["a gateway fails after it", (double) => double.fail("/comments", { status: 502, afterEffect: true }), true, 1],
    ["the connection is cut", (double) => double.outage("/comments"), true, 0],
    ["no token can be had", (double) => double.outage("/access_tokens"), false, 0],
  ])("a comment is not sent again when %s", async (_, arrange, outcomeUnknown, posted) => {
    const { source, repo, double } = await setUp();
    const issue = repo.addIssue();
    arrange(double);
    const error = await failureOf(source.postComment("1", "a", MARKER, OWN));
    expect(error).toMatchObject({ kind: "outage", facts: { outcomeUnknown } });
    expect(issue.comments).toHaveLength(posted);
    expect(double.requestsTo("/comments")).toHaveLength(Number(outcomeUnknown));
  });

  test("a comment that could not connect is known not to have been posted", async () => {
    const { source, double } = await setUp();
    await double.close();
    const error = await failureOf(source.postComment("1", "a", MARKER, { identity: "robot" }));
    expect(error).toMatchObject({ kind: "outage", facts: { outcomeUnknown: false } });
    expect(error.message).toContain("ECONNREFUSED");
  });

  test("a comment called off on its way may have been posted", async () => {
    const { source, repo, double } = await setUp();
    repo.addIssue();
    const [held, abort] = [double.hold("/comments"), new AbortController()];
    const posting = failureOf(source.postComment("1", "a", MARKER, { ...OWN, signal: abort.signal }));
    await held.reached;
    abort.abort();
    expect((await posting).facts.outcomeUnknown).toBe(true);
  });

  test("reads and label changes ride out two failures, but not three", async () => {
    const { source, repo, double } = await setUp();
    const issue = repo.addIssue();
    double.loseReply("/labels", 2);
    await source.update("1", labelUpdate(["a"]), OWN);
    expect(issue.labels).toEqual(["a"]);
    double.fail("GET", { times: 3 });
    expect(await failureOf(source.get("1"))).toMatchObject({ kind: "outage", facts: { outcomeUnknown: false } });
  });

  test("a missing permission is named, and a lost repository is not found", async () => {
    const { source, repo, reader } = await setUp();
    repo.addIssue();
    reader.permissions.issues = "read";
    const error = await failureOf(source.postComment("1", "a", MARKER, OWN));
    expect(error).toMatchObject({ kind: "forbidden", facts: { status: 403, outcomeUnknown: false } });
    expect(error.message).toMatch(/"reader".*issues=write/);
    reader.deny(repo);
    expect(await failureOf(source.list(OPEN))).toMatchObject({ kind: "not_found" });
  });

  test("a retired API version does not pass for a deleted issue", async () => {
    const { source, double } = await setUp();
    double.fail("/issues", { status: 410, message: "API version 2026-03-10 is no longer supported" });
    expect((await failureOf(source.get("1"))).message).toContain("api_version");
  });

  test.each(["<html>Sign in</html>", { hello: 1 }])("the reply %j is an error, not an empty list", async (body) => {
    const { source, double } = await setUp();
    double.faults.push({ match: "/issues", times: Infinity, answer: { body } });
    const error = await failureOf(source.list(OPEN));
    expect([error.kind, error.message]).toEqual(["outage", expect.stringContaining("api_url")]);
  });
});
