import { setImmediate } from "node:timers/promises";
import type { History } from "../../domain/ports/history.ts";
import type { FiringRecord, RunRecord, TransitionRecord } from "../../domain/records.ts";
import { readActivity } from "./activity.ts";
import { ACTIONS_OF_RUN, ACTIVE_BLOCKS, BLOCK_BY_ID, DOCUMENT, RUN_BY_ID } from "./queries.ts";
import { Reader } from "./reader.ts";
import { runListSql, visitsManyRuns } from "./run-list.ts";
import { readNotableRuns, readSpend } from "./summary.ts";
import { listOf, RECORD } from "./values.ts";

/** The client blocks the event loop while it reads, so long lists are read in parts. */
const ROWS_PER_TURN = 200;

const EVENTS = `select id, ${RECORD} from events`;

export function openHistory(path: string): History {
  return historyOn(new Reader(path));
}

export function historyOn(db: Reader): History {
  return {
    async runs(query) {
      const { page, total } = runListSql(query);
      const [rows = [], totals] = await (visitsManyRuns(query) ? db.slowly(page, total) : db.together(page, total));
      return { runs: rows.map((row) => db.parse(row.json)), total: Number(totals?.[0]?.n) };
    },
    run: (id) => db.record(RUN_BY_ID, id),
    lastRuns: (itemKeys) => lastRuns(db, itemKeys),
    document: (runId, name) => db.record(DOCUMENT, runId, name),
    actions: (runId) => db.records(ACTIONS_OF_RUN, runId),
    failedActions: () => failedActions(db),
    events: (runId, afterSequence, limit) =>
      db.numberedRecords(
        `${EVENTS} where run_id = ? and sequence > ? order by sequence limit ?`,
        runId,
        afterSequence,
        limit,
      ),
    eventsAfter: (eventId, runId, limit) =>
      runId === null
        ? db.numberedRecords(`${EVENTS} where id > ? order by id limit ?`, eventId, limit)
        : db.numberedRecords(`${EVENTS} where run_id = ? and +id > ? order by sequence limit ?`, runId, eventId, limit),
    async lastEventId() {
      const [row] = await db.rows("select seq from sqlite_sequence where name = 'events'");
      return Number(row?.seq ?? 0);
    },
    async transitions(of, limit) {
      const [column, key] = "runId" in of ? ["run_id", of.runId] : ["actor_id", of.actorId];
      const newest = `select id, ${RECORD} from transitions where ${column} = ? order by id desc limit ?`;
      return (await db.numberedRecords<TransitionRecord>(newest, key, limit)).reverse();
    },
    firings: (workflowId, limit) =>
      db.records(
        `select ${RECORD} from firings where workflow_id = ? order by scheduled_for desc limit ?`,
        workflowId,
        limit,
      ),
    async lastFirings(workflowIds) {
      const firings = await db.records<FiringRecord>(
        `select cast(firings.json as blob) as json from json_each(?) as ids cross join firings on workflow_id = ids.value
           and scheduled_for = (select max(scheduled_for) from firings where workflow_id = ids.value)`,
        listOf(workflowIds),
      );
      return new Map(firings.map((firing) => [firing.workflowId, firing]));
    },
    block: (id) => db.record(BLOCK_BY_ID, id),
    activeBlocks: (workflowId) => db.records(ACTIVE_BLOCKS, workflowId),
    decisions: (itemKey, limit) =>
      db.records(`select ${RECORD} from decisions where item_key = ? order by id desc limit ?`, itemKey, limit),
    notifications: ({ state, limit, offset }) =>
      db.records(
        `select ${RECORD} from notifications ${state ? "where state = ?3" : ""} order by id desc limit ?1 offset ?2`,
        limit,
        offset,
        ...(state ? [state] : []),
      ),
    activity: (since) => readActivity(db, since),
    notableRuns: (kind, since, limit) => readNotableRuns(db, kind, since, limit),
    spend: (query) => readSpend(db, query),
    async counts() {
      const [row] = await db.rows(`select
        (select count(*) from blocks where active = 1) as blocks,
        (select count(*) from actions indexed by actions_halted where halted) as actions,
        (select n from counters where name = 'notifications.pending') as pending,
        (select n from counters where name = 'notifications.delivered') as delivered,
        (select n from counters where name = 'notifications.failed') as failed`);
      const count = (name: string) => Number(row?.[name]);
      return {
        activeBlocks: count("blocks"),
        failedActions: count("actions"),
        notifications: { pending: count("pending"), delivered: count("delivered"), failed: count("failed") },
      };
    },
    close: () => db.close(),
  };
}

async function lastRuns(db: Reader, itemKeys: string[]): ReturnType<History["lastRuns"]> {
  const found = new Map<string, RunRecord>();
  for (let start = 0; start < itemKeys.length; start += ROWS_PER_TURN) {
    if (start > 0) await setImmediate();
    const runs = await db.records<RunRecord & { sourceItemKey: string }>(
      `select ${RECORD} from runs where seq in (
         select (select seq from runs where item_key = keys.value and started order by created_at desc, seq desc limit 1)
         from json_each(?) as keys)`,
      listOf(itemKeys.slice(start, start + ROWS_PER_TURN)),
    );
    for (const run of runs) found.set(run.sourceItemKey, run);
  }
  return found;
}

async function failedActions(db: Reader): ReturnType<History["failedActions"]> {
  const found: Awaited<ReturnType<History["failedActions"]>> = [];
  for (;;) {
    const rows = await db.rows(
      `select cast(actions.json as blob) as action, cast(runs.json as blob) as run
       from actions indexed by actions_halted cross join runs on runs.id = run_id
       where halted and actions.id > ? order by actions.id limit ${ROWS_PER_TURN}`,
      found.at(-1)?.action.id ?? 0,
    );
    for (const row of rows) found.push({ action: db.parse(row.action), run: db.parse(row.run) });
    if (rows.length < ROWS_PER_TURN) return found;
    await setImmediate();
  }
}
