import { chmodSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import type { LaunchPlan, LaunchValue } from "../../domain/ports/executor.ts";
import { type DataLayout, FILES } from "./data-layout.ts";
import { makePrivateDir, replaceFile } from "./local-files.ts";

/** Writes a plan's `files` and `stdin`. Gives the folder for PATH, if any, and the text of each `LaunchValue`. */
export function writePlanFiles(layout: DataLayout, jobDir: string, plan: LaunchPlan) {
  const root = join(jobDir, FILES.given);
  const pathOf = (name: string) => {
    const path = join(root, name);
    if (!path.startsWith(root + sep)) throw new Error(`${JSON.stringify(name)} is no name for a job's file.`);
    return path;
  };

  let bin: string | null = null;
  for (const [name, content] of Object.entries(plan.files ?? {})) {
    const path = pathOf(name);
    makePrivateDir(dirname(path));
    replaceFile(path, content);
    if (!name.startsWith("bin/")) continue;
    chmodSync(path, 0o700);
    bin = pathOf("bin");
  }
  if (plan.stdin) replaceFile(join(jobDir, FILES.stdin), plan.stdin);

  const textOf = (value: LaunchValue): string => {
    if (typeof value === "string") return value;
    if ("file" in value) return pathOf(value.file);
    const dir = plan.stateDir === undefined ? join(jobDir, FILES.ownState) : layout.stateDir(plan.stateDir);
    makePrivateDir(dir);
    return dir;
  };
  return { bin, textOf };
}
