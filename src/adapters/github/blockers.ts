import { MINUTE } from "../../domain/duration.ts";
import { SourceError } from "../../domain/errors.ts";
import type { Item } from "../../domain/item.ts";
import type { ReadOptions } from "../../domain/ports/source.ts";
import { isFailure, isPassing } from "./failures.ts";
import { addressOf, type Native, nativeOf, type RawIssue, repositoryOf } from "./issue.ts";
import { repositoryPath } from "./names.ts";
import { listReader, objectReader } from "./readers.ts";
import { Recent } from "./recent.ts";
import type { Repository } from "./repository.ts";

/** How long GitHub's count may still include a blocker that we saw being unlinked. */
const SUMMARY_LAG_MS = 10 * MINUTE;

interface Blocker {
  address: string;
  path: string;
  state: string;
}

/** An item's own list of blockers, as last read. */
interface Links {
  summary: NonNullable<Native["summary"]>;
  blockers: Blocker[];
  unlinked: { address: string; at: number }[];
  /** Its place among this source's reads, to tell which of two answers is newer. */
  turn: number;
  stale: boolean;
}

/**
 * An item's blockers are read once and then watched from the other end: each listing asks every distinct open blocker
 * for its state and for what it blocks. Neither `updated_at` nor the item's own count would show a change in time.
 */
export function createBlockers(repository: Repository) {
  const { clock, memory } = repository;
  const readIssue = objectReader(repository, toBlocker);
  const readIssues = listReader(repository, (rows: RawIssue[]) => rows.map(toBlocker));
  const remembered = new Recent<Links>(clock);
  /** Items with blockers that we may not see, longest unchecked first. */
  const incomplete = new Set<string>();
  let turns = 0;

  /** `null` if the blocker cannot be read any more. `fresh` asks only that, and its state. */
  function look(blocker: Blocker, fresh = false) {
    const read = async () => {
      const turn = ++turns;
      try {
        const { state } = await readIssue(blocker.path, { urgent: fresh });
        const blocked = fresh ? null : await readIssues(`${blocker.path}/dependencies/blocking`);
        return { turn, state, blocks: blocked && new Set(blocked.map(({ address }) => address)) };
      } catch (error) {
        if (isFailure(error, "not_found", "forbidden")) return null;
        throw error;
      }
    };
    return fresh ? read() : memory.once(blocker.address, "blocker", read);
  }

  async function readLinks(item: Item, summary: Links["summary"], options: ReadOptions): Promise<Links> {
    const before = remembered.get(item.id);
    const turn = ++turns;
    const blockers = await readIssues(`${repository.issuePath(item.id)}/dependencies/blocked_by`, options);
    const isGone = ({ address }: { address: string }) => !blockers.some((blocker) => blocker.address === address);

    // A blocker that left the list but can still be read was unlinked, not hidden, whatever the count still says.
    const unlinked: Links["unlinked"] = [];
    if (before?.summary.total === summary.total && blockers.length < summary.total) {
      unlinked.push(...before.unlinked.filter(isGone));
      for (const blocker of before.blockers.filter(isGone)) {
        if (await look(blocker, options.fresh)) unlinked.push({ address: blocker.address, at: clock.now() });
      }
    }
    return remembered.set(item.id, { summary, blockers, unlinked, turn, stale: false });
  }

  /** Brings the states up to date. False if the list itself may have changed. */
  async function revalidate(item: Item, links: Links): Promise<boolean> {
    const countsAgree = links.summary.open === links.blockers.filter(isOpen).length;
    const watched = links.blockers.filter((blocker) => isOpen(blocker) || !countsAgree);
    const sightings = await Promise.all(watched.map((blocker) => look(blocker)));
    let stillLinked = true;
    for (const [index, seen] of sightings.entries()) {
      if (seen && seen.turn < links.turn) continue;
      if (!seen || seen.blocks?.has(nativeOf(item).address) === false) stillLinked = false;
      else links.blockers = links.blockers.map((b) => (b === watched[index] ? { ...b, state: seen.state } : b));
    }
    return stillLinked;
  }

  async function linksOf(item: Item, summary: Links["summary"], options: ReadOptions): Promise<Links | null> {
    if (options.fresh) return readLinks(item, summary, options);
    const known = remembered.get(item.id);
    if (!known && summary.total === 0) return null;
    if (known && !known.stale && known.summary.total === summary.total) {
      known.summary = summary;
      if (await revalidate(item, known)) return known;
    }
    await memory.once(nativeOf(item).address, `blockers of ${summary.total}`, async () => {
      const links = await readLinks(item, summary, { urgent: options.urgent });
      // Gets the blockers' ETags now, so that the next poll is already free.
      await revalidate(item, links).catch((error) => (isPassing(error) ? null : Promise.reject(error)));
    });
    return remembered.get(item.id) ?? null;
  }

  function hiddenCount({ summary, blockers, unlinked }: Links): number {
    return summary.total - blockers.length - unlinked.filter(({ at }) => clock.now() - at < SUMMARY_LAG_MS).length;
  }

  function distrust(itemId: string): void {
    const links = remembered.get(itemId);
    if (links) links.stale = true;
  }

  return {
    distrust,

    async fieldsOf(item: Item, options: ReadOptions): Promise<Item["fields"]> {
      const { summary } = nativeOf(item);
      if (!summary && item.type === "issue") throw new SourceError("invalid", "GitHub gave no count of its blockers.");
      const links = summary && (await linksOf(item, summary, options));
      const hidden = links ? hiddenCount(links) : 0;
      if (hidden > 0) {
        incomplete.add(item.id);
        const where = `in a repository that identity "${repository.config.identity}" cannot read`;
        throw new SourceError("forbidden", `GitHub counts ${hidden} more blocker(s) than it lists, probably ${where}.`);
      }
      const blockers = links?.blockers ?? [];
      const odd = blockers.find(({ state }) => state !== "open" && state !== "closed");
      if (odd) throw new SourceError("invalid", `Its blocker ${odd.address} has the unknown state "${odd.state}".`);
      const open = blockers.filter(isOpen).length;
      return {
        "dependencies.status": "ok",
        "dependencies.blocked_by_total": blockers.length,
        "dependencies.blocked_by_open": open,
        "dependencies.blocked": open > 0,
      };
    },

    /** Nothing announces new access to a hidden blocker, so each listing gives one such item another look. */
    listed(): void {
      const [longestUnchecked] = incomplete;
      if (longestUnchecked === undefined) return;
      incomplete.delete(longestUnchecked);
      distrust(longestUnchecked);
    },

    dependentsOf: (address: string): string[] =>
      remembered
        .entries()
        .filter(([, links]) => links.blockers.some((blocker) => blocker.address === address))
        .map(([itemId]) => itemId),
  };
}

function toBlocker(raw: RawIssue): Blocker {
  return {
    address: addressOf(raw),
    path: `${repositoryPath(repositoryOf(raw))}/issues/${raw.number}`,
    state: raw.state,
  };
}

function isOpen(blocker: Blocker): boolean {
  return blocker.state === "open";
}
