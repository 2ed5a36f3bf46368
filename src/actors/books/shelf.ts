import { isDeepStrictEqual } from "node:util";
import type { SourceConfig } from "../../domain/config/types.ts";
import { matchesQuery } from "../../domain/filter/pushdown.ts";
import type { Item, ListQuery } from "../../domain/item.ts";
import type { Source } from "../../domain/ports/source.ts";

/** For this long after an item was read by itself, a listing that says otherwise is suspected of lagging. */
const LAG_MS = 30_000;

/** The latest known state of one source's items. All of its workflows plan from it. */
export class Shelf {
  items = new Map<string, Item>();
  /** Items that the source said have changed, and that are not read again yet. */
  readonly cued = new Set<string>();
  /** `null` until it was listed. */
  listing: { at: number; error: string | null } | null = null;
  private readonly directReads = new Map<string, { ticket: number; at: number }>();
  private tickets = 0;
  config: SourceConfig;
  readonly source: Source;
  readonly stopWatching: () => void;

  constructor(config: SourceConfig, source: Source, stopWatching: () => void) {
    this.config = config;
    this.source = source;
    this.stopWatching = stopWatching;
  }

  /** Take one before each read, so that an answer that was overtaken by a newer one is recognised. */
  ticket(): number {
    return ++this.tickets;
  }

  /** Returns whether it was news, that is, not overtaken. */
  put(itemId: string, item: Item | null, ticket: number, now: number): boolean {
    if (ticket < (this.directReads.get(itemId)?.ticket ?? 0)) return false;
    this.directReads.set(itemId, { ticket, at: now });
    if (item) this.items.set(itemId, item);
    else this.items.delete(itemId);
    return true;
  }

  /** Takes in a listing, and returns the ids on which it contradicts a recent direct read. Those keep their state. */
  restock(listed: Item[], queries: ListQuery[], ticket: number, now: number): string[] {
    const items = new Map(listed.map((item) => [item.id, item]));
    const disputed: string[] = [];
    for (const [id, read] of this.directReads) {
      if (read.ticket < ticket && now - read.at > LAG_MS) {
        this.directReads.delete(id);
        continue;
      }
      const known = this.items.get(id);
      const expected = known && queries.some((query) => matchesQuery(known, query)) ? known : undefined;
      if (read.ticket < ticket && (agree(expected, items.get(id)) || isNewer(items.get(id), known))) continue;
      if (read.ticket < ticket) disputed.push(id);
      if (known) items.set(id, known);
      else items.delete(id);
    }
    this.items = items;
    return disputed;
  }
}

function agree(a: Item | undefined, b: Item | undefined): boolean {
  return a === b || isDeepStrictEqual(a?.fields, b?.fields);
}

function isNewer(a: Item | undefined, b: Item | undefined): boolean {
  return Date.parse(a?.updatedAt ?? "") > Date.parse(b?.updatedAt ?? "");
}
