// The executor as the suite needs it, on the test cluster and with the rights of deploy/rbac.yaml.
import { createKubernetes } from "../../src/adapters/kubernetes/executor.ts";
import { nameOf } from "../../src/adapters/kubernetes/manifests.ts";
import { createShell } from "../../src/adapters/shell/shell.ts";
import { silentLogger as logger } from "../../src/domain/ports/logger.ts";
import type { CreateExecutor } from "../support/executor-suite.ts";
import { type Cluster, IMAGE } from "./cluster.ts";

const SETTINGS = {
  image: IMAGE,
  namespace: null,
  context: null,
  resources: {},
  nodeSelector: {},
  tolerations: [],
  serviceAccount: null,
  startTimeoutMs: 60_000,
  // Stricter than the default: no root, and nothing writable but the volumes.
  pod: {
    spec: {
      securityContext: { runAsUser: 1000 },
      containers: ["worker", "keeper"].map((name) => ({ name, securityContext: { readOnlyRootFilesystem: true } })),
    },
  },
};

export const executorOn =
  (cluster: Cluster, settings = {}): CreateExecutor =>
  (deps) => {
    const { runFiles, runOutput } = createShell({ ...deps, env: process.env, logger });
    const executor = createKubernetes({ ...deps, logger })({ ...SETTINGS, ...settings });
    return { executor, runFiles, runOutput, liveWorkspace: (job) => cluster.workspaceOf(nameOf(job)) };
  };
