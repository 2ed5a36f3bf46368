import { isDeepStrictEqual } from "node:util";
import { type BlockRecord, iso, type Standing } from "../../domain/records.ts";
import { type BlockCause, type RetryBlockContext, RUN_WINDOW_MS } from "../../machines/retry-block-context.ts";
import { type Address, retryBlockAt } from "../addresses.ts";
import type { Core } from "../core.ts";
import type { Binding, EventOf } from "../durable/binding.ts";
import { cuePlanning } from "../planning/proposals.ts";
import { startLateHook } from "./hook-control.ts";

/** Creates the actor if need be, from the block and standing on record, in case its snapshot was lost. */
export function tellRetryBlock(
  core: Core,
  workflowId: string,
  itemKey: string | null,
  event: EventOf<"retry-block">,
): void {
  const address = retryBlockAt(workflowId, itemKey);
  if (core.host.trySend(address, event)) return;
  spawnRetryBlock(core, workflowId, itemKey);
  core.host.send(address, event);
}

export function spawnRetryBlock(core: Core, workflowId: string, itemKey: string | null): void {
  const { handled = null, listening = null } = (itemKey !== null && core.ledger.standing(workflowId, itemKey)) || {};
  const blocked = !!core.ledger.block(workflowId, itemKey);
  core.host.spawn(retryBlockAt(workflowId, itemKey), { workflowId, itemKey, handled, listening, blocked });
}

export function saveBlock(core: Core, block: BlockRecord): void {
  core.ledger.setBlock(block);
  const owner: Address = retryBlockAt(block.workflowId, block.itemKey);
  core.journal.put(owner, `block:${block.id}`, { kind: "block", block });
}

export function scopeOf({ workflowId, itemKey }: BlockRecord): string {
  return itemKey === null ? workflowId : `${workflowId} on ${itemKey}`;
}

export function blockPayload(block: BlockRecord): Record<string, unknown> {
  const { id: blockId, workflowId, itemKey, sourceUrl, reason, runId, failureCount } = block;
  return { blockId, workflowId, itemKey, sourceUrl, reason, runId, failureCount };
}

export function bindRetryBlock(core: Core): Binding<"retry-block"> {
  return {
    effects: {},

    orders: {
      raiseBlock({ context }, { cause }) {
        const { workflowId, itemKey, failures } = context;
        const affectedRunIds = {
          runs: context.recentRuns.map((run) => run.runId),
          failures: context.failedRunIds,
          budget: [context.last?.runId ?? ""],
        }[cause];
        const runId = affectedRunIds.at(-1) as string;
        const run = core.runs.find(runId);
        const block: BlockRecord = {
          id: core.store.nextId("block"),
          workflowId,
          workflowName: run?.record.workflowName ?? workflowId,
          itemKey,
          sourceUrl: run?.record.sourceUrl ?? null,
          reason: reasonFor(cause, context),
          runId,
          failureCount: failures,
          generation: core.store.lastBlockGeneration(workflowId, itemKey) + 1,
          lastStatus: context.last?.status ?? "completed",
          affectedRunIds,
          active: true,
          createdAt: iso(core.clock.now()),
          clearedAt: null,
          clearedBy: null,
          clearedRunId: null,
        };
        saveBlock(core, block);
        const text = `${scopeOf(block)} is blocked: ${block.reason}. Clear it with: adispatch unblock ${block.id}`;
        const tellsOfBudget = cause === "budget" && core.config.notifications.on.includes("budget_exceeded");
        core.notify(tellsOfBudget ? "budget_exceeded" : "retry_block_created", text, blockPayload(block));

        const retryBlockHook = run?.definition.workflow.hooks.on_retry_block ? "on_retry_block" : null;
        run?.patch({ blockId: block.id, blockGeneration: block.generation, retryBlockHook });
        // The last run has ended by the time that one more is refused.
        if (run && cause === "runs") startLateHook(core, run, "on_retry_block");
      },

      reportFollowUpLimit({ context: { workflowId, itemKey, listening } }) {
        const reason = `there is more feedback, but it has had its ${listening?.count} follow-ups`;
        const sourceUrl = (listening && core.runs.find(listening.runId)?.record.sourceUrl) ?? null;
        const text = `${workflowId} stops on ${itemKey}: ${reason}. To go on: adispatch run ${workflowId} ${itemKey}`;
        core.notify("follow_up_limit", text, { workflowId, itemKey, sourceUrl, runId: listening?.runId, reason });
      },
    },

    onChange({ context: { workflowId, itemKey, backoffUntil, handled, listening } }) {
      if (itemKey === null) return;
      const standing: Standing = { workflowId, itemKey, backoffUntil, handled, listening };
      const before = core.ledger.standing(workflowId, itemKey) ?? {
        ...standing,
        backoffUntil: null,
        handled: null,
        listening: null,
      };
      if (isDeepStrictEqual(before, standing)) return;
      core.ledger.setStanding(standing);
      const owner = retryBlockAt(workflowId, itemKey);
      core.journal.put(owner, `standing:${owner.id}`, { kind: "standing", standing });
      if (before.backoffUntil !== null && backoffUntil === null) cuePlanning(core);
    },

    sleeps: ({ context }) => context.backoffUntil === null,

    expiresAt({ context: { blocked, failures, handled, listening, recentRuns } }) {
      if (blocked || failures > 0 || handled || listening) return null;
      return (recentRuns.at(-1)?.at ?? 0) + RUN_WINDOW_MS;
    },
  };
}

function reasonFor(cause: BlockCause, { failures, recentRuns, last }: RetryBlockContext): string {
  if (cause === "budget") return last?.reason ?? "budget exceeded";
  if (cause === "runs") return `${recentRuns.length} automatic runs within 24 hours (retry.max_runs_per_item)`;
  const count = failures === 1 ? "1 technical failure" : `${failures} technical failures`;
  return `${count}; the last ended as ${last?.status}: ${last?.reason}`;
}
