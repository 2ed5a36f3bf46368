// What each kind of job is launched with.
import { answerSchema, promptOf, taskOf } from "../../domain/agent-talk.ts";
import type { Agent, Program } from "../../domain/config/types.ts";
import { actionContext, briefingContext, runVariables, workerContext } from "../../domain/context-files.ts";
import { activityText } from "../../domain/follow-ups.ts";
import { asWorkerSeesIt, isWorkspaceDisposable, stateDirOf } from "../../domain/isolation.ts";
import type { LaunchPlan } from "../../domain/ports/executor.ts";
import { type ActionRecord, iso } from "../../domain/records.ts";
import type { TemplateValues } from "../../domain/template-values.ts";
import { renderTemplate } from "../../domain/template.ts";
import type { RunEntry } from "../books/run-book.ts";
import type { Core } from "../core.ts";
import { forgeOf } from "./checkout-and-delivery.ts";
import { GIT_TOKEN, issueSecrets, secretsOf } from "./secrets.ts";
import { actionValues, blockOf, subjectOf, valuesOf } from "./subject.ts";
import { workLogOf } from "./work-reports.ts";

const SCRIPT_LOG_BYTES = 10 * 1024 * 1024;
const LEAST_BUDGET_USD = 0.01;

type Invocation = Pick<LaunchPlan, "command" | "args"> &
  Partial<Pick<LaunchPlan, "env" | "files" | "stdin" | "stateDir" | "stopsOnInterrupt">>;

export async function stepPlan(core: Core, run: RunEntry): Promise<LaunchPlan> {
  const { workflow, maxLogBytes } = run.definition;
  const { execute } = workflow;
  const record = asWorkerSeesIt({ ...run.record, startedAt: run.record.startedAt ?? iso(core.clock.now()) }, execute);
  const { workspacePath, step } = run.record;
  if (!workspacePath || !step) throw new Error("its workspace was never fixed");
  const values = valuesOf(core, run, { run: record });
  const secrets = secretsOf(run, null);
  const invocation = invocationOf(core, run, values);
  const git = GIT_TOKEN in secrets ? core.checkouts.tokenHelpers(GIT_TOKEN, forgeOf(core, run).remoteUrl()) : null;
  const briefing = briefingContext(record, run.document("activity")?.followUp ?? [], run.document("failedCheck"));
  const isOneOfMany = execute.setup || execute.verify || step.round > 1;
  return {
    ...invocation,
    ...((git || invocation.files) && { files: { ...git?.files, ...invocation.files } }),
    ...(isOneOfMany && { heading: `== ${step.kind}${step.round > 1 ? ` (round ${step.round})` : ""} ==` }),
    // An adapter reads the stream on the strength of its own variables, such as the time zone.
    env: { ...git?.env, ...environmentOf(run, execute, values), ...invocation.env },
    context: { ...workerContext(record, subjectOf(run)), ...briefing },
    workspace: {
      path: workspacePath,
      ifMissing: execute.createDirectory ? "create" : "fail",
      disposable: isWorkspaceDisposable(run.definition),
    },
    maxLogBytes,
    secrets: await issueSecrets(core, run, secrets),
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
    secrets: await issueSecrets(core, run, config.secrets),
    context: actionContext(run.record, subjectOf(run), action, facts),
    workspace: startedAt && workspacePath ? { path: workspacePath, ifMissing: "scratch" } : null,
    maxLogBytes: SCRIPT_LOG_BYTES,
  };
}

function invocationOf(core: Core, run: RunEntry, values: TemplateValues): Invocation {
  const { execute } = run.definition.workflow;
  const { step, command } = run.record;
  const script = step?.kind === "setup" ? execute.setup : step?.kind === "verify" ? execute.verify : null;
  if (script) return { command: script.command, args: script.args.map((arg) => renderTemplate(arg, values)) };
  return execute.agent ? agentInvocation(core, run, execute.agent, values) : (command ?? execute);
}

function agentInvocation(core: Core, run: RunEntry, agent: Agent, values: TemplateValues): Invocation {
  const { execute, hooks, budget } = run.definition.workflow;
  const { record } = run;
  const { resumed } = workLogOf(run);
  const activity = run.document("activity");
  const isolated = execute.type !== "shell";
  const left = budget.perRunUsd === null ? null : budget.perRunUsd - (record.usage.costUsd ?? 0);
  const command = core.agents[agent.name].command({
    agent,
    answerSchema: answerSchema(Object.keys(hooks)),
    sessionId: resumed?.sessionId ?? null,
    // The CLI counts at its own prices, which are not the ones that apply if the workflow names others.
    maxCostUsd: left === null || agent.price ? null : Math.max(left, LEAST_BUDGET_USD),
    variables: [...Object.keys(execute.env), ...Object.keys(execute.secrets)],
    isolated,
  });
  const stdin = promptOf({
    task: taskOf(agent.prompt, { ...values, "item.comments": activity?.comments }),
    resumes: resumed !== null,
    afterLimit: !!record.step?.afterLimit,
    followUp: activity?.followUp.length ? activityText(activity.followUp) : null,
    failedCheck: run.document("failedCheck"),
  });
  return { ...command, stdin, ...(isolated && { stateDir: stateDirOf(record) }) };
}

function environmentOf(run: RunEntry, { env }: Program, values: TemplateValues): Record<string, string> {
  const configured = Object.entries(env).map(([name, template]) => [name, renderTemplate(template, values)]);
  return { ...Object.fromEntries(configured), ...runVariables(run.record, subjectOf(run)) };
}
