import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { createViews } from "../../src/actors/views/views.ts";
import { ViewItems } from "../../src/domain/api/replies.ts";
import { github, item, where } from "../domain/samples.ts";

const column = (field, link = null) => ({ field, label: field, link, type: "string" });
const by = (field, direction = "asc", order = null) => ({ field, direction, order });
const section = (title, filter) => ({ title, filter, columns: [column("number")], sort: [] });
const numbered = (...fields) => fields.map((own, index) => item({ number: index + 1, ...own }, String(index + 1)));
const ids = (rows) => rows.map(({ itemId }) => Number(itemId));
const unblocked = where("dependencies.blocked", "equals", false);

function setUp(view, items, { costly = {}, runs = {} } = {}) {
  const defaults = { id: "board", title: "Board", sources: ["app"], filter: null, sort: [], sections: [] };
  const config = {
    hash: "first",
    identities: {},
    sources: { app: github("app", { Due: "date" }), down: github("down") },
    views: { board: { ...defaults, columns: [column("number")], exclusive: true, ...view } },
  };
  const lookups = { active: 0, most: 0, of: [] };
  const source = {
    list: vi.fn(async () => items),
    warnings: () => [],
    async resolve(subject, groups) {
      lookups.of.push(`${subject.id} ${groups}`);
      lookups.most = Math.max(lookups.most, ++lookups.active);
      await nextTurn();
      lookups.active--;
      if (costly[subject.id] instanceof Error) throw costly[subject.id];
      return { ...subject, fields: { ...subject.fields, ...costly[subject.id] } };
    },
  };
  const history = { lastRuns: vi.fn(async () => new Map(Object.entries(runs))) };
  const clock = { time: 0, now: () => clock.time };
  const openSource = ({ id }) => (id === "app" ? source : { list: () => Promise.reject(new Error("no access")) });
  const views = createViews({ config: () => config, openSource, history, clock });
  const read = async (request = {}) => {
    const reply = await views.items("board", request);
    ViewItems.assert(reply);
    return reply;
  };
  return { views, read, source, history, lookups, clock, config };
}

test("cells tell unknown from empty, show the last run, and link only to web addresses", async () => {
  const columns = [column("title", "spec"), column("checks"), column("run.last_result.message")];
  const items = numbered({ title: "a", spec: "https://example.com/a" }, { title: "b", spec: "javascript:alert(1)" });
  const { read } = setUp({ columns }, items, { runs: { "app:1": { id: "run-1", resultMessage: "done" } } });
  const [first, second] = (await read()).rows;
  expect([first.lastRunId, second.lastRunId]).toEqual(["run-1", null]);
  expect(first.cells).toEqual([
    { value: "a", known: true, link: "https://example.com/a" },
    { value: null, known: false },
    { value: "done", known: true },
  ]);
  expect(second.cells).toEqual([
    { value: "b", known: true },
    { value: null, known: false },
    { value: null, known: true },
  ]);
});

test("a filter may use the last run", async () => {
  const runs = { "app:1": { id: "run-1", status: "completed" }, "app:3": { id: "run-2", status: "crashed" } };
  const { read } = setUp({ filter: where("run.last_status", "equals", "crashed") }, numbered({}, {}, {}), { runs });
  expect(await read()).toMatchObject({ rows: [{ key: "app:3" }], filterUnknown: 0 });
});

test("a failing source shows beside the rows of the others", async () => {
  const reply = await setUp({ sources: ["down", "app"] }, numbered({})).read();
  expect(reply).toMatchObject({ rows: [{ key: "app:1" }], errors: [{ sourceId: "down", message: "no access" }] });
});

test("costly fields are read only for items that the cheap ones leave open", async () => {
  const filter = { all: [where("labels", "contains", "go"), { any: [where("number", "equals", 2), unblocked] }] };
  const items = numbered({ labels: [] }, ...Array.from({ length: 4 }, () => ({ labels: ["go"] })));
  const costly = { 3: { "dependencies.blocked": false }, 4: { "dependencies.blocked": true }, 5: new Error("timeout") };
  const { read, source, lookups } = setUp({ filter }, items, { costly });
  const reply = await read();
  expect(source.list).toHaveBeenCalledWith({ state: "open", labels: ["go"] });
  expect(lookups.of).toEqual(["3 dependencies", "4 dependencies", "5 dependencies"]);
  expect([ids(reply.rows), reply.filterUnknown, reply.warnings]).toEqual([[2, 3], 1, ["app: timeout"]]);
});

