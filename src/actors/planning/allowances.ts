// Tells each workflow whether a usage limit, a budget or the hour holds it back.
import { isDeepStrictEqual } from "node:util";
import type { Workflow } from "../../domain/config/types.ts";
import { type Allowance, allowanceOf, type CredentialPause, credentialsOf, pauseOn } from "../../domain/restraints.ts";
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

export function currentAllowance(core: Core, workflow: Workflow): Allowance {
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

export function judgeAllowances(core: Core): void {
  for (const workflow of Object.values(core.config.workflows)) judgeAllowance(core, workflow);
}
