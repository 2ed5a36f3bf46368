// What differs for a worker that does not run beside the daemon.
import type { Execute } from "./config/types.ts";
import type { RunDefinition, RunRecord } from "./records.ts";

export const ISOLATED_WORKSPACE = "/work";

/** The run with its workspace where its worker sees it, for templates and the context file. */
export function asWorkerSeesIt(run: RunRecord, execute: Execute): RunRecord {
  return execute.type === "shell"
    ? run
    : { ...run, workspacePath: execute.container?.workspaceTarget ?? ISOLATED_WORKSPACE };
}

/** An agent's conversations are shared by one workflow's runs on one item. */
export function stateDirOf({ id, workflowId, sourceItemKey }: RunRecord): string {
  return `${workflowId}.${sourceItemKey?.replace(":", ".") ?? id}`;
}

/** Whether Docker's or Podman's client reads this variable, so that a container's value cannot travel through it. */
export function steersEngine(name: string): boolean {
  return (
    /^(PATH|HOME|LANG|TZ|USER|LOGNAME|TMPDIR|DBUS_SESSION_BUS_ADDRESS|REGISTRY_AUTH_FILE|SSH_AUTH_SOCK)$/.test(name) ||
    /^(GO(DEBUG|GC|MAXPROCS|MEMLIMIT|TRACEBACK|RACE|EXPERIMENT)|STORAGE_(DRIVER|OPTS))$/.test(name) ||
    /^(LD|DYLD|SSL_CERT|DOCKER|CONTAINERS?|PODMAN|XDG)_|_(PROXY|proxy)$/.test(name)
  );
}

/** Whether no step, hook, later run or user's setting asks for what the worker leaves in its workspace. */
export function isWorkspaceDisposable({ workflow: { execute, hooks }, workspace }: RunDefinition): boolean {
  const hasScripts = Object.entries(hooks).some(
    ([hook, actions]) => hook !== "on_start" && actions?.some(({ type }) => type === "shell"),
  );
  const isShared = !execute.workingDirectory.includes("{run.id}");
  const hasMoreToDo = execute.agent || execute.checkout || execute.setup || execute.verify || execute.keep.length > 0;
  return !(hasScripts || isShared || hasMoreToDo || workspace.cleanup === "never");
}
