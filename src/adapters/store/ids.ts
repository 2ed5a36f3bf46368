import type { Store } from "../../domain/ports/store.ts";
import type { Connection } from "./connection.ts";

type IdKind = Parameters<Store["nextId"]>[0];

/** Ids are given out from memory, and the highest goes into the next commit, so none returns after a restart. */
export class Ids {
  private readonly highest = new Map<IdKind, number>();
  private readonly unsaved = new Set<IdKind>();
  private readonly db: Connection;

  constructor(db: Connection) {
    this.db = db;
  }

  next(kind: IdKind): number {
    const id = this.highestOf(kind) + 1;
    this.use(kind, id);
    return id;
  }

  use(kind: IdKind, id: number): void {
    if (!(id > this.highestOf(kind))) return;
    this.highest.set(kind, id);
    this.unsaved.add(kind);
  }

  /** Runs `work` in a transaction that also stores the counters. */
  savedWith<T>(work: () => T): T {
    const result = this.db.transaction(() => {
      const written = work();
      for (const kind of this.unsaved) {
        this.db.run("insert or replace into counters values (?, ?)", kind, this.highestOf(kind));
      }
      return written;
    });
    this.unsaved.clear();
    return result;
  }

  private highestOf(kind: IdKind): number {
    return this.highest.getOrInsertComputed(kind, () => this.db.number("select n from counters where name = ?", kind));
  }
}
