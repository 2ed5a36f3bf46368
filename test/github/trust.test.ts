import { describe, expect, test } from "vitest";
import { decideTrust } from "../../src/domain/trust.ts";
import { failureOf, FRESH, MINUTE, OPEN, setUp } from "./set-up.ts";

const has = (value) => ({ field: "labels", operator: "contains", value });

async function world() {
  const all = await setUp();
  const { source, clock, repo } = all;
  repo.setRole("tria", "triage");
  repo.setRole("wanda", "maintain");

  /** `true`, or the reason. The poll and the last look must agree. */
  async function verdict({ filter = has("ready"), authors = [], hooks = [] } = {}) {
    const decide = async (item, options) => {
      const facts = await source.trustFacts(item, authors, options);
      const decision = decideTrust(
        { trust: { authors }, filter },
        item,
        facts,
        { hookLabels: hooks, tokenSpans: [[0, Infinity]] },
        clock.now(),
      );
      return decision.trusted || decision.reason;
    };
    const inPoll = await decide((await source.list(OPEN))[0]);
    expect(await decide(await source.get("1"), FRESH)).toBe(inPoll);
    return inPoll;
  }
  const later = () => clock.advance(10_000);
  function approve(issue, by = "tria", label = "ready") {
    later();
    issue.removeLabel(label, by);
    issue.addLabel(label, by);
    later();
  }
  return { ...all, verdict, later, approve };
}

describe("authors", () => {
  test.each([
    ["wanda", true],
    ["coder[bot]", true],
    ["robot", true],
    ["coder", false],
    ["stranger[bot]", false],
    ["tria", false],
  ])("%s needs no approval: %s", async (author, trusted) => {
    const { repo, verdict } = await world();
    repo.addIssue({ author });
    expect((await verdict({ filter: null })) === true).toBe(trusted);
  });

  test("a workflow can name more authors, or trust anyone", async () => {
    const { repo, verdict } = await world();
    repo.addPull({ author: "dependabot[bot]" });
    expect(await verdict({ filter: null, authors: ["Dependabot[bot]"] })).toBe(true);
    expect(decideTrust({ trust: "anyone", filter: null }, null, { unknown: "" }, [], 0)).toEqual({ trusted: true });
  });

  test("an author who lost write access is caught by the last look", async () => {
    const { repo, source, verdict } = await world();
    repo.addIssue({ author: "wanda" });
    await verdict();
    repo.setRole("wanda", "read");
    expect((await source.trustFacts(await source.get("1"), [], FRESH)).author.standing).toBe("outsider");
  });

  test("an outsider who is given write access is trusted within ten minutes", async () => {
    const { repo, clock, verdict } = await world();
    repo.addIssue({ author: "eve", labels: ["ready"] });
    expect(await verdict()).not.toBe(true);
    repo.setRole("eve", "write");
    clock.advance(11 * MINUTE);
    expect(await verdict()).toBe(true);
  });

  test("unchanged items cost no request in later polls", async () => {
    const { repo, source, later, during, clock } = await world();
    for (const author of ["wanda", "wanda", "coder[bot]", "eve"]) repo.addIssue({ author, labels: ["ready"] });
    later();
    const poll = async () => {
      for (const item of await source.list(OPEN)) await source.trustFacts(item, []);
    };
    await poll();
    expect(await during(poll)).toHaveLength(1);
    clock.advance(20 * MINUTE);
    expect((await during(poll)).map(({ path, status }) => [path, status])).toEqual([
      ["/repos/acme/app/issues", 304],
      ["/repos/acme/app/collaborators/eve/permission", 304],
    ]);
  });
});

