import type { Clock } from "../../domain/ports/clock.ts";
import type { Store } from "../../domain/ports/store.ts";
import {
  type ActionRecord,
  type EventRecord,
  iso,
  type RunDefinition,
  type RunDocuments,
  type RunRecord,
} from "../../domain/records.ts";
import { type Address, runAt } from "../addresses.ts";
import type { Journal } from "../durable/journal.ts";

/** A run's rows as they are now, ahead of the store by at most one commit. Change them only through its methods. */
export class RunEntry {
  private readonly address: Address;
  private readonly documents: { [Name in keyof RunDocuments]?: RunDocuments[Name] | null };
  private loadedActions: ActionRecord[] | null;
  private readonly book: RunBook;
  readonly record: RunRecord;

  constructor(book: RunBook, record: RunRecord, isNew: boolean) {
    this.book = book;
    this.record = record;
    this.address = runAt(record.id);
    this.documents = isNew ? { item: null, result: null, work: null, activity: null, failedCheck: null } : {};
    this.loadedActions = isNew ? [] : null;
  }

  get definition(): RunDefinition {
    return this.book.definition(this.record.definitionHash);
  }

  get actions(): ActionRecord[] {
    return (this.loadedActions ??= this.book.store.actionsOfRun(this.record.id));
  }

  action(id: number): ActionRecord {
    const action = this.actions.find((each) => each.id === id);
    if (!action) throw new Error(`Run ${this.record.id} has no action ${id}.`);
    return action;
  }

  document<Name extends keyof RunDocuments>(name: Name): RunDocuments[Name] | null {
    if (!(name in this.documents)) this.documents[name] = this.book.store.document(this.record.id, name) as never;
    return this.documents[name] ?? null;
  }

  patch(changes: Partial<RunRecord>): void {
    Object.assign(this.record, changes, { updatedAt: this.now() });
    this.book.journal.put(this.address, this.address.id, { kind: "run", run: this.record });
  }

  attach<Name extends keyof RunDocuments>(name: Name, content: RunDocuments[Name] | null): void {
    const runId = this.record.id;
    this.documents[name] = content as never;
    this.book.journal.put(this.address, `document:${runId}:${name}`, { kind: "document", runId, name, content });
  }

  /** Adds the action if it is new. */
  patchAction(action: ActionRecord, changes: Partial<ActionRecord> = {}): void {
    if (!this.actions.includes(action)) this.actions.push(action);
    Object.assign(action, changes, { updatedAt: this.now() });
    this.book.journal.put(this.address, `action:${action.id}`, { kind: "action", action });
  }

  note(type: string, payload: Record<string, unknown>, origin: EventRecord["origin"] = "orchestrator"): void {
    const event = { runId: this.record.id, timestamp: this.now(), origin, type, payload };
    this.book.journal.append(this.address, { kind: "event", event });
  }

  private now(): string {
    return iso(this.book.clock.now());
  }
}

/** Keeps the active runs in memory, and loads an ended one for as long as it has changes to commit. */
export class RunBook {
  private readonly entries = new Map<string, RunEntry>();
  private readonly ended = new Set<string>();
  private readonly written = new Set<string>();
  private readonly definitions = new Map<string, RunDefinition>();
  readonly store: Store;
  readonly journal: Journal;
  readonly clock: Clock;

  constructor(store: Store, journal: Journal, clock: Clock) {
    this.store = store;
    this.journal = journal;
    this.clock = clock;
  }

  /** Takes in a run that the store already has. */
  adopt(record: RunRecord): RunEntry {
    const entry = new RunEntry(this, record, false);
    this.entries.set(record.id, entry);
    if (!record.active) this.ended.add(record.id);
    return entry;
  }

  open(record: RunRecord, definition: RunDefinition): RunEntry {
    const { definitionHash: hash } = record;
    if (!this.written.has(hash)) {
      this.written.add(hash);
      this.definitions.set(hash, definition);
      const owner = { ...runAt(record.id), runId: null };
      this.journal.put(owner, `definition:${hash}`, { kind: "definition", hash, definition });
    }
    const entry = new RunEntry(this, record, true);
    this.entries.set(record.id, entry);
    entry.patch({});
    return entry;
  }

  find(runId: string): RunEntry | null {
    const entry = this.entries.get(runId);
    if (entry) return entry;
    const record = this.store.run(runId);
    return record && this.adopt(record);
  }

  /** Do not keep the entry of an ended run across an `await` and then change it: ask again. */
  get(runId: string): RunEntry {
    const entry = this.find(runId);
    if (!entry) throw new Error(`Run ${runId} is not in the database.`);
    return entry;
  }

  definition(hash: string): RunDefinition {
    return this.definitions.getOrInsertComputed(hash, () => {
      const definition = this.store.definition(hash);
      if (!definition) throw new Error("The settings that this run was reserved with are not in the database.");
      return definition;
    });
  }

  markEnded(runId: string): void {
    this.ended.add(runId);
  }

  forget(runId: string): void {
    this.entries.delete(runId);
  }

  /** Only when nothing is pending: right after a commit. */
  evictEnded(): void {
    for (const runId of this.ended) this.entries.delete(runId);
    this.ended.clear();
  }

  /** Retention deletes a definition that no run uses, so the next run has to store it again. Memory lets go of it too. */
  forgetDefinitions(): void {
    this.written.clear();
    const inUse = new Set(this.entries.values().map(({ record }) => record.definitionHash));
    for (const hash of this.definitions.keys()) {
      if (!inUse.has(hash) && !this.journal.has(`definition:${hash}`)) this.definitions.delete(hash);
    }
  }
}
