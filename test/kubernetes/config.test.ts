import { expect, test } from "vitest";
import { isWorkspaceDisposable } from "../../src/domain/isolation.ts";
import { execute, load, workflow } from "../config/directory.ts";

const inPod = (keys, top = {}) =>
  workflow({ execute: { type: "kubernetes", image: "worker:1", command: ["./work"], ...keys }, ...top });

test("paths are the image's, and values that YAML reads as numbers or flags stay text", () => {
  const keys = {
    command: ["./work", "{item.number}"],
    setup: ["scripts/install"],
    node_selector: { gpu: true },
    tolerations: [{ key: "tier", value: 1 }],
  };
  const { config, errors, warnings } = load(inPod(keys));
  expect([...errors, ...warnings]).toEqual([]);
  expect(config.workflows.w.execute).toMatchObject({
    command: "./work",
    args: ["{item.number}"],
    setup: { command: "scripts/install" },
    kubernetes: { nodeSelector: { gpu: "true" }, tolerations: [{ value: "1" }], startTimeoutMs: 600_000 },
  });
});

test.each([
  [inPod({ image: undefined }), "execute.image: is missing"],
  [inPod({ command: "work" }), "execute.command: must be a list"],
  [inPod({ command: [] }), "execute.command: must start with the program"],
  [inPod({ command: ["a", "{item.nmber}"] }), "execute.command[1]:"],
  [inPod({ args: ["a"] }), "execute.args: does not apply"],
  [inPod({ namespace: "My/Space" }), "execute.namespace: must be a name"],
  [inPod({ resources: { limits: { memory: "4GB" } } }), "must be a Kubernetes quantity"],
  [inPod({ resources: { limits: { memory: "512m" } } }), "Did you mean 512Mi?"],
  [inPod({ pod: { volumes: [] } }), "execute.pod.volumes: unknown key"],
  [inPod({ pod: { spec: { hostPID: true } } }), "execute.pod.spec.hostPID: cannot be turned on"],
  [inPod({ pod: { spec: { containers: [{ name: "worker", command: ["a"] }] } } }), "Use `execute.command`"],
  [execute({ node_selector: { a: "b" } }), "execute.node_selector: only applies with `type: kubernetes`"],
  [execute({ command: ["a", "b"] }), "execute.command: must be one executable, not a list"],
])("a mistake gets one error with its place (%#)", (files, message) => {
  expect(load(files).errors).toEqual([expect.stringContaining(message)]);
});

const script = [{ type: "shell", command: "true" }];

test.each([
  [{}, {}, true],
  [{}, { on_start: script }, true],
  [{}, { on_result: { merged: script } }, false],
  [{ keep: ["*.log"] }, {}, false],
  [{ verify: "true" }, {}, false],
  [{ checkout: true }, {}, false],
  [{ working_directory: "{workspace.base_dir}/shared" }, {}, false],
])("a workspace is left in the pod only if nothing needs it (%#)", (keys, top, expected) => {
  const { config } = load(inPod(keys, top));
  expect(isWorkspaceDisposable({ workflow: config.workflows.w, workspace: config.workspace })).toBe(expected);
});
