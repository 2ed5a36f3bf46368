// The reads behind the summary and the spend report. Their cost does not grow with the number of stored runs.
import { setImmediate } from "node:timers/promises";
import type { WorkflowSpent } from "../../domain/api/summary-replies.ts";
import { DAY, QUARTER_HOUR } from "../../domain/duration.ts";
import type { History, SpendQuery } from "../../domain/ports/history.ts";
import { startOfDay } from "../../domain/time-zone.ts";
import type { Reader } from "./reader.ts";
import { RECORD } from "./values.ts";

const MOST_COUNTED = 10_000;

const FIGURES = "workflow_id, cost_usd, input_tokens, output_tokens";
const QUARTER = `?1 - ?1 % ${QUARTER_HOUR}`;

/** A first quarter of an hour that is cut has its figures from the single reports. */
const OF_ALL = `
  select ${FIGURES}, unknown_runs from spend_tallies where at >= ?1 and at < ?2
  union all select ${FIGURES}, 0 from spend where ?1 > ${QUARTER} and at >= ?1 and at < ${QUARTER} + ${QUARTER_HOUR}
  union all select workflow_id, null, null, null, unknown_runs from spend_tallies where at = ${QUARTER} and at < ?1`;

const OF_ITEM = `
  select ${FIGURES}, 0 as unknown_runs from spend indexed by spend_of_item where item_key = ?4 and at >= ?1 and at < ?2
  union all select workflow_id, null, null, null, 1 from runs indexed by runs_of_item
    where item_key = ?4 and unpriced and finished_at >= ?1 and finished_at < ?2`;

/** A day at a time, since the client blocks the event loop while it reads. */
export async function readSpend(db: Reader, query: SpendQuery): ReturnType<History["spend"]> {
  const { from, to, workflowId = null, itemKey } = query;
  const parts: WorkflowSpent[] = [];
  for (let start = from; start < to; start = startOfDay(start) + DAY) {
    await setImmediate();
    const rows = await db.rows(
      `select workflow_id, sum(cost_usd) as cost, sum(input_tokens) as input, sum(output_tokens) as output,
         sum(unknown_runs) as unknown
       from (${itemKey === undefined ? OF_ALL : OF_ITEM}) where workflow_id = coalesce(?3, workflow_id)
       group by workflow_id`,
      start,
      Math.min(to, startOfDay(start) + DAY),
      workflowId,
      ...(itemKey === undefined ? [] : [itemKey]),
    );
    for (const { workflow_id: id, cost, input, output, unknown } of rows) {
      const [costUsd, inputTokens, outputTokens] = [figure(cost), figure(input), figure(output)];
      if (costUsd === null && inputTokens === null && outputTokens === null && !unknown) continue;
      parts.push({ workflowId: String(id), costUsd, inputTokens, outputTokens, unknownRuns: Number(unknown) });
    }
  }
  return parts;
}

export async function readNotableRuns(
  db: Reader,
  ...[kind, since, limit]: Parameters<History["notableRuns"]>
): ReturnType<History["notableRuns"]> {
  const range = `runs indexed by runs_${kind} where ${kind}_at >= ?`;
  const [rows = [], totals] = await db.together(
    { sql: `select ${RECORD} from ${range} order by ${kind}_at desc limit ?`, values: [since, limit] },
    { sql: `select count(*) as n from (select 1 from ${range} limit ${MOST_COUNTED})`, values: [since] },
  );
  return { runs: rows.map((row) => db.parse(row.json)), total: Number(totals?.[0]?.n) };
}

function figure(value: unknown): number | null {
  return value === null ? null : Number(value);
}
