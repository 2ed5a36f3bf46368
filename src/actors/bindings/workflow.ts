import { iso } from "../../domain/records.ts";
import { workflowAt } from "../addresses.ts";
import type { Core } from "../core.ts";
import type { Binding } from "../durable/binding.ts";
import { runChecks } from "../planning/checks.ts";
import { cuePlanning, proposeChanges, proposeListing } from "../planning/proposals.ts";
import { slotAdmission } from "../planning/slots.ts";

export function bindWorkflow(core: Core): Binding<"workflow"> {
  const admission = slotAdmission(core);
  return {
    effects: {
      proposeSlot: admission.propose,

      async checkConditions({ workflowId }, { signal }) {
        const workflow = core.config.workflows[workflowId];
        const objection = workflow && (await runChecks(core, workflow, "workflow", undefined, signal)).objection;
        if (!objection) return { type: "conditions.met" };
        const decision = objection.value ? "skipped_condition_unknown" : "skipped_condition";
        return { type: "slot.decided", decision, reason: objection.reason };
      },
    },

    orders: {
      recordFirings({ context: { workflowId } }, { firings }) {
        const recordedAt = iso(core.clock.now());
        for (const { slot, decision, reason, runId = null } of firings) {
          const firing = { workflowId, scheduledFor: iso(slot), runId, decision, reason, recordedAt };
          core.journal.put(workflowAt(workflowId), `firing:${workflowId}:${slot}`, { kind: "firing", firing });
        }
        const last = firings.at(-1);
        if (!last || last.decision === "started") return;
        const what = firings.length > 1 ? `${firings.length} slots up to` : "the slot";
        const fields = { workflowId, decision: last.decision };
        core.logger.info(`${workflowId} skipped ${what} ${iso(last.slot)}: ${last.reason}`, fields);
      },

      proposeItems({ context, event }) {
        const lane = core.lanes.get(context.workflowId);
        const shelf = "sourceId" in event ? core.shelves.get(event.sourceId) : undefined;
        if (!lane || !shelf) return;
        if (event.type === "items.changed") proposeChanges(core, lane, shelf, event.itemIds);
        else proposeListing(core, lane, shelf);
      },

      withdrawItems({ context }) {
        const lane = core.lanes.get(context.workflowId);
        for (const source of lane?.sources ?? []) lane?.withdrawSource(source.id);
      },
    },

    onChange(snapshot) {
      const { workflowId, owedSlot } = snapshot.context;
      admission.noteAsking(workflowId, snapshot.hasTag("asking"));
      if (owedSlot !== null) core.owingWorkflows.add(workflowId);
      // A slot that was kept for it may be free for an item now.
      else if (core.owingWorkflows.delete(workflowId)) cuePlanning(core);
    },

    sleeps: (snapshot) => snapshot.matches({ availability: "removed" }),
  };
}
