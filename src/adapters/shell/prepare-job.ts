import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Job, LaunchPlan } from "../../domain/ports/executor.ts";
import { type DataLayout, FILES } from "../shared/data-layout.ts";
import { writeTokenFile } from "../shared/job-files.ts";
import { nulProblem, prepareWorkspace } from "../shared/launch-checks.ts";
import { PRIVATE_FILE, replaceFile } from "../shared/local-files.ts";
import { writePlanFiles } from "../shared/plan-files.ts";
import { type Environment, passesPrivately } from "./environment.ts";
import { findCommand } from "./find-command.ts";

export type PreparedJob = { argv: string[]; env: Environment; cwd: string } | { problem: string };

/** Writes what the job expects to find. In a folder that is not new, an earlier launch's job may be reading it. */
export function prepareJob(
  layout: DataLayout,
  job: Job,
  isNew: boolean,
  plan: LaunchPlan,
  base: Environment,
): PreparedJob {
  const jobDir = layout.jobDir(job);
  const cwd = prepareWorkspace(jobDir, plan.workspace);
  const contextFile = join(jobDir, FILES.context);
  const resultFile = join(jobDir, FILES.result);
  const context = `${JSON.stringify(plan.context, null, 2)}\n`;
  if (isNew) writeFileSync(contextFile, context, { mode: PRIVATE_FILE });
  else {
    rmSync(resultFile, { recursive: true, force: true });
    replaceFile(contextFile, context);
  }
  if (plan.stopsOnInterrupt) writeFileSync(join(jobDir, FILES.interrupt), "", { mode: PRIVATE_FILE });

  const secrets = plan.secrets.map((secret): [string, string] =>
    secret.delivery === "env" ? [secret.name, secret.value] : [`${secret.name}_FILE`, writeTokenFile(jobDir, secret)],
  );
  const { bin, textOf } = writePlanFiles(layout, jobDir, plan);
  const env = {
    ...base,
    ...Object.fromEntries(Object.entries(plan.env).map(([name, value]) => [name, textOf(value)])),
    ...Object.fromEntries(secrets),
    ADISPATCH_CONTEXT_FILE: contextFile,
    ADISPATCH_RESULT_FILE: resultFile,
    ADISPATCH_WORKSPACE: cwd,
  };
  if (bin) env.PATH = `${bin}:${env.PATH}`;

  const exposed = plan.secrets.find(({ name, delivery }) => delivery === "env" && !passesPrivately(name));
  if (exposed) return { problem: `the secret ${exposed.name} has a name that shells reserve; rename it` };
  return prepareCommand({ command: plan.command, args: plan.args.map(textOf) }, env, cwd);
}

export function prepareCommand(
  { command, args }: { command: string; args: string[] },
  env: Environment,
  cwd: string,
): PreparedJob {
  const found = findCommand(command, env.PATH, cwd);
  if ("problem" in found) return found;
  const problem = nulProblem(env, args);
  return problem ? { problem } : { argv: [found.path, ...args], env, cwd };
}
