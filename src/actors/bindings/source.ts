import { messageOf, SourceError } from "../../domain/errors.ts";
import { itemKey, splitItemKey } from "../../domain/item.ts";
import { sourceAt, SYSTEM, workflowAt } from "../addresses.ts";
import type { Shelf } from "../books/shelf.ts";
import { type Core, settingsOf } from "../core.ts";
import type { Binding } from "../durable/binding.ts";
import { listenForFollowUps } from "../planning/follow-ups.ts";
import type { Lane } from "../planning/lane.ts";
import { cuePlanning, lanesOn, readItem } from "../planning/proposals.ts";

const READS_AT_ONCE = 8;

export function enabledLanesOn(core: Core, sourceId: string): Lane[] {
  return lanesOn(core, sourceId).filter((lane) => settingsOf(core, lane.workflow).enabled);
}

export function bindSource(core: Core): Binding<"source"> {
  async function list(shelf: Shelf, signal: AbortSignal): Promise<void> {
    const lanes = enabledLanesOn(core, shelf.config.id);
    const queries = [...new Map(lanes.map(({ query }) => [JSON.stringify(query), query])).values()];
    const ticket = shelf.ticket();
    const listings = await Promise.all(queries.map((query) => shelf.source.list(query, { signal })));
    signal.throwIfAborted();
    const disputed = shelf.restock(listings.flat(), queries, ticket, core.clock.now());
    await reread(shelf, [...new Set([...disputed, ...lanes.flatMap((lane) => seemUnmatched(lane, shelf))])], signal);
    for (const lane of lanes) await listenForFollowUps(core, lane, shelf, signal);
  }

  /** Listings lag and shift, so a handled item is re-armed only once a read of its own agrees. */
  function seemUnmatched(lane: Lane, shelf: Shelf): string[] {
    return core.ledger.standingsOf(lane.workflow.id).flatMap((standing) => {
      const { sourceId, itemId } = splitItemKey(standing.itemKey);
      const applies = standing.handled && sourceId === shelf.config.id;
      return applies && lane.matches(shelf.items.get(itemId), core.clock.now()) === false ? itemId : [];
    });
  }

  /** An item that cannot be read keeps its state; the next poll tries again. */
  async function reread(shelf: Shelf, itemIds: string[], signal: AbortSignal): Promise<void> {
    const read = (id: string) => readItem(core, shelf.source, itemKey(shelf.config.id, id), { signal });
    for (let from = 0; from < itemIds.length && !signal.aborted; from += READS_AT_ONCE) {
      await Promise.allSettled(itemIds.slice(from, from + READS_AT_ONCE).map(read));
    }
  }

  function publishListing(sourceId: string, error: string | null): void {
    const shelf = core.shelves.get(sourceId);
    if (shelf) shelf.listing = { at: core.clock.now(), error };
    for (const { workflow } of lanesOn(core, sourceId)) {
      core.host.send(workflowAt(workflow.id), { type: "items.listed", sourceId });
    }
    const isPolling = (id: string) => core.host.snapshot(sourceAt(id))?.matches({ listing: "polling" });
    cuePlanning(core);
    if (!core.shelves.keys().some(isPolling)) core.host.send(SYSTEM, { type: "sources.answered" });
  }

  return {
    effects: {
      async listItems({ sourceId }, { signal }) {
        try {
          const shelf = core.shelves.get(sourceId);
          if (shelf) await list(shelf, signal);
          return { type: "poll.succeeded" };
        } catch (error) {
          const isLimited = error instanceof SourceError && error.kind === "rate_limited";
          const retryAfterMs = isLimited ? (error.facts.retryAfterMs ?? null) : null;
          return { type: "poll.failed", problem: messageOf(error), retryAfterMs };
        }
      },

      async rereadCuedItems({ sourceId }, { signal, send }) {
        const shelf = core.shelves.get(sourceId);
        const itemIds = [...(shelf?.cued ?? [])];
        shelf?.cued.clear();
        if (shelf) {
          await reread(shelf, itemIds, signal);
          for (const lane of enabledLanesOn(core, sourceId))
            await listenForFollowUps(core, lane, shelf, signal, itemIds);
        }
        // Sent in the turn that looked, or a cue in between would be left lying.
        send({ type: "items.reread", moreCued: !!core.shelves.get(sourceId)?.cued.size });
      },
    },

    orders: {
      reportAnswer({ context: { sourceId, failures } }) {
        const recovered = failures > 0;
        if (recovered) core.logger.info(`Source ${sourceId} answers again.`, { sourceId });
        // Before planning, so that a hook that the outage held up gets its item before a new run does.
        const stranded = [...core.strandedChains.values()].filter((chain) => chain.sourceId === sourceId);
        for (const { address } of stranded) core.host.send(address, { type: "source.answered", recovered });
        publishListing(sourceId, null);
      },

      reportFailure({ context: { sourceId, error }, event }) {
        if (event.type !== "poll.failed") return;
        if (event.problem !== error) core.logger.warn(`Source ${sourceId} failed: ${event.problem}`, { sourceId });
        publishListing(sourceId, event.problem);
      },
    },
  };
}
