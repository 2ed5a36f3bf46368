import type * as Api from "../../domain/api/replies.ts";
import type { Parameter, Workflow } from "../../domain/config/types.ts";
import { nextSlot } from "../../domain/cron.ts";
import { overridesOf } from "../../domain/overrides.ts";
import { type FiringRecord, iso } from "../../domain/records.ts";
import { workflowAt } from "../addresses.ts";
import { type Core, settingsOf } from "../core.ts";
import { restraintOn } from "../planning/allowances.ts";
import { diagnose, planningSummary } from "./diagnosis.ts";

export async function describeWorkflows(core: Core, workflows: Workflow[]): Promise<Api.Workflow[]> {
  const scheduled = workflows.filter(({ trigger }) => trigger.type === "schedule");
  const lastFirings = await core.history.lastFirings(scheduled.map(({ id }) => id));
  return workflows.map((workflow) => describe(core, workflow, lastFirings.get(workflow.id) ?? null));
}

export async function describeWorkflow(core: Core, workflow: Workflow): Promise<Api.Workflow> {
  return (await describeWorkflows(core, [workflow]))[0] as Api.Workflow;
}

function describe(core: Core, workflow: Workflow, lastFiring: FiringRecord | null): Api.Workflow {
  const { id, name, file, trigger, identity, execute, conditions, shellFilter } = workflow;
  const { enabled, priority, maxConcurrent } = settingsOf(core, workflow);
  const secrets = Object.keys(execute.secrets);
  return {
    id,
    name,
    file,
    enabled,
    priority,
    maxConcurrent,
    configured: { enabled: workflow.enabled, priority: workflow.priority, maxConcurrent: workflow.maxConcurrent },
    maxConcurrentPerSource: workflow.maxConcurrentPerSource,
    overrides: overridesOf(core.system.overrides, id),
    trigger,
    identity,
    activeRuns: core.ledger.slotsUsed(id),
    activeBlocks: core.ledger.blocksOf(id).length,
    restraint: restraintOn(core, workflow),
    budget: workflow.budget,
    parameters: Object.fromEntries(
      Object.entries(workflow.parameters).map(([key, each]) => [key, describeParameter(each)]),
    ),
    execute: {
      type: execute.type,
      command: execute.command,
      args: execute.args,
      workingDirectory: execute.workingDirectory,
      timeout: { maxDurationMs: execute.maxDurationMs, idleTimeoutMs: execute.idleTimeoutMs },
      secrets,
    },
    secrets,
    hasFilter: workflow.filter !== null,
    hasShellFilter: shellFilter !== null,
    conditions: { ...conditions, shellFilter },
    maxTechnicalFailures: workflow.retry.maxTechnicalFailures,
    cron: describeSchedule(core, workflow, lastFiring),
    lastPlanning: planningSummary(core, workflow),
  };
}

export async function describeWorkflowInDetail(core: Core, workflow: Workflow): Promise<Api.WorkflowDetail> {
  const { filter, hooks } = workflow;
  return { ...(await describeWorkflow(core, workflow)), diagnosis: diagnose(core, workflow), filter, hooks };
}

function describeParameter(parameter: Parameter): Api.Workflow["parameters"][string] {
  const { type, required, description, values, allowCustom, optionsFrom } = parameter;
  const choices = type === "enum" && { values, allowCustom, hasOptions: optionsFrom !== null };
  return { type, required, default: parameter.default, description, ...choices };
}

function describeSchedule(core: Core, workflow: Workflow, lastFiring: FiringRecord | null): Api.Workflow["cron"] {
  const { id, trigger } = workflow;
  if (trigger.type !== "schedule") return null;
  const context = core.host.snapshot(workflowAt(id))?.context;
  const now = core.clock.now();
  // While a slot is being decided, the actor has not looked for the next one yet.
  const isAhead = context?.slot === null && (context.nextSlot ?? 0) > now;
  const slot = isAhead ? context.nextSlot : context && nextSlot(trigger, Math.max(context.cursor, now));
  return {
    workflowId: id,
    cron: trigger.cron,
    timezone: trigger.timezone,
    enabled: settingsOf(core, workflow).enabled,
    nextSlot: slot ? iso(slot) : null,
    lastFiring,
    lastConditions: core.lastConditions.get(id) ?? [],
  };
}
