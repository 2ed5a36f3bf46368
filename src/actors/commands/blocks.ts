import { Refusal } from "../../domain/errors.ts";
import { type BlockRecord, iso } from "../../domain/records.ts";
import { blockPayload, saveBlock, scopeOf, tellRetryBlock } from "../bindings/retry-block.ts";
import { type Core, sourceIdsOf } from "../core.ts";
import { cuePlanning } from "../planning/proposals.ts";
import { type Reservation, reserve } from "../planning/reserve.ts";
import { committed, requireAccepting } from "./commit.ts";

/** Idempotent: a block that is already cleared is given back as it is. */
export async function clearBlock(
  core: Core,
  id: number,
  clearedBy: string,
): Promise<{ block: BlockRecord; runId: string | null }> {
  // An earlier clear of this turn may not be in the store yet.
  await committed(core);
  const stored = core.store.block(id);
  if (!stored) throw new Refusal("not_found", `There is no retry block ${id}.`);
  if (!stored.active) return { block: stored, runId: stored.clearedRunId };
  if (core.ledger.block(stored.workflowId, stored.itemKey)?.id !== id) return clearBlock(core, id, clearedBy);
  requireAccepting(core);

  const unblockRun = unblockRunFor(core, stored);
  const block = { ...stored, active: false, clearedAt: iso(core.clock.now()), clearedBy };
  tellRetryBlock(core, block.workflowId, block.itemKey, { type: "block.cleared" });
  saveBlock(core, block);
  if (unblockRun) block.clearedRunId = reserve(core, unblockRun).id;
  core.notify("retry_block_cleared", `${clearedBy} cleared the block of ${scopeOf(block)}.`, {
    ...blockPayload(block),
    clearedBy,
  });
  cuePlanning(core);
  await committed(core);
  return { block, runId: block.clearedRunId };
}

/** The workerless run that `on_retry_unblock` gets, if the workflow has that hook today. */
function unblockRunFor(core: Core, { id, workflowId, itemKey, runId }: BlockRecord): Reservation | null {
  const workflow = Object.hasOwn(core.config.workflows, workflowId) ? core.config.workflows[workflowId] : undefined;
  if (!workflow?.hooks.on_retry_unblock?.length) return null;
  const blockedRun = core.runs.find(runId);
  const item = blockedRun?.document("item") ?? undefined;
  const stillFits = item ? sourceIdsOf(workflow).includes(item.sourceId) : workflow.trigger.type !== "source";
  if (!stillFits) return null;

  const busy =
    itemKey === null
      ? core.ledger.activeRuns.values().find((run) => run.workflowId === workflowId)
      : core.ledger.lockHolder(workflowId, itemKey);
  if (busy) {
    const message = `Run ${busy.id} is still active, and on_retry_unblock would collide with it. Clear the block afterwards.`;
    throw new Refusal("block_run_active", message, { runId: busy.id });
  }
  return { workflow, trigger: "unblock", item, parameters: {}, blockId: id, approvedAt: blockedRun?.record.approvedAt };
}