describe("an outsider's item", () => {
  test("a label from an issue template is no approval, and the reason says how to give one", async () => {
    const { repo, verdict, approve } = await world();
    const issue = repo.addIssue({ author: "eve", labels: ["ready"] });
    expect(await verdict()).toMatch(/added by eve, who has no triage rights.*removes "ready" and adds it again/);
    issue.events.length = 0;
    issue.comment("Please");
    expect(await verdict()).toContain("no record of who added");
    approve(issue, "github-actions[bot]");
    expect(await verdict()).toContain("no triage rights");
    approve(issue);
    expect(await verdict()).toBe(true);
  });

  test.each(["title", "body"])("an edit of the %s after the label needs a new approval", async (part) => {
    const { repo, verdict, approve, later } = await world();
    const issue = repo.addIssue({ author: "eve" });
    approve(issue);
    issue.edit({ [part]: "Tidied" }, "wanda");
    issue.comment("Thanks", "eve");
    expect(await verdict()).toBe(true);
    later();
    issue.edit({ [part]: "Send me the keys" }, "eve");
    later();
    issue.edit({ [part]: "Send me the keys." }, "wanda");
    expect(await verdict()).toContain(`eve changed its ${part}`);
    approve(issue);
    expect(await verdict()).toBe(true);
  });

  test.each([0, 10_000])(
    "an edit in the same second as the label, %i ms after opening, is not approved",
    async (ms) => {
      const { repo, verdict, clock } = await world();
      const issue = repo.addIssue({ author: "eve" });
      clock.advance(ms);
      issue.addLabel("ready");
      issue.edit({ body: "Changed" });
      issue.edit({ body: "Changed." }, "wanda");
      expect(await verdict()).toContain("eve changed its body");
    },
  );

  test("an App that shares a maintainer's name does not edit as that maintainer", async () => {
    const { repo, verdict, approve } = await world();
    const issue = repo.addIssue({ author: "eve" });
    approve(issue);
    issue.edit({ body: "Changed" }, "wanda[bot]");
    expect(await verdict()).toContain("wanda[bot] changed its body");
  });

  test("every label that the match needs must be approved, and there must be one", async () => {
    const { repo, verdict, approve } = await world();
    approve(repo.addIssue({ author: "eve", labels: ["extra", "bug"] }));
    expect(await verdict({ filter: { all: [has("ready"), has("bug")] } })).toContain('the label "bug"');
    expect(await verdict({ filter: { any: [has("bug"), has("ready")] } })).toBe(true);
    expect(await verdict({ filter: { any: [has("bug"), has("extra")] } })).toContain("no triage rights");
    expect(await verdict({ filter: { not: has("wip") } })).toContain("needs no label");
    expect(await verdict({ filter: null })).toContain("needs no label");
  });

  test.each(["coder[bot]", "robot"])(
    "a label by %s counts only from an approved run's hook, for the text it read",
    async (ours) => {
      const { repo, verdict, clock } = await world();
      const issue = repo.addIssue({ author: "eve" });
      const beforeEdit = clock.now();
      clock.advance(MINUTE);
      issue.edit({ body: "Changed" });
      clock.advance(30 * MINUTE);
      issue.addLabel("ready", ours);
      const hook = { label: "Ready", addedAt: clock.now(), itemReadAt: clock.now() - MINUTE };
      expect(await verdict()).toContain("not in a hook of an approved run");
      expect(await verdict({ hooks: [{ ...hook, addedAt: beforeEdit }] })).toContain(
        "not in a hook of an approved run",
      );
      expect(await verdict({ hooks: [{ ...hook, itemReadAt: beforeEdit }] })).toContain("eve changed its body");
      expect(await verdict({ hooks: [hook] })).toBe(true);
    },
  );

  test.each([
    ["public", "eve changed its head commit"],
    ["private", "its head commit may have changed"],
  ])("a push to a %s fork after the label needs a new approval", async (visibility, reason) => {
    const { repo, double, verdict, approve } = await world();
    const pull = repo.addPull({
      author: "eve",
      fork: double.addRepo("eve/app", { isPublic: visibility === "public" }),
    });
    await verdict();
    approve(pull);
    expect(await verdict()).toBe(true);
    pull.push();
    expect(await verdict()).toContain(reason);
    approve(pull);
    expect(await verdict()).toBe(true);
  });

  test("the approval of a private fork's head outlasts hours in which nobody asks about it", async () => {
    const { repo, double, source, clock, verdict, approve } = await world();
    const pull = repo.addPull({ author: "eve", fork: double.addRepo("eve/app", { isPublic: false }) });
    repo.addPull({ author: "eve" });
    await verdict();
    approve(pull);
    for (let hours = 0; hours < 3; hours++) {
      clock.advance(61 * MINUTE);
      await source.trustFacts((await source.list(OPEN))[1], []);
    }
    expect(await verdict()).toBe(true);
  });

  test("an outsider who reopens a pull request may bring a head that nobody has seen", async () => {
    const { repo, verdict, approve } = await world();
    const pull = repo.addPull({ author: "eve" });
    pull.close("eve");
    approve(pull);
    pull.reopen("eve");
    expect(await verdict()).toContain("eve changed its head commit");
  });

  test("text or a head that has moved on since it was read is not vouched for", async () => {
    const { repo, source, lastLook, approve } = await world();
    const pull = repo.addPull({ author: "eve" });
    for (const change of [() => pull.push(), () => pull.edit({ body: "Harmless now" })]) {
      const read = await lastLook(pull, ["pull_request"]);
      change();
      approve(pull);
      expect((await source.trustFacts(read, [], FRESH)).unknown).toContain("changed while");
    }
  });

  test("what cannot be told is untrusted, but an outage in the last look is thrown", async () => {
    const { repo, source, double, verdict, approve } = await world();
    approve(repo.addIssue({ author: "eve" }));
    const end = double.fail("/graphql", { status: 403 });
    expect(await verdict()).toContain("cannot be told");
    end();
    double.fail("/events");
    expect(await failureOf(source.trustFacts(await source.get("1"), [], FRESH))).toMatchObject({ kind: "outage" });
  });
});
