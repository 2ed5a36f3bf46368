// Who gets a freed slot: first the runs that waited out a limit, then cron slots that are owed, then items.
import type { RunRecord } from "../../domain/records.ts";
import { runAt } from "../addresses.ts";
import { type Core, settingsOf } from "../core.ts";
import { whyItWaits } from "./obstacles.ts";
import { cuePlanning } from "./proposals.ts";
import { offerCatchUp } from "./slots.ts";

export function offerCapacity(core: Core): void {
  for (const run of inOrder(core, [...core.ledger.waitingRuns.values()])) {
    const obstacle = whyItWaits(core, run);
    const statusMessage = obstacle && `Waiting: ${obstacle.reason}`;
    if (!obstacle) core.host.send(runAt(run.id), { type: "slot.granted" });
    else if (statusMessage !== run.statusMessage) core.runs.get(run.id).patch({ statusMessage });
  }
  offerCatchUp(core);
  cuePlanning(core);
}

function inOrder(core: Core, runs: RunRecord[]): RunRecord[] {
  const priorityOf = ({ workflowId }: RunRecord) => {
    const workflow = core.config.workflows[workflowId];
    return workflow ? settingsOf(core, workflow).priority : 0;
  };
  return runs.sort((a, b) => priorityOf(b) - priorityOf(a) || (a.id < b.id ? -1 : 1));
}
