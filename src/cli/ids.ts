// Checks the ids that a user has typed against the daemon.
import type * as Api from "../domain/api/replies.ts";
import { unknownWorkflow } from "../domain/config/find.ts";
import { Refusal } from "../domain/errors.ts";
import type { Client } from "./client.ts";

const FULL_RUN_ID = /^run-\d{8}T\d{9}Z-\w{8}$/;

export async function resolveRunId(client: Client, prefix: string): Promise<string> {
  if (FULL_RUN_ID.test(prefix)) return prefix;
  if (prefix === "") throw new Refusal("usage", "The run's id is empty.");
  const { runs } = await client.get<Api.RunList>("/runs", { idPrefix: prefix, limit: 5 });
  const ids = runs.map(({ id }) => id);
  const [id, another] = ids;
  if (id === undefined) throw new Refusal("not_found", `No run's id begins with "${prefix}".`);
  if (another === undefined) return id;
  throw new Refusal("ambiguous_id", [`"${prefix}" fits several runs. Give more of the id:`, ...ids].join("\n  "));
}

/** A typo in a filter would look like an empty list. A workflow that is gone from the config is known by its runs. */
export async function checkWorkflowIds(client: Client, ids: string[]): Promise<void> {
  const configured = Object.keys((await client.get<Api.Status>("/status")).usage.byWorkflow);
  for (const id of ids.filter((it) => !configured.includes(it))) {
    const { total } = await client.get<Api.RunList>("/runs", { workflow: id, limit: 1 });
    if (total === 0) throw unknownWorkflow(id, configured);
  }
}
