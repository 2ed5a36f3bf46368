import { iso } from "../../domain/records.ts";
import { workflowAt } from "../addresses.ts";
import type { Core } from "../core.ts";
import type { Binding } from "../durable/binding.ts";
import { judgeAllowance } from "../planning/allowances.ts";
import { offerCapacity } from "../planning/capacity.ts";
import { runChecks } from "../planning/checks.ts";
import { cuePlanning, proposeChanges, proposeListing } from "../planning/proposals.ts";
import { slotAdmission, startSources } from "../planning/slots.ts";

export function bindWorkflow(core: Core): Binding<"workflow"> {
  const admission = slotAdmission(core);
  return {
    effects: {
      proposeSlot: admission.propose,

      async checkConditions({ workflowId }, { signal }) {
        const workflow = core.config.workflows[workflowId];
        const objection = workflow && (await runChecks(core, workflow, "workflow", undefined, signal)).objection;
        if (!objection) return { type: "conditions.met" };
        const decision = objection.value === "unknown" ? "skipped_condition_unknown" : "skipped_condition";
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

      startSourcesLeft({ context: { workflowId, leftovers } }) {
        const workflow = core.config.workflows[workflowId];
        const sourcesLeft =
          workflow && leftovers ? startSources(core, workflow, leftovers.slot, leftovers.sourceIds) : [];
        core.host.send(workflowAt(workflowId), { type: "sources.started", sourcesLeft });
      },

      judgeAllowance({ context }) {
        const workflow = core.config.workflows[context.workflowId];
        if (workflow) judgeAllowance(core, workflow);
      },

      offerCapacity: () => offerCapacity(core),

      reportOverBudget({ context: { workflowId, allowance: before }, event }) {
        if (event.type !== "allowance.judged" || before.restraint?.decision === "budget") return;
        const reason = event.allowance.restraint?.reason ?? "";
        // The global budget stops every workflow at once, which is one piece of news.
        const isGlobal = !reason.startsWith("the workflow's");
        const isTold =
          isGlobal &&
          core.allowances
            .entries()
            .some(([id, other]) => id !== workflowId && other.allowance.restraint?.reason === reason);
        const text = `${isGlobal ? "Nothing starts by itself" : `${workflowId} starts nothing by itself`}: ${reason}`;
        if (!isTold) core.notify("budget_exceeded", text, { workflowId: isGlobal ? null : workflowId, reason });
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
      const { workflowId, owedSlot, leftovers, allowance } = snapshot.context;
      admission.noteAsking(workflowId, snapshot.hasTag("asking"));
      if (allowance !== core.allowances.get(workflowId)?.allowance)
        core.allowances.set(workflowId, { allowance, since: core.clock.now() });
      if (owedSlot !== null || leftovers) core.owingWorkflows.add(workflowId);
      // A slot that was kept for it may be free for an item now.
      else if (core.owingWorkflows.delete(workflowId)) cuePlanning(core);
    },

    sleeps: (snapshot) => snapshot.matches({ availability: "removed" }),
  };
}
