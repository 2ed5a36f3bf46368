import type * as Api from "../api/replies.ts";
import type { Config, ConfigProblem } from "../config/types.ts";
import type { Metric } from "../metrics.ts";
import type {
  ActionRecord,
  BlockRecord,
  EventRecord,
  NotificationRecord,
  RunRecord,
  TransitionRecord,
} from "../records.ts";
import type { Stream } from "./executor.ts";

/** What happens in the daemon, told once it is committed. Only `run.output` is never stored. */
export type LiveEvent =
  | { type: "run.event"; payload: EventRecord }
  | { type: "run.output"; payload: { runId: string; stream: Stream; data: string; at: string } }
  | { type: "run.action"; payload: ActionRecord }
  | { type: "block.created" | "block.cleared"; payload: BlockRecord }
  | { type: "notification"; payload: NotificationRecord }
  | { type: "actor.transition"; payload: TransitionRecord }
  | {
      type: "system.status";
      payload: { ready: boolean; paused: boolean; draining: boolean; stopping: boolean; activeRuns: number };
    }
  | { type: "system.ready" | "config.reloaded" | "overrides.changed" | "retention.finished"; payload: object };

/** `null` resets a value to the configured one; an absent key leaves it as it is. */
export interface WorkflowOverridePatch {
  enabled?: boolean | null;
  priority?: number | null;
  maxConcurrent?: number | null;
}

/**
 * The running daemon, as the HTTP API sees it; what is merely stored comes from `History` and `RunOutput`.
 * A method that changes something settles only once the change is committed. Each throws `Refusal` with the API's
 * error code, and with `storage_unavailable` if the commit failed.
 */
export interface Daemon {
  readiness(): Api.Readiness;
  status(): Promise<Omit<Api.Status, "version" | "server" | "sse">>;
  metrics(): Promise<Metric[]>;
  /** Returns an unsubscribe function. */
  subscribe(listener: (event: LiveEvent) => void): () => void;

  pause(): Promise<void>;
  resume(): Promise<void>;
  overrideMaxConcurrent(maxConcurrent: number | null): Promise<void>;
  /** Both give the ids of the active runs. */
  drain(): Promise<string[]>;
  cancelAll(reason: string | null): Promise<string[]>;

  config(): Config;
  overrides(): Api.Overrides;
  configFiles(): { file: string; content: string | null; error?: string }[];
  validateConfig(): { ok: boolean; errors: ConfigProblem[]; warnings: ConfigProblem[]; hash?: string };
  reloadConfig(): Promise<Api.Reloaded>;

  workflows(): Promise<Api.Workflow[]>;
  workflow(id: string): Promise<Api.WorkflowDetail>;
  overrideWorkflow(id: string, patch: WorkflowOverridePatch): Promise<Api.Workflow>;
  dryRun(id: string): Promise<Api.DryRun>;
  /** `item` as in `start`, among all sources. */
  why(item: string): Promise<Api.Why>;
  parameterOptions(id: string, name: string): Promise<Api.ParameterOptions>;
  /** `alongside` has the runs for the workflow's other sources, if it starts one for each. */
  start(
    id: string,
    request: { item?: string; parameters?: Record<string, unknown> },
  ): Promise<RunRecord & { alongside?: RunRecord[] }>;

  cancel(runId: string, reason: string | null): Promise<RunRecord>;
  retryRecovery(runId: string, assumeGone: boolean): Promise<RunRecord>;
  /** Whether one of the run's hook chains is at work, so that a retry or skip would be refused. */
  isRunningHooks(runId: string): boolean;
  retryAction(id: number): Promise<ActionRecord>;
  skipAction(id: number): Promise<ActionRecord>;
  clearBlock(id: number, clearedBy: string): Promise<{ block: BlockRecord; runId: string | null }>;
  retryNotification(id: number): Promise<{ notification: NotificationRecord; requeued: boolean }>;
  /** Adds an `audit.user_action` event to each run. It never throws, since the action has already happened. */
  noteUserAction(runIds: string[], action: Record<string, unknown>): Promise<void>;

  machines(): Api.Chart[];
  actors(): Promise<Api.Actor[]>;
  actor(id: string): Promise<Api.ActorDetail>;

  viewItems(id: string, request: { refresh?: boolean; sections?: string[]; limit?: number }): Promise<Api.ViewItems>;
}
