// What every executor does with a plan before it starts anything.
import { mkdirSync, statSync } from "node:fs";
import { join } from "node:path";
import type { LaunchPlan } from "../../domain/ports/executor.ts";
import { FILES } from "./data-layout.ts";
import { makePrivateDir } from "./local-files.ts";

export const TOO_LONG =
  "its arguments or environment are too long for the system; read long text from the context file";

export function prepareWorkspace(jobDir: string, workspace: LaunchPlan["workspace"]): string {
  if (workspace?.ifMissing === "create") {
    mkdirSync(workspace.path, { recursive: true });
    return workspace.path;
  }
  if (workspace && statSync(workspace.path, { throwIfNoEntry: false })?.isDirectory()) return workspace.path;
  if (workspace?.ifMissing === "fail") {
    throw new Error(`the working directory ${workspace.path} does not exist; create it, or set create_directory: true`);
  }
  const scratch = join(jobDir, FILES.scratch);
  makePrivateDir(scratch);
  return scratch;
}

/** Node's own error for this would quote the value. */
export function nulProblem(env: Record<string, string>, args: string[]): string | null {
  const variable = Object.entries(env).find(([, value]) => value.includes("\0"))?.[0];
  const argument = args.findIndex((value) => value.includes("\0"));
  if (variable === undefined && argument === -1) return null;
  const what = variable === undefined ? `argument ${argument + 1}` : `the variable ${variable}`;
  return `${what} holds a NUL character, which cannot be passed to a program`;
}
