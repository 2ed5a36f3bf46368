// The system's direction of the source and workflow actors.
import type { SourceConfig, Workflow } from "../../domain/config/types.ts";
import { type Address, sourceAt, SYSTEM, workflowAt } from "../addresses.ts";
import { Shelf } from "../books/shelf.ts";
import { type Core, settingsOf } from "../core.ts";
import { judgeAllowances } from "../planning/allowances.ts";
import { offerCapacity } from "../planning/capacity.ts";
import { newLane } from "../planning/proposals.ts";
import { enabledLanesOn } from "./source.ts";

/** Returns a function that brings the actors in line with the config, the overrides and the gate, and then plans. */
export function childDirector(core: Core): () => void {
  const { host } = core;
  const told = new Map<string, { workflow: Workflow; enabled: boolean }>();

  function directWorkflow(workflow: Workflow): void {
    const { id, trigger } = workflow;
    const { enabled } = settingsOf(core, workflow);
    const address = workflowAt(id);
    if (told.get(id)?.workflow === workflow && told.get(id)?.enabled === enabled && host.isLive(address)) return;
    told.set(id, { workflow, enabled });
    core.lanes.get(id)?.checks.abort();
    if (trigger.type === "source") core.lanes.set(id, newLane(core, workflow));
    else core.lanes.delete(id);
    const event = { type: "configured", enabled, trigger } as const;
    if (host.trySend(address, event)) return;
    // It has firings already if its snapshot was lost.
    host.spawn(address, { workflowId: id, cursor: core.store.lastRecordedSlot(id) });
    host.send(address, event);
  }

  /** Returns whether it is asked to poll. */
  function directSource(config: SourceConfig): boolean {
    const address = sourceAt(config.id);
    if (!host.isLive(address)) host.spawn(address, { sourceId: config.id });
    stockShelf(config);
    if (isPolled(config.id)) requestPoll(config.id);
    else if (!host.snapshot(address)?.matches({ listing: "suspended" }))
      host.send(address, { type: "polling.suspended" });
    return !!host.snapshot(address)?.matches({ listing: "polling" });
  }

  function isPolled(sourceId: string): boolean {
    return core.system.gate === "running" && enabledLanesOn(core, sourceId).length > 0;
  }

  function requestPoll(sourceId: string): void {
    const { pollingIntervalMs } = core.config.scheduler;
    host.send(sourceAt(sourceId), { type: "poll.requested", pollingIntervalMs });
  }

  function stockShelf(config: SourceConfig): void {
    const source = core.openSource(config, core.config.identities);
    const current = core.shelves.get(config.id);
    if (current?.source === source) return void (current.config = config);
    current?.stopWatching();
    const stopWatching = source.watch((itemIds) => {
      if (itemIds === "all") return void (isPolled(config.id) && requestPoll(config.id));
      for (const id of itemIds) core.shelves.get(config.id)?.cued.add(id);
      host.send(sourceAt(config.id), { type: "items.cued" });
    });
    core.shelves.set(config.id, new Shelf(config, source, stopWatching));
  }

  function retire(address: Address, id: string): void {
    if (address.machine === "workflow" && !Object.hasOwn(core.config.workflows, id)) {
      // Its row stays, with its place in the schedule, in case it comes back.
      host.send(workflowAt(id), { type: "removed" });
      core.lanes.get(id)?.checks.abort();
      for (const memory of [told, core.lanes, core.lastConditions]) memory.delete(id);
    }
    if (address.machine === "source" && !Object.hasOwn(core.config.sources, id)) {
      host.remove(address);
      core.shelves.get(id)?.stopWatching();
      core.shelves.delete(id);
    }
  }

  return () => {
    for (const { address } of host.live()) retire(address, address.id.slice(address.machine.length + 1));
    Object.values(core.config.workflows).forEach(directWorkflow);
    judgeAllowances(core);
    const polling = Object.values(core.config.sources).filter(directSource);
    if (polling.length > 0) host.send(SYSTEM, { type: "sources.asked" });
    offerCapacity(core);
  };
}
