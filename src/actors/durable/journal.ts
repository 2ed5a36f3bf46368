import { messageOf } from "../../domain/errors.ts";
import type { Clock } from "../../domain/ports/clock.ts";
import { type Row, type Store, UnwritableRow } from "../../domain/ports/store.ts";
import type { Address } from "../addresses.ts";

const RETRY_MS = 1_000;

export type Committed = ReturnType<Store["commit"]> & { rows: Row[] };

export interface JournalListener {
  committed(result: Committed): void;
  /** The rows stay pending, unless they are discarded here. */
  failed(problem: string): void;
  /** The row is already discarded. */
  unwritable(owner: Address, row: Row, problem: string): void;
}

interface Entry {
  owner: Address;
  /** A function is called at commit time, so that many changes in one turn are serialised once. */
  row: Row | (() => Row);
}

/** Group commit: whatever changed in one event-loop turn is written in one transaction. */
export class Journal {
  private pending = new Map<string | number, Entry>();
  private appended = 0;
  private attempt: PromiseWithResolvers<string | null> | null = null;
  private success: PromiseWithResolvers<void> | null = null;
  private scheduled = false;
  private cancelRetry: (() => void) | null = null;
  private closed = false;
  private readonly store: Store;
  private readonly clock: Clock;
  private readonly listener: JournalListener;

  constructor(store: Store, clock: Clock, listener: JournalListener) {
    this.store = store;
    this.clock = clock;
    this.listener = listener;
  }

  get isClosed(): boolean {
    return this.closed;
  }

  /** Replaces the pending row with the same key, which keeps its place in the order. */
  put(owner: Address, key: string, row: Entry["row"]): void {
    this.add(key, { owner, row });
  }

  append(owner: Address, row: Row): void {
    this.add(this.appended++, { owner, row });
  }

  has(key: string): boolean {
    return this.pending.has(key);
  }

  discard(isOwner: (owner: Address) => boolean): void {
    for (const [key, { owner }] of this.pending) if (isOwner(owner)) this.pending.delete(key);
  }

  /** The next commit, begun after this call: `null` if it went through, else what went wrong. */
  attempted(): Promise<string | null> {
    if (this.closed) return Promise.resolve("the daemon is shutting down");
    this.schedule();
    return (this.attempt ??= Promise.withResolvers()).promise;
  }

  /** Settles once everything written so far is durable, however many tries that takes. */
  stored(): Promise<void> {
    if (!this.cancelRetry) this.schedule();
    return (this.success ??= Promise.withResolvers()).promise;
  }

  /** One last commit; later changes are not written. */
  close(): void {
    this.commit();
    this.closed = true;
    this.cancelRetry?.();
  }

  private add(key: string | number, entry: Entry): void {
    if (this.closed) return;
    this.pending.set(key, entry);
    if (!this.cancelRetry) this.schedule();
  }

  private schedule(): void {
    if (this.scheduled) return;
    this.scheduled = true;
    this.clock.defer(() => {
      this.scheduled = false;
      this.commit();
    });
  }

  private commit(): void {
    if (this.closed) return;
    const { attempt } = this;
    this.attempt = null;
    this.cancelRetry?.();
    this.cancelRetry = null;
    let result: Committed;
    try {
      result = this.write();
    } catch (error) {
      this.cancelRetry = this.clock.at(this.clock.now() + RETRY_MS, () => this.commit());
      this.listener.failed(messageOf(error));
      attempt?.resolve(messageOf(error));
      return;
    }
    const { success } = this;
    this.success = null;
    this.pending = new Map();
    this.listener.committed(result);
    attempt?.resolve(null);
    success?.resolve();
  }

  private write(): Committed {
    for (;;) {
      const entries = [...this.pending];
      const rows = entries.map(([, { row }]) => (typeof row === "function" ? row() : row));
      try {
        return rows.length === 0 ? { rows, events: [], transitions: [] } : { rows, ...this.store.commit(rows) };
      } catch (error) {
        if (!(error instanceof UnwritableRow)) throw error;
        const culprit = entries[rows.indexOf(error.row)];
        if (!culprit) throw error;
        this.pending.delete(culprit[0]);
        this.listener.unwritable(culprit[1].owner, error.row, error.message);
      }
    }
  }
}
