import { posix } from "node:path";
import { ISOLATED_WORKSPACE, steersEngine } from "../../isolation.ts";
import { flatResourceProblem } from "../flat-resources.ts";
import type { Place } from "../place.ts";
import type { WrittenExecute } from "../schema/execute.ts";
import type { ContainerMount, ContainerSettings } from "../types.ts";
import type { WorkflowContext } from "./context.ts";
import { pathFrom, refuseKeys, refuseRepeats } from "./values.ts";

const OWN_KEYS = ["engine", "pull", "mounts", "workdir", "user", "network"] as const;
const RESOURCE_KEYS = ["memory", "cpus", "pids"] as const;
const WORKSPACE = "{workspace.path}";
const DEFAULT_PIDS = 4096;
const UNITS = "bkmg";
/** Docker's floor. */
const LEAST_MEMORY_BYTES = 6 * 1024 ** 2;

export function resolveContainer(
  written: WrittenExecute,
  at: Place,
  context: WorkflowContext,
): ContainerSettings | undefined {
  const { resources = {} } = written;
  if (written.type !== "container") {
    refuseKeys(written, [...OWN_KEYS], at, "only applies with `type: container`.");
    for (const key of RESOURCE_KEYS) {
      const problem = written.type === "kubernetes" ? flatResourceProblem(key) : "only applies with `type: container`.";
      refuseKeys(resources, [key], at.key("resources"), problem);
    }
    return undefined;
  }
  for (const name of Object.keys(written.secrets ?? {}).filter(steersEngine)) {
    at.key("secrets", name).error("the container engine itself reads a variable of this name. Choose another.");
  }

  const all = (written.mounts ?? []).map(({ source, target, mode }, index): ContainerMount => ({
    ...resolveSource(source.trim(), at.key("mounts", index, "source"), context),
    target: insidePath(target, at.key("mounts", index, "target")),
    readOnly: mode === "ro",
  }));
  const targetAt = (index: number) => at.key("mounts", index, "target");
  const targets = all.map(({ target }) => target);
  refuseRepeats(targets, targetAt);
  const workspace = all.find(({ inWorkspace, source }) => inWorkspace && source === ".");
  if (!workspace && targets.includes(ISOLATED_WORKSPACE)) {
    targetAt(targets.indexOf(ISOLATED_WORKSPACE)).error(
      `is where the workspace goes. Choose another, or mount ${WORKSPACE} elsewhere.`,
    );
  }
  const usual = { inWorkspace: true, source: ".", target: ISOLATED_WORKSPACE, readOnly: false };
  const workspaceTarget = (workspace ?? usual).target;

  return {
    engine: written.engine ?? context.containerEngine,
    image: written.image ?? "",
    pull: written.pull ?? "missing",
    mounts: workspace ? all : [usual, ...all],
    workspaceTarget,
    workdir: written.workdir ? insidePath(written.workdir, at.key("workdir")) : workspaceTarget,
    memoryBytes: resources.memory === undefined ? null : memoryBytes(resources.memory, at.key("resources", "memory")),
    cpus: resources.cpus === undefined ? null : Number(resources.cpus),
    pids: resources.pids ?? DEFAULT_PIDS,
    user: written.user === undefined ? null : String(written.user),
    network: written.network ?? "default",
  };
}

function resolveSource(source: string, at: Place, { configDir }: WorkflowContext) {
  const inWorkspace = source === WORKSPACE || source.startsWith(`${WORKSPACE}/`);
  const path = inWorkspace ? source.slice(WORKSPACE.length) : source;
  if (/[{}]/.test(path)) at.error(`takes one placeholder only: ${WORKSPACE}, as the first part of the path.`);
  else if (inWorkspace && path.split("/").includes("..")) at.error('must stay in the workspace. Remove the "..".');
  else if (/^~(\/|$)/.test(path)) at.error('"~" is not expanded. Write the whole path.');
  else checkCharacters(path, at);
  return { inWorkspace, source: inWorkspace ? posix.relative("/", `/${path}`) || "." : pathFrom(configDir, path) };
}

function insidePath(path: string, at: Place): string {
  const clean = posix.resolve("/", path);
  if (clean === "/") at.error("must be a folder below /.");
  else if (clean !== path) at.error(`must be an absolute path in its plainest form, such as ${clean}.`);
  else if (`${path}/`.startsWith("/adispatch/")) at.error("must not be in /adispatch, which holds the job's files.");
  else checkCharacters(path, at);
  return path;
}

function checkCharacters(path: string, at: Place): void {
  if (/[,"\n]/.test(path) || path.includes("\0")) at.error("must not hold a comma, a double quote or a line break.");
}

function memoryBytes(written: string | number, at: Place): number {
  const text = String(written).toLowerCase();
  const amount = Number.parseFloat(text);
  const bytes = Math.round(amount * 1024 ** Math.max(0, UNITS.indexOf(text.slice(-1))));
  if (bytes < LEAST_MEMORY_BYTES) at.error(`is ${bytes} bytes, and a container needs 6m. Write it like 512m or 4g.`);
  return bytes;
}
