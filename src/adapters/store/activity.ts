import type { History } from "../../domain/ports/history.ts";
import { iso } from "../../domain/records.ts";
import type { Reader } from "./reader.ts";

/** Four of the finest tallies make a period, about 17 minutes. No run is visited. */
const TALLY_SPAN = 18;
const PERIOD_MS = 4 * 2 ** TALLY_SPAN;

const TALLIES = `
  select workflow_id, bucket / 4 as period,
    sum(iif(status = 'completed' and result is not 'failure', n, 0)) as succeeded,
    sum(iif(status = 'completed' and result is 'failure', n, 0)) as failed,
    sum(iif(status not in ('completed', 'cancelled'), n, 0)) as broken,
    sum(iif(status = 'cancelled', n, 0)) as cancelled
  from run_groups cross join run_tallies on group_id = id and span = ${TALLY_SPAN} and bucket >= ?
  group by workflow_id, period`;

export async function readActivity(db: Reader, since: number): ReturnType<History["activity"]> {
  const firstPeriod = Math.floor(since / PERIOD_MS);
  const rows = await db.rows(TALLIES, firstPeriod * 4);
  return {
    from: iso(firstPeriod * PERIOD_MS),
    periodMs: PERIOD_MS,
    periods: rows.map((row) => ({
      workflowId: String(row.workflow_id),
      start: iso(Number(row.period) * PERIOD_MS),
      succeeded: Number(row.succeeded),
      failed: Number(row.failed),
      broken: Number(row.broken),
      cancelled: Number(row.cancelled),
    })),
  };
}