test("costly columns are read once, for shown rows only, a few at a time, up to 2000 rows", async () => {
  const { read, lookups } = setUp({ columns: [column("checks")] }, numbered(...Array.from({ length: 2100 })));
  expect(await read({ limit: 2 })).toMatchObject({ truncated: true, rows: { length: 2 } });
  expect(lookups.of).toEqual(["1 checks", "2 checks"]);
  const [whole] = await Promise.all([read(), read()]);
  expect([whole.rows.length, whole.truncated, lookups.of.length, lookups.most]).toEqual([2000, true, 2000, 8]);
});

test.each([
  [[by("milestone")], [5, 2, 6, 1, 3, 4]],
  [[by("milestone", "desc")], [1, 2, 6, 5, 3, 4]],
  [
    [by("milestone"), by("number", "desc")],
    [5, 6, 2, 1, 4, 3],
  ],
  [[by("milestone", "asc", ["V10", "v9"])], [1, 2, 6, 5, 3, 4]],
  [[by("milestone", "desc", ["V10", "v9"])], [2, 6, 1, 5, 3, 4]],
  [[by("project.Due")], [4, 3, 1, 2, 5, 6]],
])("rows sort with empty values last and ties by key (%#)", async (sort, expected) => {
  const items = numbered(...["V10", "v9", null, "", "alpha", "v9"].map((milestone) => ({ milestone })));
  const costly = { 3: { "project.Due": "2026-01-01" }, 4: { "project.Due": "2026-01-01T01:00+02:00" } };
  expect(ids((await setUp({ sort }, items.toReversed(), { costly }).read()).rows)).toEqual(expected);
});

test("grouped rows name their group, though it is no column", async () => {
  const view = { groupByFirst: true, sort: [by("milestone", "asc", ["now"])] };
  const { rows } = await setUp(view, numbered({ milestone: null }, { milestone: "x" }, { milestone: "now" })).read();
  expect(rows.map(({ group }) => group)).toEqual(["now", "x", null]);
});

function sectioned(view) {
  const sections = [
    section("Rest", null),
    section("Urgent", where("number", "equals", 1)),
    section("Free", unblocked),
    section("Early", where("number", "less_than", 4)),
    section("Empty", where("number", "equals", 99)),
  ];
  const [free, blocked] = [{ "dependencies.blocked": false }, { "dependencies.blocked": true }];
  const costly = { 1: free, 2: blocked, 4: blocked };
  return setUp({ sections, ...view }, numbered({}, {}, {}, {}, {}), { costly });
}
const layout = ({ sections }) => sections.map(({ title, rows, counts }) => `${title} ${ids(rows)} ?${counts.unknown}`);

test("an item goes to its first section, and one that cannot be placed goes no further", async () => {
  const { read, lookups } = sectioned({});
  const reply = await read();
  expect(layout(reply)).toEqual(["Rest 4 ?0", "Urgent 1 ?0", "Free  ?2", "Early 2 ?0", "Empty  ?0"]);
  expect(reply.rows).toEqual([]);
  expect(lookups.of).not.toContain("1 dependencies");
});

test("sections may overlap, be hidden when empty, and be asked for by title", async () => {
  const { read } = sectioned({ exclusive: false, hideEmptySections: true });
  expect(layout(await read())).toEqual(["Rest 4 ?0", "Urgent 1 ?0", "Free 1 ?2", "Early 1,2,3 ?0"]);
  const { sections } = await read({ sections: ["Early"], limit: 1 });
  expect(sections).toMatchObject([{ title: "Early", rows: { length: 1 }, counts: { total: 3 } }]);
  await expect(read({ sections: ["Erly"] })).rejects.toThrow('Did you mean "Early"?');
});

test("requests share one reading for 30 s, unless refreshed, reloaded or the clock goes back", async () => {
  const { read, source, clock, config } = setUp({}, numbered({}));
  const cachedAt = async (time, request = {}) => {
    clock.time = time;
    return (await read(request)).cached;
  };
  await Promise.all([read(), read(), read({ refresh: true })]);
  expect(source.list).toHaveBeenCalledTimes(1);
  expect([await cachedAt(29_999), await cachedAt(30_000), await cachedAt(30_001)]).toEqual([true, false, true]);
  expect([await cachedAt(30_002, { refresh: true }), await cachedAt(5)]).toEqual([false, false]);
  config.hash = "second";
  expect(await cachedAt(6)).toBe(false);
  expect(source.list).toHaveBeenCalledTimes(5);
});

test("a failed reading is not remembered", async () => {
  const { read, history } = setUp({}, numbered({}));
  history.lastRuns.mockRejectedValueOnce(new Error("database is busy"));
  await expect(read()).rejects.toThrow("database is busy");
  expect(ids((await read()).rows)).toEqual([1]);
});

test.each(["bord", "constructor"])("the view %s is not found", async (id) => {
  await expect(setUp({}, []).views.items(id, {})).rejects.toMatchObject({ code: "view_not_found" });
});
