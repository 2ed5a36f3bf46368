import { unevaluatedChecks } from "../planning/checks.ts";
import { checkFilter, checkTrust, type Examination, guarded, hasBeenRearmed } from "../planning/examine.ts";
import type { Verdict } from "../planning/lane.ts";
import { itemHold, obstacleTo, type Pretended, restVerdict } from "../planning/obstacles.ts";

/**
 * What the planner would decide on the candidate, without running a script or changing anything. Reasons that lie with
 * the item come before those that time will take away, such as a backoff or a full pool.
 */
export async function forecast(examination: Examination, pretended: Pretended): Promise<Verdict> {
  const { core, lane, candidate } = examination;
  const { workflow } = lane;
  const { item } = candidate;
  const stillResting = async () => {
    const resting = restVerdict(core, workflow, item.key);
    return resting && !(await hasBeenRearmed(examination)) ? resting : null;
  };
  const lastingHold = () => {
    const hold = itemHold(core, workflow, item);
    return hold?.decision === "backoff" ? null : hold;
  };
  const objection =
    (await guarded(
      async () =>
        (await checkFilter(examination)) ?? lastingHold() ?? (await stillResting()) ?? (await checkTrust(examination)),
    )) ?? obstacleTo(core, workflow, item, pretended);
  if (objection) return objection;

  pretended.total++;
  pretended.bySource.set(item.sourceId, (pretended.bySource.get(item.sourceId) ?? 0) + 1);
  candidate.shellFilter = unevaluatedChecks(workflow, "shell_filter")[0] ?? null;
  candidate.itemConditions = unevaluatedChecks(workflow, "item");
  const hasScripts = workflow.shellFilter || workflow.conditions.item.length + workflow.conditions.workflow.length > 0;
  return hasScripts
    ? {
        decision: "pending_checks",
        reason: "it starts if the workflow's scripts say yes; they are not run for this answer",
      }
    : { decision: "would_start", reason: null };
}
