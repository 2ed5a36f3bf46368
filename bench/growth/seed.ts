// Fills a stopped daemon's database with ended runs, through the store, as copies of one real run.
import { setImmediate } from "node:timers/promises";
import { databasePath } from "../../src/adapters/store/paths.ts";
import { openStore } from "../../src/adapters/store/store.ts";
import { iso } from "../../src/domain/records.ts";
import { DAY } from "../../src/domain/duration.ts";
import { hasLabel, item } from "../../test/e2e/workshop.ts";
import type { Daemon } from "../subject.ts";

export const SEEDED_DAYS = 100;
const WORKFLOWS = 20;
const RUNS_PER_ITEM = 5;
const ITEMS_IN_VIEW = 100;
const RUNS_PER_COMMIT = 5000;
const ENDINGS = [
  ...Array(7).fill({}),
  { businessResult: "failure" },
  { status: "crashed", finalStatus: "crashed", businessResult: null },
  { status: "cancelled", finalStatus: "cancelled", businessResult: null },
  { triggerType: "manual" },
];

export const KEEP_ALL = { retention: { completed_runs: "never", failed_runs: "never", cleanup_interval: "1s" } };

export function writeItems({ project }: Daemon, count: number, labelsOf: (number: number) => string[]) {
  for (let number = 1; number <= count; number++) {
    project.write({ [`items/${number}.md`]: item({ title: `Task ${number}`, labels: labelsOf(number) }, "Do it.") });
  }
}

/** A view named `all`, which shows how the last run on each item labelled `todo` ended. */
export const VIEW = {
  "views/all.yaml": {
    id: "all",
    title: "All",
    sources: ["items"],
    filter: hasLabel("todo"),
    fields: [{ field: "title" }, { field: "run.last_status" }],
  },
};

/** Gives the id of the real run. */
export async function seedRuns(daemon: Daemon, count: number): Promise<string> {
  const ids = Array.from({ length: WORKFLOWS }, (_, at) => `w${at}`);
  daemon.addWorkflows(Object.fromEntries(ids.map((id) => [id, daemon.running("stamp")]))).project.write(VIEW);
  writeItems(daemon, ITEMS_IN_VIEW, () => ["todo"]);
  await daemon.launch();
  const realId = (await daemon.start("stamp")).run.id;
  await daemon.completed(1);
  await daemon.kill("SIGTERM");

  const store = openStore(databasePath(daemon.project.dataDir));
  const real = store.run(realId);
  const [now, rows] = [Date.now(), []];
  for (let left = count - 1; left > 0; left--) {
    const at = iso(Math.round(now - (left / count) * SEEDED_DAYS * DAY));
    const id = `run-${at.replace(/[-:.]/g, "")}-${(Math.imul(left, 2654435761) >>> 0).toString(16).padStart(8, "0")}`;
    const key = `items:${Math.ceil(left / RUNS_PER_ITEM)}`;
    const run = {
      ...real,
      id,
      workflowId: ids[left % WORKFLOWS],
      workspacePath: real.workspacePath.replace(realId, id),
      triggerType: "source",
      sourceId: "items",
      sourceItemKey: key,
      lockKey: `item:${key}`,
      createdAt: at,
      startedAt: at,
      finalizingAt: at,
      finishedAt: at,
      updatedAt: at,
      ...ENDINGS[left % ENDINGS.length],
    };
    const event = { runId: id, timestamp: at, origin: "orchestrator", type: "run.status", payload: { to: run.status } };
    rows.push({ kind: "run", run }, { kind: "event", event });
    if (left % RUNS_PER_COMMIT !== 1) continue;
    store.commit(rows.splice(0));
    await setImmediate();
  }
  store.close();
  return realId;
}
