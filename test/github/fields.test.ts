import { describe, expect, test } from "vitest";
import { failureOf, OPEN, OWN, setUp } from "./set-up.ts";

describe("pull requests", () => {
  test("head and base come from one list for all, and are null for issues", async () => {
    const { repo, poll, during } = await setUp();
    repo.addIssue();
    const pulls = Array.from({ length: 20 }, () => repo.addPull({ baseRef: "release" }));
    const fields = await poll(["pull_request"]);
    expect(fields[1]).toMatchObject({ head_sha: null, base_ref: null });
    expect(fields[2]).toMatchObject({ head_sha: pulls[0].pull.headSha, base_ref: "release" });
    expect((await during(() => poll(["pull_request"]))).map(({ status }) => status)).toEqual([304, 304]);
    const sha = pulls[0].push();
    expect((await poll(["pull_request"]))[2].head_sha).toBe(sha);
  });

  test("the last look sees a push that the lists do not show yet", async () => {
    const { repo, double, poll, lastLook } = await setUp();
    const pull = repo.addPull();
    pull.setCheck("test", "success");
    double.lagLists();
    const sha = pull.push();
    expect((await poll(["pull_request"]))[1].head_sha).not.toBe(sha);
    expect((await lastLook(pull, ["checks", "pull_request"])).fields).toMatchObject({
      head_sha: sha,
      checks: "pending",
    });
  });

  test("a closed one is read once", async () => {
    const { repo, poll, during } = await setUp();
    repo.addPull().merge();
    const closed = () => poll(["pull_request"], { state: "closed", labels: [] });
    expect((await closed())[1].base_ref).toBe("main");
    expect(await during(closed)).toHaveLength(1);
  });

  test.each([
    [[], [], "pending"],
    [["success", "skipped", "neutral"], [], "success"],
    [[], ["success"], "success"],
    [["success", "pending"], ["success"], "pending"],
    [["success"], ["pending"], "pending"],
    [["pending", "timed_out"], [], "failure"],
    [["success"], ["error"], "failure"],
  ])("check runs %j and statuses %j are %s by the next poll", async (runs, statuses, expected) => {
    const { repo, poll } = await setUp();
    const pull = repo.addPull();
    await poll(["checks"]);
    runs.forEach((result, index) => pull.setCheck(`run ${index}`, result));
    statuses.forEach((result, index) => pull.setCheck(`status ${index}`, result, "status"));
    expect((await poll(["checks"]))[1].checks).toBe(expected);
  });

  test("checks that may not be read are unknown, with the permission named", async () => {
    const { repo, reader, lastLook } = await setUp();
    delete reader.permissions.checks;
    const item = await lastLook(repo.addPull(), ["checks"]);
    expect([item.fields.checks, item.unknown.checks]).toEqual([undefined, expect.stringContaining("checks=read")]);
  });
});

describe("linked branches and pull requests", () => {
  test("the work branch is the linked one, else an open, else a merged head, and never a fork's", async () => {
    const { repo, lib, poll } = await setUp();
    const issue = repo.addIssue();
    const look = async () => (await poll(["links"]))[1];
    expect(await look()).toMatchObject({ linked_branches: [], closing_prs: [], work_branch: null, work_pr: null });

    const closing = (headRef, more = {}) => repo.addPull({ closes: [issue], headRef, ...more });
    closing("dropped").close();
    closing("merged").merge();
    const forked = closing("forked", { fork: lib, draft: true });
    lib.addPull({ closes: [issue] });
    issue.linkBranch("elsewhere", lib);
    const fields = await look();
    expect(fields).toMatchObject({ linked_branches: [], work_branch: "merged", work_pr: 4, work_pr_url: forked.url });
    expect(fields.closing_prs.map(({ state }) => state)).toEqual(["open", "merged", "closed"]);
    expect(fields.closing_prs[0]).toEqual({
      number: 4,
      state: "open",
      head_ref: "forked",
      is_draft: true,
      url: forked.url,
    });

    closing("open");
    expect((await look()).work_branch).toBe("open");
    issue.linkBranch("linked");
    const all = await poll(["links"]);
    expect([1, 4, 5].map((id) => [all[id].work_branch, all[id].work_pr])).toEqual([
      ["linked", 4],
      [null, 4],
      ["open", 5],
    ]);
  });

  test("one query answers for a page of items, and a problem with one leaves the others known", async () => {
    const { repo, double, source } = await setUp();
    for (let count = 0; count < 150; count++) repo.addIssue();
    for (let count = 0; count < 21; count++) repo.issue(1).linkBranch(`b${count}`);
    const items = await source.list(OPEN);
    repo.issue(2).delete();
    const unknown = [];
    for (const item of items.toReversed()) {
      const resolved = await source.resolve(item, ["links"]);
      if (resolved.unknown) unknown.push([item.id, Object.keys(resolved.unknown).length]);
    }
    expect(unknown).toEqual([
      ["2", 5],
      ["1", 5],
    ]);
    expect(double.requestsTo("/graphql")).toHaveLength(2);
  });
});

