// Who gets a freed slot: first the runs that waited out a limit, then cron slots that are owed, then items.
import type { RunRecord } from "../../domain/records.ts";
import { pauseReason } from "../../domain/restraints.ts";
import { runAt } from "../addresses.ts";
import { type Core, settingsOf } from "../core.ts";
import { pauseFor } from "./allowances.ts";
import { gateReason, limitObstacle, workflowObstacle } from "./obstacles.ts";
import { cuePlanning } from "./proposals.ts";
import { offerCatchUp } from "./slots.ts";

export function offerCapacity(core: Core): void {
  for (const run of inOrder(core, [...core.ledger.waitingRuns.values()])) {
    if (!whyItWaits(core, run)) core.host.send(runAt(run.id), { type: "slot.granted" });
  }
  offerCatchUp(core);
  cuePlanning(core);
}

export function whyItWaits(core: Core, run: RunRecord): string | null {
  const reserved = core.runs.get(run.id).definition.workflow;
  const pause = pauseFor(core, reserved);
  if (pause) return pauseReason(pause);
  const current = core.config.workflows[run.workflowId];
  // A person asked for a manual run, so only what would make it fail or overfill the machine holds it.
  if (current && run.triggerType !== "manual")
    return workflowObstacle(core, current, { keepsNoSlot: true })?.reason ?? null;
  return gateReason(core) ?? limitObstacle(core, current ?? reserved, 0)?.reason ?? null;
}

function inOrder(core: Core, runs: RunRecord[]): RunRecord[] {
  const priorityOf = ({ workflowId }: RunRecord) => {
    const workflow = core.config.workflows[workflowId];
    return workflow ? settingsOf(core, workflow).priority : 0;
  };
  return runs.sort((a, b) => priorityOf(b) - priorityOf(a) || (a.id < b.id ? -1 : 1));
}
