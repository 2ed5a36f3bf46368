import type { RetentionCutoffs, Row, Store } from "../../domain/ports/store.ts";
import type { RunRecord } from "../../domain/records.ts";
import { SPEND_DAYS } from "../../domain/summary.ts";
import type { Connection } from "./connection.ts";
import { listOf, RECORD, recordOf } from "./values.ts";

/** Rows per statement, so that no step holds up the event loop. */
const BATCH = 250;
const WORKFLOWS_PER_STEP = 20;
const FIRINGS_PER_WORKFLOW = 1000;

const OLD_SPEND = `at < (unixepoch() - ${SPEND_DAYS + 1} * 86400) * 1000`;

/** Rows that belong to no run, and how many of the newest are kept at most. */
type Log = { table: string; where: string; keep: number };
const TRANSITIONS = { table: "transitions", where: "run_id is null", keep: 20_000 };
const DECISIONS = { table: "decisions", where: "true", keep: 100_000 };
const LOGS = [
  TRANSITIONS,
  DECISIONS,
  { table: "spend", where: OLD_SPEND, keep: 0 },
  { table: "spend_tallies", where: OLD_SPEND, keep: 0 },
  { table: "notifications", where: "state = 'delivered'", keep: 10_000 },
  { table: "notifications", where: "state = 'failed'", keep: 10_000 },
  { table: "blocks", where: "active = 0", keep: 10_000 },
];

const TABLES_OF_A_RUN = ["actors", "documents", "actions", "events", "transitions", "block_runs"];

export function createRetention(db: Connection): Pick<Store, "expiredRuns" | "deleteRuns" | "trim"> {
  // Firings are capped per workflow, so that a busy schedule does not push out a nightly one's history.
  let firingsTrimmedUpTo = "";

  function trimFirings(before: number | null): boolean {
    for (let visited = 0; visited < WORKFLOWS_PER_STEP; visited++) {
      const next = db.record<{ workflowId: string }>(
        `select ${RECORD} from firings where workflow_id > ? order by workflow_id limit 1`,
        firingsTrimmedUpTo,
      );
      if (!next) return false;
      if (trimFiringsOf(db, next.workflowId, before) === BATCH) return true;
      firingsTrimmedUpTo = next.workflowId;
    }
    return true;
  }

  return {
    expiredRuns(cutoffs, limit) {
      const due: ReturnType<Store["expiredRuns"]> = [];
      for (const kind of ["successful", "failed", "blocked"] satisfies (keyof RetentionCutoffs)[]) {
        const rows = db.rows(
          `select ${RECORD} from runs where retention = ? and finished_at < ?
             and not exists (select 1 from actions where run_id = runs.id and (running or halted))
             and not exists (select 1 from actors where run_id = runs.id and awake)
             and not exists (select 1 from block_runs cross join blocks on blocks.id = block_id
                             where run_id = runs.id and blocks.active)
           order by finished_at limit ?`,
          kind,
          cutoffs[kind],
          limit - due.length,
        );
        for (const row of rows) due.push({ run: recordOf<RunRecord>(row.json, db.path), kind });
      }
      return due;
    },

    deleteRuns(runIds) {
      const ids = listOf(runIds);
      db.transaction(() => {
        for (const table of TABLES_OF_A_RUN) {
          db.run(`delete from ${table} where run_id in (select value from json_each(?))`, ids);
        }
        db.run("delete from runs where id in (select value from json_each(?))", ids);
      });
    },

    trim(now, before) {
      const more = db.transaction(
        () => trimFirings(before) || trimActors(db, now) || trimDefinitions(db) || trimLogs(db, before),
      );
      if (!more) firingsTrimmedUpTo = "";
      return more;
    },
  };
}

function trimFiringsOf(db: Connection, workflowId: string, before: number | null): number {
  const oldestKept = db.number(
    `select scheduled_for as n from firings where workflow_id = ?
     order by scheduled_for desc limit 1 offset ${FIRINGS_PER_WORKFLOW - 1}`,
    workflowId,
  );
  return db.run(
    `delete from firings where workflow_id = ?1 and scheduled_for in (
       select scheduled_for from firings where workflow_id = ?1 and scheduled_for < ?2 limit ${BATCH})`,
    workflowId,
    Math.max(oldestKept, before ?? 0),
  ).changes;
}

function trimActors(db: Connection, now: number): boolean {
  const expired = `select seq from actors where expires_at <= ? and not awake limit ${BATCH}`;
  return db.run(`delete from actors where seq in (${expired})`, now).changes === BATCH;
}

function trimDefinitions(db: Connection): boolean {
  const unused = `select hash from definitions
    where not exists (select 1 from runs where definition_hash = hash) limit ${BATCH}`;
  return db.run(`delete from definitions where hash in (${unused})`).changes === BATCH;
}

/** Looks only at each log's oldest rows, so a step costs the same whether or not anything is due. */
function trimLogs(db: Connection, before: number | null): boolean {
  return LOGS.some((log) => {
    const oldest = `select id, at from ${log.table} where ${log.where} order by id limit ${BATCH}`;
    const { changes } = db.run(
      `delete from ${log.table} where id in (select id from (${oldest}) where at < ?)`,
      before,
    );
    return changes > 0 || dropSurplus(db, log, BATCH) > 0;
  });
}

function dropSurplus(db: Connection, { table, where, keep }: Log, most: number): number {
  const ids = `select id from ${table} where ${where}`;
  const newestDropped = `${ids} order by id desc limit 1 offset ${keep}`;
  return db.run(`delete from ${table} where id in (${ids} and id <= (${newestDropped}) order by id limit ?)`, most)
    .changes;
}

/** Keeps the two logs that fill fastest near their caps between sweeps. To be called in each commit, with its rows. */
export function logCapper(db: Connection): (rows: Row[]) => void {
  const added = new Map<Log, number>();
  return (rows) => {
    for (const row of rows) {
      const isOfNoRun = row.kind === "transition" && row.transition.runId === null;
      const log = isOfNoRun ? TRANSITIONS : row.kind === "decision" && DECISIONS;
      if (log) added.set(log, (added.get(log) ?? 0) + 1);
    }
    for (const [log, count] of added) {
      // Finding the surplus takes a walk over the whole log.
      if (count < log.keep / 50) continue;
      dropSurplus(db, log, count);
      added.delete(log);
    }
  };
}
