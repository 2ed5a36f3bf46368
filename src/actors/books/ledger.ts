import type { BlockRecord, RunRecord, Standing } from "../../domain/records.ts";

/** Who holds which slot, lock and block right now: all that admission has to know, answerable without waiting. */
export class Ledger {
  readonly activeRuns = new Map<string, RunRecord>();
  /** The active runs that have given up their slot. */
  readonly waitingRuns = new Map<string, RunRecord>();
  private readonly slotHolders = new Set<string>();
  private readonly slots = new Map<string, number>();
  private readonly runsByItem = new Map<string, Map<string, RunRecord>>();
  private readonly hooksAtWork = new Map<string, Set<string>>();
  private readonly blocks = new Map<string, Map<string | null, BlockRecord>>();
  private readonly standings = new Map<string, Map<string, Standing>>();

  enter(run: RunRecord): void {
    this.activeRuns.set(run.id, run);
    this.followStatus(run);
    this.index(run);
  }

  leave(run: RunRecord): void {
    this.activeRuns.delete(run.id);
    this.waitingRuns.delete(run.id);
    this.holdSlot(run, false);
    this.index(run);
  }

  followStatus(run: RunRecord): void {
    if (run.status === "waiting") this.waitingRuns.set(run.id, run);
    else this.waitingRuns.delete(run.id);
    this.holdSlot(run, run.status !== "waiting");
  }

  /** A chain that resumes after its run ended takes the item's lock again. */
  setHookAtWork(run: RunRecord, hook: string, atWork: boolean): void {
    const hooks = this.hooksAtWork.getOrInsertComputed(run.id, () => new Set());
    if (atWork) hooks.add(hook);
    else hooks.delete(hook);
    if (hooks.size === 0) this.hooksAtWork.delete(run.id);
    this.index(run);
  }

  isRunningHooks(runId: string): boolean {
    return this.hooksAtWork.has(runId);
  }

  hooksAtWorkOf(runId: string): string[] {
    return [...(this.hooksAtWork.get(runId) ?? [])];
  }

  /** Of all workflows, of one, or of one on one source. */
  slotsUsed(workflowId = "", sourceId = ""): number {
    return this.slots.get(`${workflowId}:${sourceId}`) ?? 0;
  }

  runsOn(itemKey: string): RunRecord[] {
    return [...(this.runsByItem.get(itemKey)?.values() ?? [])];
  }

  lockHolder(workflowId: string, itemKey: string): RunRecord | undefined {
    return this.runsOn(itemKey).find((run) => run.workflowId === workflowId);
  }

  /** A run whose closing hooks may still change the item. */
  closingRunOn(itemKey: string): RunRecord | undefined {
    return this.runsOn(itemKey).find((run) => run.status === "finalizing" || !run.active);
  }

  /** `working_directory` need not differ between runs, and one may lie inside another. */
  otherRunIn(path: string, runId: string): RunRecord | undefined {
    const inside = `${path}/`;
    for (const run of this.activeRuns.values()) {
      if (run.id !== runId && (run.workspacePath === path || run.workspacePath?.startsWith(inside))) return run;
    }
    return undefined;
  }

  block(workflowId: string, itemKey: string | null): BlockRecord | undefined {
    return this.blocks.get(workflowId)?.get(itemKey);
  }

  blocksOf(workflowId: string): BlockRecord[] {
    return [...(this.blocks.get(workflowId)?.values() ?? [])];
  }

  setBlock(block: BlockRecord): void {
    const blocks = this.blocks.getOrInsertComputed(block.workflowId, () => new Map());
    if (block.active) blocks.set(block.itemKey, block);
    else blocks.delete(block.itemKey);
  }

  standing(workflowId: string, itemKey: string): Standing | undefined {
    return this.standings.get(workflowId)?.get(itemKey);
  }

  standingsOf(workflowId: string): Standing[] {
    return [...(this.standings.get(workflowId)?.values() ?? [])];
  }

  setStanding(standing: Standing): void {
    const standings = this.standings.getOrInsertComputed(standing.workflowId, () => new Map());
    if (standing.handled || standing.listening || standing.backoffUntil !== null)
      standings.set(standing.itemKey, standing);
    else standings.delete(standing.itemKey);
  }

  private holdSlot({ id, workflowId, sourceId, triggerType }: RunRecord, holds: boolean): void {
    if (triggerType === "unblock" || this.slotHolders.has(id) === holds) return;
    this.slotHolders[holds ? "add" : "delete"](id);
    const keys = [":", `${workflowId}:`, ...(sourceId ? [`${workflowId}:${sourceId}`] : [])];
    for (const key of keys) this.slots.set(key, (this.slots.get(key) ?? 0) + (holds ? 1 : -1));
  }

  private index(run: RunRecord): void {
    if (run.sourceItemKey === null) return;
    const runs = this.runsByItem.getOrInsertComputed(run.sourceItemKey, () => new Map());
    if (this.activeRuns.has(run.id) || this.hooksAtWork.has(run.id)) runs.set(run.id, run);
    else runs.delete(run.id);
    if (runs.size === 0) this.runsByItem.delete(run.sourceItemKey);
  }
}
