import { DAY, QUARTER_HOUR } from "../../domain/duration.ts";
import type { Store } from "../../domain/ports/store.ts";
import type { SpendRecord } from "../../domain/records.ts";

/** Covers a day of any zone, also one that daylight saving makes longer. */
const KEPT_MS = 2 * DAY;

/** Recent costs by quarter of an hour and workflow, so that a daily budget is checked without a query. */
export class SpendBook {
  private readonly quarters = new Map<number, Map<string, number>>();

  constructor(store: Store, now: number) {
    for (const { at, workflowId, costUsd } of store.costsSince(now - KEPT_MS)) this.addCost(at, workflowId, costUsd);
  }

  add({ at, workflowId, costUsd }: SpendRecord): void {
    const now = Date.parse(at);
    for (const quarter of this.quarters.keys()) if (quarter < now - KEPT_MS) this.quarters.delete(quarter);
    if (costUsd) this.addCost(now, workflowId, costUsd);
  }

  /** Of all workflows, if none is named. */
  spentSince(start: number, workflowId = ""): number {
    let sum = 0;
    for (const [quarter, costs] of this.quarters) if (quarter >= start) sum += costs.get(workflowId) ?? 0;
    return Math.round(sum * 1e9) / 1e9;
  }

  private addCost(at: number, workflowId: string, costUsd: number): void {
    const quarter = at - (at % QUARTER_HOUR);
    const costs = this.quarters.getOrInsertComputed(quarter, () => new Map());
    for (const key of ["", workflowId]) costs.set(key, (costs.get(key) ?? 0) + costUsd);
  }
}
