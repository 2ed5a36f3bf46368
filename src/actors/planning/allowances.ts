// Tells each workflow whether a usage limit, a budget or the hour holds it back.
import { isDeepStrictEqual } from "node:util";
import type { Workflow } from "../../domain/config/types.ts";
import {
  type Allowance,
  allowanceOf,
  budgetDay,
  type CredentialPause,
  credentialsOf,
  pauseOn,
  type Restraint,
} from "../../domain/restraints.ts";
import { workflowAt } from "../addresses.ts";
import type { Core } from "../core.ts";

export function credentialsFor(core: Core, workflow: Workflow): string[] {
  const { agent } = workflow.execute;
  return credentialsOf(workflow, agent ? core.agents[agent.name].loginVariables : []);
}

export function pauseFor(core: Core, workflow: Workflow): CredentialPause | undefined {
  const { pauses } = core.system;
  return pauses.length === 0 ? undefined : pauseOn(credentialsFor(core, workflow), pauses);
}

/** After a suspend or a clock step, the timer on which the actor is judged again rings seconds late. */
export function restraintOn(core: Core, workflow: Workflow): Restraint | null {
  const [told, now] = [core.allowances.get(workflow.id), core.clock.now()];
  const stillHolds = told && told.since <= now && now < (told.allowance.until ?? Infinity);
  return (stillHolds ? told.allowance : currentAllowance(core, workflow)).restraint;
}

function currentAllowance(core: Core, workflow: Workflow): Allowance {
  return allowanceOf(workflow, {
    config: core.config,
    pause: pauseFor(core, workflow),
    spentSince: (start, workflowId) => core.spend.spentSince(start, workflowId),
    now: core.clock.now(),
  });
}

export function judgeAllowance(core: Core, workflow: Workflow): void {
  const address = workflowAt(workflow.id);
  if (!core.host.isLive(address)) return;
  const allowance = currentAllowance(core, workflow);
  if (isDeepStrictEqual(allowance, core.host.snapshot(address)?.context.allowance)) return;
  core.host.send(address, { type: "allowance.judged", allowance });
}

/** One workflow's cost concerns the others only once the global budget is used up. */
export function judgeAfterCost(core: Core, workflowId: string): void {
  const { config, clock, spend } = core;
  const cap = config.budget.perDayUsd;
  if (cap !== null && spend.spentSince(budgetDay(config, clock.now()).start) >= cap) return judgeAllowances(core);
  const workflow = config.workflows[workflowId];
  if (workflow) judgeAllowance(core, workflow);
}

export function judgeAllowances(core: Core): void {
  for (const workflow of Object.values(core.config.workflows)) judgeAllowance(core, workflow);
}
