// What differs for a worker that does not run beside the daemon.
import type { Execute } from "./config/types.ts";
import type { RunDefinition, RunRecord } from "./records.ts";

export const ISOLATED_WORKSPACE = "/work";

/** The run with its workspace where its worker sees it, for templates and the context file. */
export function asWorkerSeesIt(run: RunRecord, execute: Execute): RunRecord {
  return execute.type === "shell" ? run : { ...run, workspacePath: ISOLATED_WORKSPACE };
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
