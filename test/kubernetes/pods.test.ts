// What a test cluster of one node cannot be made to do, from the statuses that Kubernetes gives for it.
import { expect, test } from "vitest";
import { exitOf } from "../../src/adapters/kubernetes/exits.ts";
import { overlay } from "../../src/adapters/kubernetes/manifests.ts";
import { viewOf } from "../../src/adapters/kubernetes/pod-view.ts";
import { endingOf } from "../../src/domain/endings.ts";

const target = (reason) => ({ conditions: [{ type: "DisruptionTarget", status: "True", reason }] });
const deleted = { deletionTimestamp: "2027-01-01T00:00:00Z" };
const reported = (...notes) => ({ startedAt: 0, beganAt: 1, report: { endedAt: 2, notes } });

test.each([
  [{}, { phase: "Failed", reason: "Evicted", message: "low on memory" }, "its pod was evicted: low on memory"],
  [deleted, target("PreemptionByScheduler"), "its pod was preempted"],
  [deleted, target("DeletionByPodGC"), "its node was lost"],
  [{}, { phase: "Failed", ...target("TerminationByKubelet") }, "its node ended its pod"],
])("a worker that the cluster ends has its reason and is not counted (%#)", (metadata, status, reason) => {
  const exit = exitOf(reported("disrupted", "exit=0"), viewOf({ metadata, status }));
  expect(endingOf(exit, null, { kind: "absent" })).toMatchObject({
    status: "crashed",
    reason: `worker was lost: ${reason}`,
    counted: false,
  });
});

test("a disruption that is only announced ends nothing", () => {
  expect(viewOf({ status: { phase: "Running", ...target("PreemptionByScheduler") } }).fault).toBeNull();
});

test("a worker that ended before its pod was deleted keeps its own exit", () => {
  expect(exitOf(reported("exit=3"), viewOf({ metadata: deleted }))).toMatchObject({ kind: "exited", code: 3 });
});

test("a worker whose files cannot come back has not succeeded", () => {
  const exit = exitOf({ ...reported("exit=0"), collected: { problem: "too large" } }, viewOf({}));
  expect(endingOf(exit, null, { kind: "absent" })).toMatchObject({
    status: "crashed",
    reason: "its files could not be brought back: too large",
  });
});

test("the pod overlay merges by name, adds to lists and removes with null", () => {
  const base = { containers: [{ name: "worker", image: "a", drop: ["ALL"] }], token: false };
  const changes = { containers: [{ name: "worker", drop: null }, { name: "db" }], token: true, constructor: "text" };
  expect(overlay(base, changes)).toEqual({
    containers: [{ name: "worker", image: "a" }, { name: "db" }],
    token: true,
    constructor: "text",
  });
});
