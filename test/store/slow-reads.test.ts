import { expect, test } from "vitest";
import { iso } from "../../src/domain/records.ts";
import { ended, opened, T0 } from "./records.ts";

test("a page far down the list and a broad id prefix are read while the event loop goes on", async () => {
  const { store, history } = opened();
  store.commit(Array.from({ length: 2100 }, (_, at) => ended(`run-${at}`, { createdAt: iso(T0 + at) })));
  await history.runs({ limit: 1, offset: 0 });
  for (const [query, id, total] of [
    [{ offset: 2099 }, "run-0", 2100],
    [{ offset: 0, idPrefix: "run-20" }, "run-2099", 111],
  ] as const) {
    const reading = history.runs({ limit: 1, ...query });
    expect(await Promise.race([reading, new Promise((resolve) => setImmediate(resolve, "a turn"))])).toBe("a turn");
    expect(await reading).toMatchObject({ runs: [{ id }], total });
  }
  store.commit([ended("run-later")]);
  expect((await history.runs({ limit: 1, offset: 5000 })).total).toBe(2101);
});
