import { onTestFinished } from "vitest";
import { openHistory } from "../../src/adapters/store/history.ts";
import { databasePath } from "../../src/adapters/store/paths.ts";
import { openStore } from "../../src/adapters/store/store.ts";
import { iso } from "../../src/domain/records.ts";
import { scratchDir } from "../support/scratch.ts";

export const T0 = Date.UTC(2026, 0, 1);

export const scratch = () => scratchDir("adispatch store #%?'ü-");

export function opened(dir = scratch()) {
  const path = databasePath(dir);
  const [store, history] = [openStore(path), openHistory(path)];
  onTestFinished(() => {
    history.close();
    store.close();
  });
  return { dir, path, store, history };
}

export const run = (id, more = {}) => ({
  kind: "run",
  run: {
    id,
    workflowId: "w",
    triggerType: "manual",
    sourceItemKey: null,
    scheduledFor: null,
    lockKey: `manual:${id}`,
    status: "running",
    active: true,
    businessResult: null,
    definitionHash: "h",
    createdAt: iso(T0),
    startedAt: null,
    finishedAt: null,
    updatedAt: iso(T0),
    ...more,
  },
});
export const ended = (id, more = {}) =>
  run(id, { status: "completed", active: false, businessResult: "success", finishedAt: iso(T0), ...more });
export const actor = (id, more = {}) => ({
  kind: "actor",
  actor: {
    id,
    machine: "run",
    version: 1,
    parent: null,
    runId: null,
    snapshot: "{}",
    awake: true,
    expiresAt: null,
    ...more,
  },
});
export const action = (id, runId, more = {}) => ({
  kind: "action",
  action: { id, runId, status: "succeeded", halted: false, attemptsDetail: [], ...more },
});
export const event = (runId, payload = {}) => ({
  kind: "event",
  event: { runId, timestamp: iso(T0), origin: "worker", type: "status", payload },
});
export const transition = (actorId, runId = null, at = T0) => ({
  kind: "transition",
  transition: { actorId, machine: "run", runId, event: "go", from: [], to: ["on"], at: iso(at) },
});
export const block = (id, runIds, more = {}) => ({
  kind: "block",
  block: {
    id,
    workflowId: "w",
    itemKey: null,
    runId: runIds.at(-1),
    affectedRunIds: runIds,
    generation: 1,
    active: true,
    createdAt: iso(T0),
    clearedAt: null,
    ...more,
  },
});
export const firing = (workflowId, at, decision = "started") => ({
  kind: "firing",
  firing: { workflowId, scheduledFor: iso(at), decision, recordedAt: iso(at) },
});
export const decision = (decision, more = {}) => ({
  kind: "decision",
  decision: { workflowId: "w", itemKey: "s:1", decision, reason: null, at: iso(T0), ...more },
});
export const notification = (id, deliveryState) => ({
  kind: "notification",
  notification: { id, deliveryState, createdAt: iso(T0) },
});
