import { describe, expect, test } from "vitest";
import { failureOf, FRESH, MINUTE, OPEN, setUp } from "./set-up.ts";

const GROUPS = ["dependencies"];
const blocked = (fields) => fields["dependencies.blocked"];

/** Item 1, which waits for an issue in acme/lib and has been polled once. */
async function waiting() {
  const world = await setUp();
  const [issue, blocker] = [world.repo.addIssue(), world.lib.addIssue()];
  issue.blockBy(blocker);
  const isBlocked = async () => blocked((await world.poll(GROUPS))[1]);
  expect(await isBlocked()).toBe(true);
  return { ...world, issue, blocker, isBlocked };
}

describe("what a poll costs", () => {
  async function quietPoll(items) {
    const { repo, lib, poll, source, during } = await setUp();
    const blockers = [lib.addIssue(), lib.addIssue(), lib.addIssue(), lib.addIssue(), lib.addIssue()];
    const done = lib.addIssue();
    done.close();
    for (let count = 0; count < items; count++) {
      const issue = repo.addIssue();
      issue.blockBy(blockers[count % 5]);
      if (count < 5) issue.blockBy(done);
    }
    await poll(GROUPS);
    return during(async () => {
      const listed = await source.list(OPEN);
      for (const item of [...listed, ...listed])
        expect(blocked((await source.resolve(item, GROUPS)).fields)).toBe(true);
    });
  }

  test("with nothing changed it is free, and grows with pages and open blockers, not with waiting items", async () => {
    const [few, many] = [await quietPoll(20), await quietPoll(210)];
    expect(few.map(({ status }) => status)).toEqual(Array(1 + 2 * 5).fill(304));
    expect(many.map(({ status }) => status)).toEqual(Array(3 + 2 * 5).fill(304));
  });

  test("items without blockers, and a listing alone, cause no request of their own", async () => {
    const { repo, source, poll, during } = await waiting();
    expect(await during(() => source.list(OPEN))).toHaveLength(1);
    repo.addIssue();
    repo.addPull();
    expect(
      await during(async () => expect(Object.values(await poll(GROUPS)).map(blocked)).toEqual([true, false, false])),
    ).toHaveLength(3);
  });

  test("a change on the second page shows behind an unchanged first, and so does a new page", async () => {
    const { repo, source } = await setUp();
    for (let count = 0; count < 200; count++) repo.addIssue();
    const before = await source.list(OPEN);
    repo.addIssue();
    const grown = await source.list(OPEN);
    expect(grown).toHaveLength(201);
    expect(grown[150]).toBe(before[150]);
    repo.issue(150).edit({ title: "Changed" });
    expect((await source.list(OPEN))[149].title).toBe("Changed");
  });

  test("a new token costs one refresh, and then polls are free again", async () => {
    const { clock, isBlocked, during } = await waiting();
    clock.advance(56 * MINUTE);
    const paid = async () => (await during(isBlocked)).filter(({ counted }) => counted).length;
    expect([await paid(), await paid()]).toEqual([3, 0]);
  });

  test("many items with hidden blockers cost one look a poll between them", async () => {
    const { repo, hidden, poll, during } = await setUp();
    for (let count = 0; count < 20; count++) repo.addIssue().blockBy(hidden.addIssue());
    await poll(GROUPS);
    expect((await during(() => poll(GROUPS))).map(({ status }) => status)).toEqual([304, 304]);
  });

  test("once GitHub falls silent, the other items do not each wait for it", async () => {
    const { repo, lib, source, double } = await setUp();
    for (let count = 0; count < 10; count++) repo.addIssue().blockBy(lib.addIssue());
    const items = await source.list(OPEN);
    double.outage();
    for (const item of items)
      expect((await source.resolve(item, GROUPS)).fields["dependencies.status"]).toBe("unknown");
    expect(double.requestsTo("blocked_by")).toHaveLength(3);
  });
});

