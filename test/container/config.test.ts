import { expect, test } from "vitest";
import { load, settings, workflow } from "../config/directory.ts";

const container = (keys = {}) => workflow({ execute: { type: "container", image: "node:26", ...keys } });
const mount = (source: string, target = "/m") => ({ source, target, mode: "ro" });
const mounting = (...mounts) => container({ mounts });
const executeOf = (files) => load(files).config.workflows.w.execute;

test("an image alone runs its own command on Docker, in /work, with a pid limit", () => {
  expect(executeOf(container())).toMatchObject({
    command: "",
    args: [],
    container: {
      engine: "docker",
      pull: "missing",
      mounts: [{ inWorkspace: true, source: ".", target: "/work", readOnly: false }],
      workdir: "/work",
      memoryBytes: null,
      pids: 4096,
      user: null,
      network: "default",
    },
  });
});

test("the engine comes from the workflow, or else from config.yaml", () => {
  const podman = settings({ container: { engine: "podman" } });
  expect(executeOf({ ...podman, ...container() }).container.engine).toBe("podman");
  expect(executeOf({ ...podman, ...container({ engine: "docker" }) }).container.engine).toBe("docker");
});

test("numbers may be written as text or not, and the workspace may be mounted elsewhere", () => {
  const mounts = [mount("{workspace.path}/", "/src"), mount("{workspace.path}/a//b", "/work"), mount("./ref")];
  const { container: resolved } = executeOf(
    container({ mounts, user: 1000, resources: { memory: "1.5G", cpus: "0.5" } }),
  );
  expect(resolved).toMatchObject({ workspaceTarget: "/src", workdir: "/src", user: "1000", cpus: 0.5 });
  expect(resolved.memoryBytes).toBe(1.5 * 1024 ** 3);
  expect(resolved.mounts.map(({ source }) => source)).toEqual([".", "a/b", expect.stringMatching(/^\/.*\/ref$/)]);
});

test.each([
  ["image: is missing", container({ image: undefined })],
  ["image: must be an image's name", container({ image: "--privileged" })],
  ["command: must be a list", container({ command: "npm" })],
  ["args: does not apply", container({ args: ["x"] })],
  ["takes only one of", container({ command: ["x"], agent: { name: "claude", prompt: "Go" } })],
  ["network: must be", container({ network: "container:other" })],
  ["user: must be", container({ user: "-x" })],
  ["memory: is 512 bytes", container({ resources: { memory: 512 } })],
  ["memory: must be an amount", container({ resources: { memory: "4Gi" } })],
  ["cpus: must be a number above zero", container({ resources: { cpus: "0.0" } })],
  ["limits: only applies with `type: kubernetes`", container({ resources: { limits: {} } })],
  ["workdir: must be an absolute path", container({ workdir: "src" })],
  ["DOCKER_HOST: the container engine itself reads", container({ secrets: { DOCKER_HOST: { env: "X" } } })],
  ["source: must stay in the workspace", mounting(mount("{workspace.path}/a/../.."))],
  ["source: takes one placeholder only", mounting(mount("/cache/{item.title}"))],
  ["source: must not hold a comma", mounting(mount("/a,target=/b"))],
  ['source: "~" is not expanded', mounting(mount("~/.ssh"))],
  ["target: must be a folder below /", mounting(mount("/a", "/"))],
  ["target: must not be in /adispatch", mounting(mount("/a", "/adispatch"))],
  ["target: is where the workspace goes", mounting(mount("/a", "/work"))],
  ['target: "/m" is used twice', mounting(mount("/a"), mount("/b"))],
  ["mounts: only applies with `type: container`", workflow({ execute: { command: "x", mounts: [] } })],
])("refused: %s", (message, files) => {
  expect(load(files).errors).toEqual([expect.stringContaining(message)]);
});
