import { SourceError } from "../../domain/errors.ts";
import type { Item } from "../../domain/item.ts";
import { blockersOf, withDependencies } from "./dependencies.ts";
import { isReadable, type Readable, type Reading } from "./folder.ts";

interface CatalogListener {
  /** The item and those that it blocks. */
  changed(itemIds: string[]): void;
  /** The item must be read again once the settling time is over. */
  doubted(itemId: string): void;
  warned(itemId: string, warnings: string[]): void;
}

/**
 * What the source believes of each item. A good reading is believed at once. A file that is missing or broken may be
 * in the middle of being saved, so it is in doubt, and its last good reading stands, until it has stayed so for a while.
 */
export class Catalog {
  private readonly believed = new Map<string, Readable | SourceError>();
  private readonly doubtedSince = new Map<string, number>();
  private readonly dependents = new Map<string, Set<string>>();
  private readonly items = new Map<string, Item>();
  private readonly settleMs: number;
  private readonly tell: CatalogListener;

  constructor(settleMs: number, tell: CatalogListener) {
    this.settleMs = settleMs;
    this.tell = tell;
  }

  note(id: string, reading: Reading): void {
    if (isReadable(reading)) return this.settle(id, reading);
    const believed = this.believed.get(id);
    if (reading === null && believed === undefined) return;
    const since = this.doubtedSince.get(id);
    if (since === undefined) {
      if (believed instanceof SourceError && believed.message === reading?.message) return;
      this.doubtedSince.set(id, performance.now());
      this.tell.doubted(id);
    } else if (performance.now() - since >= this.settleMs) {
      return this.settle(id, reading);
    }
    // There is nothing good to hold on to, so a listing can name the problem already.
    if (reading && !isReadable(believed)) this.believe(id, reading);
  }

  isInDoubt(id: string): boolean {
    return this.doubtedSince.has(id);
  }

  reading(id: string): Reading {
    return this.believed.get(id) ?? null;
  }

  isEmpty(): boolean {
    return this.believed.size === 0;
  }

  ids(): string[] {
    return [...this.believed.keys()];
  }

  blockersOf(id: string): string[] {
    const reading = this.believed.get(id);
    return isReadable(reading) ? blockersOf(reading.item) : [];
  }

  /** The same object until the item or one of its blockers changes. */
  item(id: string): Item | null {
    const known = this.items.get(id);
    if (known) return known;
    const reading = this.believed.get(id);
    if (!isReadable(reading)) return null;
    const item = withDependencies(reading.item, (blockerId) => {
      const blocker = this.believed.get(blockerId);
      if (isReadable(blocker)) return blocker.item;
      if (blocker) return `Its blocker ${blockerId} cannot be read: ${blocker.message}`;
      return `Its blocker ${blockerId} has no file. Add one, or take it out of blocked_by in ${reading.file.path}.`;
    });
    this.items.set(id, item);
    return item;
  }

  warnings(): string[] {
    return [...this.believed.values()].flatMap(warningsOf);
  }

  private settle(id: string, reading: Reading): void {
    const wasInDoubt = this.doubtedSince.delete(id);
    if (this.believe(id, reading) || wasInDoubt) this.tell.warned(id, warningsOf(reading));
  }

  private believe(id: string, reading: Reading): boolean {
    if (this.reading(id) === reading) return false;
    for (const blocker of this.blockersOf(id)) {
      const dependents = this.dependents.get(blocker);
      if (dependents?.delete(id) && dependents.size === 0) this.dependents.delete(blocker);
    }
    if (reading) this.believed.set(id, reading);
    else this.believed.delete(id);
    for (const blocker of this.blockersOf(id)) {
      this.dependents.getOrInsertComputed(blocker, () => new Set()).add(id);
    }
    const changed = this.withDependents(id);
    for (const changedId of changed) this.items.delete(changedId);
    this.tell.changed(changed);
    return true;
  }

  withDependents(id: string): string[] {
    return [id, ...(this.dependents.get(id) ?? [])];
  }
}

function warningsOf(reading: Reading): string[] {
  if (reading instanceof SourceError) return [reading.message];
  return [...new Set(Object.values(reading?.item.unknown ?? {}))];
}