describe("project fields", () => {
  const fields = { status: "single_select", Sprint: "iteration", 'The "note"': "text", Points: "number", Due: "date" };
  const update = (project) => ({ labels: { add: [], remove: [] }, project, fields: {} });

  async function withBoard(identity = null) {
    const world = await setUp({ project: { owner: "acme", number: 3, identity, fields } });
    const other = world.double.addBoard("acme", 1, { Status: ["Other"] });
    const kinds = { Status: ["Todo", "Done", "DONE"], Sprint: { iterations: ["S1"] } };
    const board = world.double.addBoard("acme", 3, { ...kinds, 'The "note"': "text", Points: "number", Due: "date" });
    const issue = world.repo.addIssue();
    other.set(issue, { Status: "Other" });
    const values = async () => {
      const all = (await world.poll(["project"]))[1];
      return Object.keys(fields).map((name) => all[`project.${name}`]);
    };
    return { ...world, board, issue, values };
  }

  test("they are null off the board and when archived, and follow the board from poll to poll", async () => {
    const { board, issue, values } = await withBoard();
    expect(await values()).toEqual(Array(5).fill(null));
    const card = board.set(issue, { Status: "Todo", Sprint: "S1", 'The "note"': "Hi", Points: 0, Due: "2030-02-01" });
    expect(await values()).toEqual(["Todo", "S1", "Hi", 0, "2030-02-01"]);
    card.archived = true;
    expect(await values()).toEqual(Array(5).fill(null));
  });

  test("a missing or differently typed field is unknown alone; without access all are", async () => {
    const { board, reader, values, lastLook, issue } = await withBoard();
    board.fields.Points = "text";
    delete board.fields.Due;
    expect(await values()).toEqual([null, null, null, undefined, undefined]);
    expect((await lastLook(issue, ["project"])).unknown["project.Points"]).toContain("declared as number");
    delete reader.permissions.organization_projects;
    expect(await values()).toEqual(Array(5).fill(undefined));
  });

  test("an update puts the item on the board and writes only what differs", async () => {
    const { source, board, issue, during } = await withBoard();
    const wanted = { status: "todo", Sprint: "S1", 'The "note"': "Hi", Points: 3, Due: "2030-02-01" };
    expect((await source.update("1", update(wanted), OWN)).effect.projectFields).toEqual({ ...wanted, status: "Todo" });
    expect((await source.update("1", update(wanted), OWN)).effect.unchanged).toBe(true);
    const requests = await during(() => source.update("1", update({ ...wanted, status: "DONE", Due: null }), OWN));
    expect(requests.filter(({ body }) => body?.query.startsWith("mutation"))).toHaveLength(2);
    expect(board.valuesOf(issue)).toEqual({ Status: "DONE", Sprint: "S1", 'The "note"': "Hi", Points: 3 });
  });

  test.each(["Doing", "done"])(
    "the option %s is refused with the choices, before anything is written",
    async (status) => {
      const { source, board } = await withBoard();
      const error = await failureOf(source.update("1", update({ Points: 1, status }), OWN));
      expect([error.kind, error.message, board.cards.size]).toEqual([
        "invalid",
        expect.stringContaining('"Todo", "Done"'),
        0,
      ]);
    },
  );

  test("the project's own identity wins, for reading and writing", async () => {
    const { source, double, values } = await withBoard("robot");
    await source.update("1", update({ Points: 1 }), { identity: "coder" });
    await values();
    expect(new Set(double.requestsTo("/graphql").map(({ by }) => by))).toEqual(new Set(["robot"]));
  });
});

test("branches come default first, tags newest first, up to the limit", async () => {
  const { source, repo } = await setUp();
  repo.branches = ["zebra", "main", "alpha"];
  repo.tags = Array.from({ length: 250 }, (_, index) => `v${index}`);
  expect(await source.listRefs("branches", 100)).toEqual(["main", "alpha", "zebra"]);
  expect(await source.listRefs("tags", 150)).toEqual(repo.tags.toReversed().slice(0, 150));
});

test("the double holds queries to GitHub's schema", async () => {
  const { double, env } = await setUp();
  const body = JSON.stringify({ query: "{ nodes(ids: []) { ... on Issue { linkedBranch } } }" });
  const headers = { authorization: `Bearer ${env.ROBOT_TOKEN}` };
  const { errors } = await (await fetch(`${double.url}/graphql`, { method: "POST", headers, body })).json();
  expect(errors[0].message).toContain('Cannot query field "linkedBranch"');
});

test("a last look that is called off leaves the fields known to others", async () => {
  const { repo, source } = await setUp();
  const { pull } = repo.addPull();
  const [item] = await source.list(OPEN);
  const calledOff = source.resolve(item, ["pull_request"], { fresh: true, signal: AbortSignal.abort() });
  expect(await failureOf(calledOff)).toMatchObject({ kind: "outage" });
  expect((await source.resolve(item, ["pull_request"])).fields.head_sha).toBe(pull.headSha);
});
