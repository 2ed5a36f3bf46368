import { findWorkflow } from "../../domain/config/find.ts";
import type { Workflow } from "../../domain/config/types.ts";
import { messageOf, Refusal } from "../../domain/errors.ts";
import { resolveItemRef } from "../../domain/item-ref.ts";
import { type Item, itemKey } from "../../domain/item.ts";
import { resolveParameters } from "../../domain/parameters.ts";
import type { Daemon } from "../../domain/ports/daemon.ts";
import type { RunRecord } from "../../domain/records.ts";
import { repositoryOf } from "../../domain/template-values.ts";
import { type Core, sourceIdsOf, sourcesOf } from "../core.ts";
import { readItem } from "../planning/proposals.ts";
import { reserve } from "../planning/reserve.ts";
import { committed, requireAccepting } from "./commit.ts";
import { optionsToCheck } from "./parameter-options.ts";

/** A manual start ignores filters, limits, blocks and a pause, but not the item's lock or a drain. */
export async function startByHand(
  core: Core,
  id: string,
  request: Parameters<Daemon["start"]>[1],
): ReturnType<Daemon["start"]> {
  const asked = findWorkflow(core.config, id);
  requireAccepting(core);
  const given = request.parameters ?? {};
  const hasItems = asked.trigger.type === "source";
  const key = hasItems ? itemKeyFor(core, asked, request.item) : undefined;
  const sourceIds = hasItems ? [undefined] : sourceIdsFor(core, asked, request.item);
  const parameters = resolveParameters(asked.parameters, given, await optionsToCheck(core, asked, given));
  if (key) requireLock(core, asked, key.key);
  const item = key && (await fetchItem(core, key.sourceId, key.key));

  // Reading took time.
  const workflow = findWorkflow(core.config, id);
  if (workflow !== asked) return startByHand(core, id, request);
  requireAccepting(core);
  if (item) requireLock(core, workflow, item.key);
  const runs = sourceIds.map((sourceId) => ({
    ...reserve(core, { workflow, trigger: "manual", item, sourceId, parameters }),
  }));
  const [first, ...alongside] = runs as [RunRecord, ...RunRecord[]];
  await committed(core);
  if (core.runs.find(first.id)) return { ...first, alongside };
  throw new Refusal(
    "storage_unavailable",
    "The run could not be stored, so it was not started. The daemon's log says why.",
  );
}

function itemKeyFor(core: Core, workflow: Workflow, ref: string | undefined): { sourceId: string; key: string } {
  const sources = sourcesOf(core, workflow);
  if (ref === undefined) {
    throw new Refusal("manual_item_required", `Workflow ${workflow.id} needs an item, such as ${sources[0]?.id}:7.`);
  }
  const { sourceId, itemId } = resolveItemRef(ref, sources);
  return { sourceId, key: itemKey(sourceId, itemId) };
}

/** A workflow without items gets a run for each of its sources, or for the one that `ref` names. */
function sourceIdsFor(core: Core, workflow: Workflow, ref: string | undefined): (string | undefined)[] {
  const sources = sourcesOf(core, workflow);
  if (ref === undefined) return sources.length === 0 ? [undefined] : sources.map((source) => source.id);
  const named = sources.find((source) => source.id === ref || repositoryOf(source) === ref);
  if (named) return [named.id];
  const choice = sources.length === 0 ? "" : ` It takes one of its sources: ${sourceIdsOf(workflow).join(", ")}.`;
  throw new Refusal("manual_item_not_supported", `Workflow ${workflow.id} does not work on items.${choice}`);
}

async function fetchItem(core: Core, sourceId: string, key: string): Promise<Item> {
  const source = core.shelves.get(sourceId)?.source;
  const item = await (source && readItem(core, source, key, { urgent: true }))?.catch((error: unknown) => {
    throw new Refusal("source_unavailable", `Source ${sourceId} could not be read: ${messageOf(error)}`);
  });
  if (!item) throw new Refusal("manual_item_not_found", `There is no item ${key}, or its source cannot see it.`);
  return item;
}

function requireLock(core: Core, workflow: Workflow, key: string): void {
  const holder = core.ledger.lockHolder(workflow.id, key);
  if (!holder) return;
  const code = holder.triggerType === "unblock" ? "unblock_run_active" : "lock_conflict";
  throw new Refusal(code, `Run ${holder.id} of ${workflow.id} is working on ${key}.`, { holderRunId: holder.id });
}
