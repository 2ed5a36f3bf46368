import { didYouMean } from "../../suggest.ts";
import type { Place } from "../place.ts";

/** The things of one kind that other files refer to by id. */
export class Catalog<Entry> {
  /** `null`: defined, but too faulty to check anything against. */
  readonly #entries = new Map<string, Entry | null>();
  #complete = true;
  readonly #kind: string;
  readonly #home: string;

  constructor(kind: string, home: string) {
    this.#kind = kind;
    this.#home = home;
  }

  add(id: string, entry: Entry | null): void {
    this.#entries.set(id, entry);
  }

  /** A file that could not be read may define any id, so none is reported as unknown. */
  markIncomplete(): void {
    this.#complete = false;
  }

  /** Takes the resolved entries of a top-level file, and notes those that the schema has removed from it. */
  addAll(entries: Record<string, Entry | null>, at: Place): this {
    const written = at.document.data?.[String(at.path[0])];
    if (at.damage.covers(at.path) || (!written && at.damage.touches([]))) this.markIncomplete();
    for (const id of Object.keys(written ?? {})) this.add(id, null);
    for (const [id, entry] of Object.entries(entries)) this.add(id, entry);
    return this;
  }

  find(id: string, at: Place): Entry | null {
    if (this.#complete && !this.#entries.has(id)) {
      const fix = didYouMean(id, this.#entries.keys()) || ` Define it in ${this.#home}.`;
      at.error(`unknown ${this.#kind} "${id}".${fix}`);
    }
    return this.#entries.get(id) ?? null;
  }

  values(): Entry[] {
    return [...this.#entries.values()].filter((entry) => entry !== null);
  }
}

/** Without a prototype, so that looking up an id like `constructor` finds nothing. */
export function byId<Entry extends { id: string }>(entries: Entry[]): Record<string, Entry> {
  return Object.assign(Object.create(null), Object.fromEntries(entries.map((entry) => [entry.id, entry])));
}
