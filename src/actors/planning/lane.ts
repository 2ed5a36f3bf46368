import type * as Api from "../../domain/api/replies.ts";
import type { SourceConfig, Workflow } from "../../domain/config/types.ts";
import { evaluateFilter } from "../../domain/filter/evaluate.ts";
import { costlyGroupsOf, fieldNamesOf } from "../../domain/filter/fields.ts";
import { matchesQuery, pushdownOf } from "../../domain/filter/pushdown.ts";
import type { Truth } from "../../domain/filter/types.ts";
import type { CostlyGroup, Item, ListQuery } from "../../domain/item.ts";
import { compareItems, itemPriorityOf, type Ranked } from "../../domain/planning-order.ts";
import { Queue } from "./queue.ts";

export interface Verdict {
  decision: Api.Decision;
  reason: string | null;
  runId?: string;
  blockId?: number;
}

export interface Candidate extends Ranked {
  /** With the costly fields that were read for it. */
  resolved: Item;
  isFollowUp: boolean;
  matchedRule: number | null;
  verdict: Verdict | null;
  shellFilter: Api.Check | null;
  itemConditions: Api.Check[];
  /** False once it is replaced, or has a verdict that only a new read of the item can change. */
  queued: boolean;
}

/** One workflow's proposals: the items that pass the cheap part of its filter, in the order in which they would start. */
export class Lane {
  readonly query: ListQuery;
  readonly pushdown: ReturnType<typeof pushdownOf>["node"];
  readonly filterGroups: CostlyGroup[];
  readonly priorityGroups: CostlyGroup[];
  readonly withdrawalGroups: CostlyGroup[];
  readonly candidates = new Map<string, Candidate>();
  /** Those that were started since their source was last listed. */
  readonly started = new Map<string, Candidate>();
  /** How many items each source's last listing had for this workflow. */
  readonly polled = new Map<string, number>();
  /** The last decision that was stored, by item key. */
  readonly told = new Map<string, string>();
  /** The `updatedAt` at which a resting item's past was last looked at, by item key. */
  readonly reviewed = new Map<string, string | null>();
  /** The items on which something calls for a follow-up. They are candidates whatever the filter says. */
  readonly followUps = new Map<string, Item>();
  /** Aborted when the lane is retired. A slow check may outlast the pass that began it. */
  readonly checks = new AbortController();
  isBeingChecked = false;
  /** The candidates that were proposed since the last pass. */
  readonly undecided = new Set<Candidate>();
  private readonly queue = new Queue<Candidate>(compareItems);
  readonly workflow: Workflow;
  readonly sources: SourceConfig[];

  constructor(workflow: Workflow, sources: SourceConfig[]) {
    this.workflow = workflow;
    this.sources = sources;
    const [source] = sources as [SourceConfig];
    ({ query: this.query, node: this.pushdown } = pushdownOf(workflow.filter, source.type));
    this.filterGroups = costlyGroupsOf(fieldNamesOf(workflow.filter), source);
    this.withdrawalGroups = costlyGroupsOf(fieldNamesOf(workflow.cancelWhen), source);
    const ruleFields = workflow.itemPriority.rules.flatMap((rule) => fieldNamesOf(rule.when));
    this.priorityGroups = costlyGroupsOf(ruleFields, source);
  }

  get hasQueue(): boolean {
    return !this.queue.isEmpty;
  }

  /** By the fields that the item has; an item outside the listing's query does not match. */
  matches(item: Item | null | undefined, now: number): Truth {
    return !!item && matchesQuery(item, this.query) && evaluateFilter(this.workflow.filter, item, now);
  }

  /** Whether the item is anything else to it than one that the filter has turned down. */
  hasTakenInterestIn(key: string): boolean {
    return this.candidates.has(key) || this.followUps.has(key) || this.told.get(key)?.startsWith("filtered ") === false;
  }

  /** Replaces the item's candidate. Returns whether it is one. */
  propose(key: string, listed: Item | undefined, now: number): boolean {
    this.withdraw(key);
    const isFollowUp = this.followUps.has(key);
    const item = listed ?? this.followUps.get(key);
    const truth = isFollowUp || this.matches(item, now);
    if (!item || truth === false || (truth === "unknown" && this.filterGroups.length === 0)) return false;
    const candidate: Candidate = {
      item,
      resolved: item,
      isFollowUp,
      sourceRank: this.sources.findIndex((source) => source.id === item.sourceId),
      ...itemPriorityOf(this.workflow, item, now),
      verdict: null,
      shellFilter: null,
      itemConditions: [],
      queued: true,
    };
    this.candidates.set(key, candidate);
    this.queue.add(candidate);
    this.undecided.add(candidate);
    return true;
  }

  withdrawSource(sourceId: string): void {
    for (const [key, { item }] of this.candidates) if (item.sourceId === sourceId) this.withdraw(key);
    for (const [key, { item }] of this.started) if (item.sourceId === sourceId) this.started.delete(key);
    this.queue.compact();
  }

  /** Ranks the candidate again, now that its costly fields are known. */
  rerank(candidate: Candidate, resolved: Item, now: number): void {
    Object.assign(candidate, { resolved }, itemPriorityOf(this.workflow, resolved, now));
    this.queue.reorder();
  }

  /** In the order in which they would start. The lane may go on changing while a pass waits for a check. */
  waiting(): Generator<Candidate, undefined> {
    return this.queue.walk();
  }

  private withdraw(key: string): void {
    const candidate = this.candidates.get(key);
    if (!candidate) return;
    candidate.queued = false;
    this.undecided.delete(candidate);
    this.candidates.delete(key);
  }
}
