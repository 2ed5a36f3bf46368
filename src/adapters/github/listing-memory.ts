import { SourceError } from "../../domain/errors.ts";
import type { Item } from "../../domain/item.ts";
import type { Clock } from "../../domain/ports/clock.ts";
import { nativeOf } from "./issue.ts";
import { PAGE_SIZE } from "./readers.ts";
import { Recent } from "./recent.ts";

export type ListingMemory = ReturnType<typeof createListingMemory>;

/**
 * What has been read since the last listing, by subject (such as an issue's address) and aspect. Failures are kept
 * too, so however often the planner asks between two polls, GitHub is asked once.
 */
export function createListingMemory(clock: Clock) {
  let answers = new Recent<Map<string, Promise<unknown>>>(clock);
  const changed = new Set<string>();
  const listings = new Recent<Item[]>(clock);

  function keep<T>(subject: string, aspect: string, answer: Promise<T>, fresh: boolean): Promise<T> {
    const aspects = answers.get(subject) ?? new Map<string, Promise<unknown>>();
    answers.set(subject, aspects.set(aspect, answer));
    // A fresh read can be called off by its own run, which says nothing to anyone else.
    answer.catch(() => fresh && aspects.delete(aspect));
    return answer;
  }

  const recall = <T>(subject: string, aspect: string) => answers.get(subject)?.get(aspect) as Promise<T> | undefined;

  function pageOf(item: Item): Item[] {
    for (const [, items] of listings.entries()) {
      const index = items.findIndex(({ id }) => id === item.id);
      const start = index - (index % PAGE_SIZE);
      if (index >= 0) return items.slice(start, start + PAGE_SIZE);
    }
    return [];
  }

  return {
    listed(query: string, items: Item[]): void {
      listings.set(query, items);
      answers = new Recent(clock);
      changed.clear();
    },

    once<T>(subject: string, aspect: string, read: () => Promise<T>, fresh = false): Promise<T> {
      return (fresh ? undefined : recall<T>(subject, aspect)) ?? keep(subject, aspect, read(), fresh);
    },

    /** Like `once`, but one read also answers for the items listed on the same page. An error fails one item. */
    oncePerPage<T>(item: Item, aspect: string, read: (items: Item[]) => Promise<(T | SourceError)[]>, fresh = false) {
      const known = (other: Item) => recall<T>(nativeOf(other).address, aspect);
      if (fresh || !known(item)) {
        const batch = [item, ...(fresh ? [] : pageOf(item).filter((other) => other.id !== item.id && !known(other)))];
        const reading = read(batch);
        batch.forEach((member, index) => {
          const answer = reading.then((all) =>
            all[index] instanceof SourceError ? Promise.reject(all[index]) : all[index],
          );
          void keep(nativeOf(member).address, aspect, answer, fresh);
        });
      }
      return known(item)!;
    },

    /** The subject is known to have changed since the listing. */
    forget(subject: string): void {
      answers.delete(subject);
      // Only until the next listing, which a paused daemon may not make for days.
      if (changed.size > 10_000) changed.clear();
      changed.add(subject);
    },

    hasChanged: (subject: string) => changed.has(subject),
  };
}
