import type { Activity } from "../api/replies.ts";
import type { WorkflowSpent } from "../api/summary-replies.ts";
import type {
  ActionRecord,
  BlockRecord,
  BusinessResult,
  DecisionRecord,
  DeliveryState,
  EventRecord,
  FiringRecord,
  NotificationRecord,
  RunDocuments,
  RunRecord,
  RunStatus,
  TransitionRecord,
  TriggerType,
} from "../records.ts";

export interface RunQuery {
  /** The start of a run's id (`run-…`), or else of its random last part. */
  idPrefix?: string;
  workflowIds?: string[];
  statuses?: RunStatus[];
  trigger?: TriggerType;
  itemKey?: string;
  result?: BusinessResult;
  active?: boolean;
  /** Only runs whose question still waits: no later run has started on their item, or in their workflow if they have none. */
  question?: boolean;
  /** ISO time; compared with `createdAt`. */
  before?: string;
  limit: number;
  offset: number;
}

export interface SpendQuery {
  /** Epoch ms. Runs of unknown cost may be counted from up to a quarter of an hour earlier. */
  from: number;
  /** Epoch ms: a full quarter of an hour, or a time that has not come yet. */
  to: number;
  workflowId?: string;
  itemKey?: string;
}

export interface Counts {
  activeBlocks: number;
  failedActions: number;
  notifications: Record<DeliveryState, number>;
}

/** Read-only queries over what is committed, for the API and the CLI. */
export interface History {
  /** Newest first. */
  runs(query: RunQuery): Promise<{ runs: RunRecord[]; total: number }>;
  run(id: string): Promise<RunRecord | null>;
  /** By item key, the item's newest run that started a worker. */
  lastRuns(itemKeys: string[]): Promise<Map<string, RunRecord>>;
  document<Name extends keyof RunDocuments>(runId: string, name: Name): Promise<RunDocuments[Name] | null>;
  /** By id. */
  actions(runId: string): Promise<ActionRecord[]>;
  /** The actions that a chain is halted on, each with its run. */
  failedActions(): Promise<{ action: ActionRecord; run: RunRecord }[]>;
  /** Oldest first. */
  events(runId: string, afterSequence: number, limit: number): Promise<EventRecord[]>;
  /** Oldest first; of one run if `runId` is given. */
  eventsAfter(eventId: number, runId: string | null, limit: number): Promise<EventRecord[]>;
  /** 0 if there never was an event. */
  lastEventId(): Promise<number>;
  /** The newest `limit`, oldest first. A run's are those of all its actors. */
  transitions(of: { runId: string } | { actorId: string }, limit: number): Promise<TransitionRecord[]>;
  /** Newest first. */
  firings(workflowId: string, limit: number): Promise<FiringRecord[]>;
  /** The newest of each of these workflows that has one, by workflow id. */
  lastFirings(workflowIds: string[]): Promise<Map<string, FiringRecord>>;
  block(id: number): Promise<BlockRecord | null>;
  activeBlocks(workflowId: string | null): Promise<BlockRecord[]>;
  /** Newest first. */
  decisions(itemKey: string, limit: number): Promise<DecisionRecord[]>;
  /** Newest first. */
  notifications(query: { state?: DeliveryState; limit: number; offset: number }): Promise<NotificationRecord[]>;
  /** `since` is in epoch ms. */
  activity(since: number): Promise<Omit<Activity, "to">>;
  /** The runs that opened a pull request or failed from `since` (epoch ms) on, newest first. `total` stops at 10,000. */
  notableRuns(kind: "opened" | "failed", since: number, limit: number): Promise<{ runs: RunRecord[]; total: number }>;
  /** In parts, for `spentInAll` to add up. */
  spend(query: SpendQuery): Promise<WorkflowSpent[]>;
  counts(): Promise<Counts>;
  close(): void;
}
