import type {
  ActionRecord,
  BlockRecord,
  DecisionRecord,
  EventRecord,
  FiringRecord,
  NotificationRecord,
  RunDefinition,
  RunDocuments,
  RunRecord,
  SpendRecord,
  Standing,
  TransitionRecord,
} from "../records.ts";

export interface StoredActor {
  id: string;
  machine: string;
  version: number;
  parent: string | null;
  /** The run that it belongs to, and is deleted with. */
  runId: string | null;
  /** JSON text, parsed by the reader, so that one damaged snapshot harms only its own actor. */
  snapshot: string;
  /** Whether it has work to go on with after a restart. The others load on demand. */
  awake: boolean;
  /** Epoch ms from which it remembers nothing of use and may be deleted. */
  expiresAt: number | null;
}

/** Events, transitions, decisions and spend are appended. The other rows replace the one with their key. */
export type Row =
  | { kind: "actor"; actor: StoredActor }
  | { kind: "actor_removed"; actorId: string }
  | { kind: "run"; run: RunRecord }
  | { kind: "document"; runId: string; name: keyof RunDocuments; content: RunDocuments[keyof RunDocuments] | null }
  | { kind: "definition"; hash: string; definition: RunDefinition }
  | { kind: "action"; action: ActionRecord }
  | { kind: "event"; event: Omit<EventRecord, "id" | "sequence"> }
  | { kind: "transition"; transition: Omit<TransitionRecord, "id"> }
  | { kind: "firing"; firing: FiringRecord }
  | { kind: "block"; block: BlockRecord }
  /** A standing that holds nothing (no backoff, not handled) deletes its row. */
  | { kind: "standing"; standing: Standing }
  /** Left out if it repeats the last stored decision for its workflow and item. */
  | { kind: "decision"; decision: DecisionRecord }
  | { kind: "spend"; spend: SpendRecord }
  | { kind: "notification"; notification: NotificationRecord };

/** A row that no retry can write, such as one that breaks a constraint. Any other error of `commit` may pass. */
export class UnwritableRow extends Error {
  readonly row: Row;

  constructor(row: Row, message: string) {
    super(message);
    this.row = row;
  }
}

/** Epoch ms: runs that ended before it are due. `null` keeps that kind for ever. */
export type RetentionCutoffs = Record<"successful" | "failed" | "blocked", number | null>;

/** The single writer. Its reads are the small keyed ones that actors need; they see only committed rows. */
export interface Store {
  /**
   * Writes all rows in order in one durable transaction, or none. It refuses a second active run with the same
   * workflow and lock key, and a second run for the same workflow, cron slot and source.
   */
  commit(rows: Row[]): { events: EventRecord[]; transitions: TransitionRecord[] };
  /** An id that no row of this kind has ever had, deleted ones included. */
  nextId(kind: "action" | "attempt" | "block" | "notification"): number;

  actor(id: string): StoredActor | null;
  /** Oldest first. */
  awakeActors(): StoredActor[];
  run(id: string): RunRecord | null;
  activeRuns(): RunRecord[];
  document<Name extends keyof RunDocuments>(runId: string, name: Name): RunDocuments[Name] | null;
  definition(hash: string): RunDefinition | null;
  action(id: number): ActionRecord | null;
  /** By id. */
  actionsOfRun(runId: string): ActionRecord[];
  block(id: number): BlockRecord | null;
  activeBlocks(): BlockRecord[];
  /** 0 if the scope never had a block. */
  lastBlockGeneration(workflowId: string, itemKey: string | null): number;
  /** Epoch ms of the workflow's newest firing; 0 if it has none. */
  lastRecordedSlot(workflowId: string): number;
  standings(): Standing[];
  /** Summed by workflow and quarter of an hour, which `at` is the start of, since every zone's day begins on one. */
  costsSince(since: number): { at: number; workflowId: string; costUsd: number }[];
  notification(id: number): NotificationRecord | null;
  pendingNotifications(): NotificationRecord[];

  /**
   * Up to `limit` ended runs that are due and not spared (a running or halted chain, or an active block that counts
   * them). `blocked` is for runs counted into a block, `successful` for completed runs whose result is `success`.
   */
  expiredRuns(cutoffs: RetentionCutoffs, limit: number): { run: RunRecord; kind: keyof RetentionCutoffs }[];
  /** Of all stored definitions. */
  definitionHashes(): string[];
  /** Deletes the runs with all of their rows. */
  deleteRuns(runIds: string[]): void;
  /**
   * Deletes a bounded batch of old rows that belong to no run: expired actors, unused definitions, and the
   * firings, decisions, settled notifications, cleared blocks and transitions from before `before` (or past a fixed
   * count). Returns whether more is left.
   */
  trim(now: number, before: number | null): boolean;
  close(): void;
}
