import { chmodSync, readdirSync } from "node:fs";
import { join, posix } from "node:path";
import type { ContainerSettings } from "../../domain/config/types.ts";
import { steersEngine } from "../../domain/isolation.ts";
import type { LaunchPlan, LaunchValue } from "../../domain/ports/executor.ts";
import { type DataLayout, FILES } from "../shared/data-layout.ts";
import { writeTokenFile } from "../shared/job-files.ts";
import { nulProblem, prepareWorkspace } from "../shared/launch-checks.ts";
import { makePrivateDir, PRIVATE_FILE, replaceFile, statOf } from "../shared/local-files.ts";
import { writePlanFiles } from "../shared/plan-files.ts";
import type { ContainerJob } from "./container-job.ts";
import { type Bind, checkWorkspace, resolveMounts } from "./mounts.ts";
import { INSIDE } from "./wrapper.ts";

export interface PreparedJob {
  /** Empty for the image's own command. */
  argv: string[];
  env: Record<string, string>;
  binds: Bind[];
  hasPrograms: boolean;
}

/** A container's own `user` has to read what it is given. The private folder above keeps this machine's users out. */
export const givenFileMode = ({ user }: ContainerSettings) => (user === null ? PRIVATE_FILE : 0o644);

/** Writes what the job expects to find. Throws with the reason if it cannot be run. */
export function prepareJob(
  layout: DataLayout,
  { dir, outDir, spoolDir }: ContainerJob,
  settings: ContainerSettings,
  plan: LaunchPlan,
): PreparedJob {
  if (plan.workspace) checkWorkspace(plan.workspace.path, layout.root);
  const binds = resolveMounts(settings.mounts, prepareWorkspace(dir, plan.workspace), layout.root);
  const own = new Map<string, Bind>();
  const bind = (source: string, target: string, readOnly: boolean) => own.set(target, { source, target, readOnly });

  for (const folder of [outDir, spoolDir]) makePrivateDir(folder);
  bind(outDir, INSIDE.out, false);
  bind(spoolDir, INSIDE.spool, false);
  replaceFile(join(dir, FILES.context), `${JSON.stringify(plan.context, null, 2)}\n`);

  const written = writePlanFiles(layout, dir, plan);
  const textOf = (value: LaunchValue) => {
    if (typeof value === "string") return value;
    if ("file" in value) return posix.join(INSIDE.given, value.file);
    bind(written.textOf(value), INSIDE.state, false);
    return INSIDE.state;
  };
  const secrets = plan.secrets.map((secret) => {
    if (secret.delivery === "env") return [secret.name, secret.value];
    writeTokenFile(dir, secret, givenFileMode(settings));
    return [`${secret.name}_FILE`, posix.join(INSIDE.tokens, secret.name)];
  });
  const env = {
    ...Object.fromEntries(Object.entries(plan.env).map(([name, value]) => [name, textOf(value)])),
    ...Object.fromEntries(secrets),
    ADISPATCH_CONTEXT_FILE: INSIDE.context,
    ADISPATCH_RESULT_FILE: posix.join(INSIDE.out, FILES.result),
    ADISPATCH_WORKSPACE: settings.workspaceTarget,
  };
  const args = plan.args.map(textOf);
  for (const kind of ["context", "tokens", "given", "stdin"] as const) {
    if (statOf(join(dir, FILES[kind]))) bind(join(dir, FILES[kind]), INSIDE[kind], true);
  }
  if (settings.user !== null) own.forEach(openToAnyUser);

  const exposed = plan.secrets.find(({ name, delivery }) => delivery === "env" && steersEngine(name));
  if (exposed) throw new Error(`the secret ${exposed.name} has a name that the container engine reads; rename it`);
  const problem = nulProblem(env, args);
  if (problem) throw new Error(problem);
  const argv = plan.command === "" ? [] : [plan.command, ...args];
  return { argv, env, binds: [...binds, ...own.values()], hasPrograms: written.bin !== null };
}

function openToAnyUser({ source, readOnly }: Bind): void {
  // Not what is in it: an earlier worker may have left symlinks in a state folder.
  if (!readOnly) return chmodSync(source, 0o777);
  const below = statOf(source)?.isDirectory() ? readdirSync(source, { recursive: true, encoding: "utf8" }) : [];
  for (const path of [source, ...below.map((name) => join(source, name))]) {
    chmodSync(path, (statOf(path)?.mode ?? 0) & 0o100 ? 0o755 : 0o644);
  }
}
