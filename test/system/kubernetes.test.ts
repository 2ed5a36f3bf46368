// One file, so that one cluster serves all of these tests.
import { afterAll, afterEach, beforeAll, describe, vi } from "vitest";
import { Cluster } from "../kubernetes/cluster.ts";
import { executorOn } from "../kubernetes/on-cluster.ts";
import { throughTheDaemon } from "../kubernetes/through-the-daemon.ts";
import { toAPullRequest } from "../kubernetes/to-a-pull-request.ts";
import { executorStepsSuite } from "../support/executor-steps-suite.ts";
import { executorSuite } from "../support/executor-suite.ts";

const cluster = new Cluster();
beforeAll(async () => {
  vi.stubEnv("KUBECONFIG", cluster.kubeconfig);
  await cluster.start();
});
afterAll(() => cluster.stop());

describe("the executor", () => {
  afterEach(() => cluster.clear());
  executorSuite(executorOn(cluster));
  executorStepsSuite(executorOn(cluster));
});

describe("the daemon", () => {
  throughTheDaemon(cluster);
  toAPullRequest(cluster);
});
