import type * as Api from "../domain/api/replies.ts";
import type { Agent, Config, Execute, SourceConfig, Workflow } from "../domain/config/types.ts";
import { type Override, overridesOf, type WorkflowSettings } from "../domain/overrides.ts";
import type { AgentAdapter } from "../domain/ports/agent.ts";
import type { Checkouts } from "../domain/ports/checkouts.ts";
import type { Clock } from "../domain/ports/clock.ts";
import type { ConfigFiles } from "../domain/ports/config.ts";
import type { Credentials } from "../domain/ports/credentials.ts";
import type { Executor } from "../domain/ports/executor.ts";
import type { History } from "../domain/ports/history.ts";
import type { Logger } from "../domain/ports/logger.ts";
import type { Deliver } from "../domain/ports/notifier.ts";
import type { RunFiles } from "../domain/ports/run-files.ts";
import type { RunScript } from "../domain/ports/scripts.ts";
import type { OpenSource, Quota } from "../domain/ports/source.ts";
import type { Store } from "../domain/ports/store.ts";
import type { Allowance, CredentialPause } from "../domain/restraints.ts";
import type { Address } from "./addresses.ts";
import type { Feed } from "./books/feed.ts";
import type { Ledger } from "./books/ledger.ts";
import type { RunBook } from "./books/run-book.ts";
import type { Shelf } from "./books/shelf.ts";
import type { SpendBook } from "./books/spend-book.ts";
import type { Tally } from "./books/tally.ts";
import type { Host } from "./durable/host.ts";
import type { Journal } from "./durable/journal.ts";
import type { Lane } from "./planning/lane.ts";

/** Everything outside the process that the actors use. */
export interface Ports {
  clock: Clock;
  logger: Logger;
  store: Store;
  history: History;
  configFiles: ConfigFiles;
  openSource: OpenSource;
  credentials: Credentials;
  quotas(): Quota[];
  /** For the steps of a run with these settings; with `null`, for hook scripts, which run beside the daemon. */
  executorFor(execute: Execute | null): Executor;
  agents: Record<Agent["name"], AgentAdapter>;
  checkouts: Checkouts;
  runFiles: RunFiles;
  runScript: RunScript;
  deliver: Deliver;
  dataDir: string;
  /** Eight hex digits, for a run's id. */
  randomSuffix(): string;
}

export type GateState = "recovering" | "running" | "paused" | "draining" | "stopping" | "stopped";

/** What the bindings, the planner and the commands share. */
export interface Core extends Ports {
  config: Config;
  journal: Journal;
  host: Host;
  runs: RunBook;
  ledger: Ledger;
  spend: SpendBook;
  tally: Tally;
  feed: Feed;
  notify(event: Config["notifications"]["on"][number], text: string, payload: Record<string, unknown>): void;
  shelves: Map<string, Shelf>;
  lanes: Map<string, Lane>;
  /** The lanes whose checks took too long for their pass to wait. */
  slowLanes: Set<Lane>;

  // Indexes over the actors' snapshots, which their bindings keep in step.
  system: {
    gate: GateState;
    storageError: string | null;
    overrides: Override[];
    pauses: CredentialPause[];
    configVersion: number;
  };
  /** What each workflow's actor was last told, and when. Read it through `restraintOn`. */
  allowances: Map<string, { allowance: Allowance; since: number }>;
  /** The workflows that still have runs to start for a past cron slot. */
  owingWorkflows: Set<string>;
  /** The hook chains that wait for an outage to end, by actor id. */
  strandedChains: Map<string, { address: Address<"hook-chain">; sourceId: string | null; itemKey: string | null }>;

  /** Admissions that no commit has written yet. */
  unconfirmedRuns: Set<string>;
  /** Called when an item was read anew, by item key. */
  itemWatchers: Map<string, Set<() => void>>;
  /** The latest results of each workflow's conditions, for diagnosis. */
  lastConditions: Map<string, Api.Check[]>;
  lastPlanningStep: Api.Status["scheduler"]["lastPlanningStep"];
}

export function settingsOf({ system: { overrides } }: Core, workflow: Workflow): WorkflowSettings {
  return overrides.length === 0 ? workflow : { ...workflow, ...overridesOf(overrides, workflow.id) };
}

export function globalLimit({ system, config }: Core): number {
  return overridesOf(system.overrides, null).maxConcurrent ?? config.scheduler.maxConcurrent;
}

export function sourceIdsOf({ trigger }: Workflow): string[] {
  return trigger.sources ?? [];
}

export function sourcesOf({ config }: Core, workflow: Workflow): SourceConfig[] {
  return sourceIdsOf(workflow).flatMap((id) => config.sources[id] ?? []);
}
