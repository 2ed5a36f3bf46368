import { existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sweep } from "../../src/actors/bindings/retention.ts";
import { DataLayout } from "../../src/adapters/shared/data-layout.ts";
import { stateDirOf } from "../../src/domain/isolation.ts";
import { create } from "../shell/support.ts";
import { scratchDir } from "../support/scratch.ts";

const run = (id: string, rest = {}) => ({ id, workflowId: "coder", sourceItemKey: "app:1", ...rest });
const kept = (id: string, rest = {}) => run(id, { isKept: true, ...rest });

test.each([
  ["goes with the item's only run", [run("a")], [], false],
  ["goes with several runs that expire together", [run("a"), run("b"), run("c")], [], false],
  ["of a run without an item goes with it", [run("a", { sourceItemKey: null }), kept("b")], [], false],
  ["goes though another workflow has a run on the item", [run("a"), kept("b", { workflowId: "other" })], [], false],
  ["stays for a later run", [run("a"), kept("b")], [], true],
  ["stays for an earlier run that is kept longer", [run("b"), kept("a")], [], true],
  ["stays for a run that has only just been admitted", [run("a")], [run("b")], true],
])("a state folder %s", async (_, runs, active, stays) => {
  const dataDir = scratchDir();
  const folder = new DataLayout(dataDir).stateDir(stateDirOf(runs[0]));
  mkdirSync(folder, { recursive: true });
  mkdirSync(join(dataDir, "runs"));
  writeFileSync(join(folder, "conversation"), "");

  let stored = runs;
  const matching = ({ workflowIds, itemKey }) =>
    stored.filter((each) => workflowIds.includes(each.workflowId) && each.sourceItemKey === itemKey);
  const core = {
    runFiles: create({ dataDir, knownSecrets: () => [] }).runFiles,
    store: {
      expiredRuns: () => stored.filter(({ isKept }) => !isKept).map((each) => ({ run: each, kind: "successful" })),
      deleteRuns: (ids) => (stored = stored.filter(({ id }) => !ids.includes(id))),
      trim: () => false,
    },
    history: { runs: async (query) => ({ runs: matching(query).slice(0, query.limit) }) },
    ledger: {
      activeRuns: new Map(active.map((each) => [each.id, each])),
      isRunningHooks: () => false,
      block: () => undefined,
    },
    config: { retention: { completedRunsMs: 1, failedRunsMs: 1, blockedRunsMs: 1 } },
    journal: { stored: async () => {} },
    runs: { forgetDefinitions() {} },
    checkouts: { async dropUnused() {} },
    clock: Date,
  };
  expect((await sweep(core, new AbortController().signal)).errors).toEqual([]);
  expect([existsSync(folder), readdirSync(join(dataDir, "runs"))]).toEqual([stays, []]);
});