describe.each(["current", "lagging"])("while GitHub's counts are %s", (counts) => {
  async function arranged() {
    const world = await waiting();
    if (counts === "lagging") world.double.lagSummaries();
    return world;
  }

  test.each([
    ["closing", ({ blocker }) => blocker.close()],
    ["unlinking", ({ issue, blocker }) => issue.unblock(blocker)],
  ])("%s a blocker frees the item by the next poll, and for the last look", async (_, act) => {
    const world = await arranged();
    act(world);
    expect(await world.isBlocked()).toBe(false);
    expect(blocked((await world.lastLook(world.issue, GROUPS)).fields)).toBe(false);
    expect(await world.isBlocked()).toBe(false);
  });

  test("a blocker added a moment ago stops the start, and the item is not proposed again", async () => {
    const { repo, lib, double, poll, lastLook } = await setUp();
    const [issue, blocker] = [repo.addIssue(), lib.addIssue()];
    expect(blocked((await poll(GROUPS))[1])).toBe(false);
    if (counts === "lagging") double.lagSummaries();
    issue.blockBy(blocker);
    expect(blocked((await lastLook(issue, GROUPS)).fields)).toBe(true);
    expect(blocked((await poll(GROUPS))[1])).toBe(true);
  });

  test("a reopened blocker blocks again", async () => {
    const { blocker, isBlocked } = await arranged();
    blocker.close();
    expect(await isBlocked()).toBe(false);
    blocker.reopen();
    expect(await isBlocked()).toBe(true);
  });

  test("one blocker swapped for another still blocks", async () => {
    const { issue, blocker, lib, isBlocked } = await arranged();
    issue.unblock(blocker);
    issue.blockBy(lib.addIssue());
    blocker.close();
    expect(await isBlocked()).toBe(true);
  });

  test("a blocker that goes out of sight makes the item unknown, not free", async () => {
    const { reader, lib, isBlocked, lastLook, issue } = await arranged();
    reader.deny(lib);
    expect(await isBlocked()).toBeUndefined();
    expect(blocked((await lastLook(issue, GROUPS)).fields)).toBeUndefined();
  });
});

describe("unknown blockers", () => {
  test("a hidden blocker stays unknown even once it is closed, until access is granted", async () => {
    const { repo, hidden, reader, poll, lastLook } = await setUp();
    const [issue, blocker] = [repo.addIssue(), hidden.addIssue()];
    issue.blockBy(blocker);
    blocker.close();
    const item = await lastLook(issue, GROUPS);
    expect(Object.entries(item.fields).filter(([name]) => name.startsWith("dep"))).toEqual([
      ["dependencies.status", "unknown"],
    ]);
    expect(item.unknown["dependencies.blocked"]).toContain('identity "reader" cannot read');
    reader.grant(hidden);
    expect(blocked((await poll(GROUPS))[1])).toBe(false);
  });

  test("a count that stays too high after an unlinking is not explained away for ever", async () => {
    const { issue, blocker, hidden, clock, isBlocked } = await waiting();
    issue.unblock(blocker);
    issue.blockBy(hidden.addIssue());
    await isBlocked();
    clock.advance(11 * MINUTE);
    expect(await isBlocked()).toBeUndefined();
  });

  test("without a count, an issue is unknown and a pull request has none", async () => {
    const { repo, double, poll } = await setUp();
    double.hasDependencies = false;
    repo.addIssue();
    repo.addPull();
    expect(Object.values(await poll(GROUPS)).map(blocked)).toEqual([undefined, false]);
  });

  test("an outage is unknown in a poll, thrown in the last look, and forgotten afterwards", async () => {
    const { source, double, isBlocked } = await waiting();
    const end = double.fail("/dependencies/");
    expect(await isBlocked()).toBeUndefined();
    expect(await failureOf(source.resolve(await source.get("1"), GROUPS, FRESH))).toMatchObject({ kind: "outage" });
    end();
    expect(await isBlocked()).toBe(true);
  });
});
