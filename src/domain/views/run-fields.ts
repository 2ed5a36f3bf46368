import type { Item } from "../item.ts";
import type { RunRecord } from "../records.ts";

/** Adds the fields that only views have. Without a run they are known to be empty. */
export function withRunFields(item: Item, run: RunRecord | undefined): Item {
  return {
    ...item,
    fields: {
      ...item.fields,
      "run.last_id": run?.id ?? null,
      "run.last_workflow": run?.workflowId ?? null,
      "run.last_status": run?.status ?? null,
      "run.last_result": run?.businessResult ?? null,
      "run.last_result.message": run?.resultMessage ?? null,
      "run.last_status_message": run?.statusMessage ?? null,
      "run.last_outcome": run?.resultOutcome ?? null,
      "run.last_started_at": run?.startedAt ?? null,
      "run.last_finished_at": run?.finishedAt ?? null,
      // The key is what a client needs to ask for the item's runs.
      history: item.key,
    },
  };
}
