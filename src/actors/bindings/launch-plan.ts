import type { Program } from "../../domain/config/types.ts";
import { actionContext, runVariables, workerContext } from "../../domain/context-files.ts";
import type { IssuedSecret } from "../../domain/ports/credentials.ts";
import type { LaunchPlan } from "../../domain/ports/executor.ts";
import { type ActionRecord, iso } from "../../domain/records.ts";
import type { TemplateValues } from "../../domain/template-values.ts";
import { renderTemplate, renderWorkingDirectory } from "../../domain/template.ts";
import type { RunEntry } from "../books/run-book.ts";
import type { Core } from "../core.ts";
import { actionValues, blockOf, secretScopeOf, subjectOf, valuesOf } from "./subject.ts";

const SCRIPT_LOG_BYTES = 10 * 1024 * 1024;
const REVOKE_PATIENCE_MS = 3_000;

/** Fixes the workspace and the arguments before the launch is committed, since a template may hold the time. */
export function prepareWorker(core: Core, run: RunEntry): void {
  if (run.record.command) return;
  const { execute } = run.definition.workflow;
  const aboutToStart = { ...run.record, startedAt: iso(core.clock.now()) };
  const workspacePath = renderWorkingDirectory(execute.workingDirectory, valuesOf(core, run, { run: aboutToStart }));
  const values = valuesOf(core, run, { run: { ...aboutToStart, workspacePath } });
  const args = execute.args.map((arg) => renderTemplate(arg, values));
  run.patch({ workspacePath, command: { command: execute.command, args } });
}

export async function workerPlan(core: Core, run: RunEntry): Promise<LaunchPlan> {
  const { workflow, maxLogBytes } = run.definition;
  const secrets = await issueSecrets(core, run, workflow.execute);
  const record = { ...run.record, startedAt: iso(core.clock.now()) };
  const { command, workspacePath } = record;
  if (!command || !workspacePath) throw new Error("its command was never prepared");
  return {
    ...command,
    env: environmentOf(run, workflow.execute, valuesOf(core, run, { run: record })),
    secrets,
    context: workerContext(record, subjectOf(run)),
    workspace: { path: workspacePath, ifMissing: workflow.execute.createDirectory ? "create" : "fail" },
    maxLogBytes,
  };
}

export async function scriptPlan(
  core: Core,
  run: RunEntry,
  action: ActionRecord,
  signal: AbortSignal,
): Promise<LaunchPlan> {
  const { config } = action;
  if (config.type !== "shell") throw new Error(`action ${action.name} is no script`);
  const values = await actionValues(core, run, action, signal);
  const { startedAt, workspacePath } = run.record;
  const { baseDir } = run.definition.workspace;
  const facts = { baseDir, result: run.document("result"), block: blockOf(core, run, action) };
  return {
    command: config.command,
    args: config.args.map((arg) => renderTemplate(arg, values)),
    env: environmentOf(run, config, values),
    secrets: await issueSecrets(core, run, config),
    context: actionContext(run.record, subjectOf(run), action, facts),
    workspace: startedAt && workspacePath ? { path: workspacePath, ifMissing: "scratch" } : null,
    maxLogBytes: SCRIPT_LOG_BYTES,
  };
}

function environmentOf(run: RunEntry, { env }: Program, values: TemplateValues): Record<string, string> {
  const configured = Object.entries(env).map(([name, template]) => [name, renderTemplate(template, values)]);
  return { ...Object.fromEntries(configured), ...runVariables(run.record, subjectOf(run)) };
}

async function issueSecrets(core: Core, run: RunEntry, { secrets }: Program): Promise<IssuedSecret[]> {
  const issued: IssuedSecret[] = [];
  try {
    for (const [name, secret] of Object.entries(secrets)) {
      issued.push(await core.credentials.issue(name, secret, secretScopeOf(run)));
    }
    return issued;
  } catch (error) {
    await revokeSecrets(core, run, issued);
    throw error;
  }
}

/** Best effort: a token that cannot be revoked runs out within the hour, which is no reason to hold up the run. */
export async function revokeSecrets(core: Core, run: RunEntry, secrets: IssuedSecret[]): Promise<void> {
  const { clock, credentials, logger } = core;
  const alive = secrets.filter(({ mintedBy, expiresAt }) => mintedBy && (expiresAt ?? Infinity) > clock.now());
  if (alive.length === 0) return;
  const revoked = alive.map((secret) =>
    credentials.revoke(secret, secretScopeOf(run)).catch((error: Error) => {
      logger.warn(`Could not revoke ${secret.name} of run ${run.record.id}: ${error.message}`, {
        runId: run.record.id,
      });
    }),
  );
  await new Promise<void>((resolve) => {
    const cancel = clock.at(clock.now() + REVOKE_PATIENCE_MS, resolve);
    void Promise.all(revoked).then(cancel).then(resolve);
  });
}
