import { messageOf } from "../../domain/errors.ts";
import { type Row, type Store, UnwritableRow } from "../../domain/ports/store.ts";
import type { BlockRecord, DecisionRecord, RunRecord, Standing } from "../../domain/records.ts";
import { hasFailed } from "../../domain/summary.ts";
import type { Connection } from "./connection.ts";
import type { Ids } from "./ids.ts";
import { RECORD, resultCode, SQLITE } from "./values.ts";

type Appended = ReturnType<Store["commit"]>;

const json = JSON.stringify;

/** Must be called inside a transaction. */
export function writeRows(db: Connection, ids: Ids, rows: Row[]): Appended {
  const appended: Appended = { events: [], transitions: [] };
  for (const row of rows) {
    try {
      writeRow(db, ids, row, appended);
    } catch (error) {
      if (!isRowsFault(error)) throw error;
      throw new UnwritableRow(row, `This ${row.kind} cannot be stored: ${messageOf(error)}`);
    }
  }
  return appended;
}

function isRowsFault(error: unknown): boolean {
  if (error instanceof TypeError || error instanceof RangeError) return true;
  return [SQLITE.CONSTRAINT, SQLITE.TOOBIG, SQLITE.MISMATCH].includes(resultCode(error));
}

function writeRow(db: Connection, ids: Ids, row: Row, appended: Appended): unknown {
  switch (row.kind) {
    case "actor": {
      const { snapshot, ...actor } = row.actor;
      return db.run(
        `insert into actors (id, run_id, awake, expires_at, json, snapshot) values (?1, ?2, ?3, ?4, ?5, ?6)
         on conflict (id) do update set run_id = ?2, awake = ?3, expires_at = ?4, json = ?5, snapshot = ?6`,
        actor.id,
        actor.runId,
        actor.awake,
        actor.expiresAt,
        json(actor),
        snapshot,
      );
    }
    case "actor_removed":
      return db.run("delete from actors where id = ?", row.actorId);
    case "run":
      return writeRun(db, row.run);
    case "document":
      return db.run("insert or replace into documents values (?, ?, ?)", row.runId, row.name, json(row.content));
    case "definition":
      return db.run(
        "insert into definitions values (?1, ?2) on conflict (hash) do update set json = ?2 where json != ?2",
        row.hash,
        json(row.definition),
      );
    case "action": {
      const { action } = row;
      ids.use("action", action.id);
      for (const attempt of action.attemptsDetail) ids.use("attempt", attempt.id);
      return db.run(
        `insert into actions values (?1, ?2, ?3, ?4, ?5)
         on conflict (id) do update set running = ?3, halted = ?4, json = ?5`,
        action.id,
        action.runId,
        action.status === "running",
        action.halted,
        json(action),
      );
    }
    case "event": {
      const { runId } = row.event;
      const previous = appended.events.at(-1);
      const last =
        previous?.runId === runId
          ? previous.sequence
          : db.number("select max(sequence) as n from events where run_id = ?", runId);
      const event = { ...row.event, sequence: last + 1 };
      const written = db.run("insert into events values (null, ?, ?, ?)", runId, event.sequence, json(event));
      return appended.events.push({ ...event, id: Number(written.lastInsertRowid) });
    }
    case "transition": {
      const { transition } = row;
      const written = db.run(
        "insert into transitions values (null, ?, ?, ?, ?)",
        transition.actorId,
        transition.runId,
        Date.parse(transition.at),
        json(transition),
      );
      return appended.transitions.push({ ...transition, id: Number(written.lastInsertRowid) });
    }
    case "firing":
      return db.run(
        "insert or replace into firings values (?, ?, ?)",
        row.firing.workflowId,
        Date.parse(row.firing.scheduledFor),
        json(row.firing),
      );
    case "block":
      ids.use("block", row.block.id);
      return writeBlock(db, row.block);
    case "standing":
      return writeStanding(db, row.standing);
    case "decision":
      return writeDecision(db, row.decision);
    case "spend": {
      const { at, runId, workflowId, itemKey, costUsd, inputTokens, outputTokens } = row.spend;
      const figures = [costUsd, inputTokens, outputTokens];
      return db.run(
        "insert into spend values (null, ?, ?, ?, ?, ?, ?, ?)",
        Date.parse(at),
        runId,
        workflowId,
        itemKey,
        ...figures,
      );
    }
    case "notification": {
      const { notification } = row;
      ids.use("notification", notification.id);
      return db.run(
        "insert into notifications values (?1, ?2, ?3, ?4) on conflict (id) do update set state = ?2, json = ?4",
        notification.id,
        notification.deliveryState,
        Date.parse(notification.createdAt),
        json(notification),
      );
    }
  }
}

/** An update leaves out the columns that a run is born with: setting one would rewrite its indexes each time. */
function writeRun(db: Connection, run: RunRecord): void {
  const succeeded = run.status === "completed" && run.businessResult === "success";
  db.run(
    `insert into runs values (null, ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13,
       iif(exists (select 1 from block_runs where run_id = ?1), 'blocked', ?14), ?15, ?16, ?17, ?18, ?19, ?20, ?21)
     on conflict (id) do update set status = ?9, result = ?10, active = ?11, started = ?12, group_id = ?13,
       retention = excluded.retention, finished_at = ?15, json = ?16, asks = ?17, unpriced = ?19,
       opened_at = coalesce(opened_at, ?20), failed_at = iif(?21 is null, null, coalesce(failed_at, ?21))`,
    run.id,
    run.workflowId,
    run.triggerType,
    run.sourceItemKey,
    run.lockKey,
    run.scheduledFor,
    run.definitionHash,
    Date.parse(run.createdAt),
    run.status,
    run.businessResult,
    run.active,
    run.startedAt !== null,
    run.active ? null : groupOf(db, run),
    succeeded ? "successful" : "failed",
    run.active ? null : Date.parse(run.finishedAt ?? run.updatedAt),
    json(run),
    !!run.question,
    run.sourceId ?? "",
    !run.active && run.startedAt !== null && typeof run.usage?.costUsd !== "number",
    run.pullRequest?.status === "opened" ? Date.parse(run.updatedAt) : null,
    hasFailed(run) ? Date.parse(run.updatedAt) : null,
  );
}

function groupOf(db: Connection, run: RunRecord): number {
  const key = [run.workflowId, run.triggerType, run.status, run.businessResult];
  const known = db.number(
    "select id as n from run_groups where workflow_id = ? and trigger_type = ? and status = ? and result is ?",
    ...key,
  );
  return known || Number(db.run("insert into run_groups values (null, ?, ?, ?, ?)", ...key).lastInsertRowid);
}

function writeBlock(db: Connection, block: BlockRecord): void {
  db.run(
    "insert or replace into blocks values (?, ?, ?, ?, ?)",
    block.id,
    block.workflowId,
    block.active,
    Date.parse(block.clearedAt ?? block.createdAt),
    json(block),
  );
  db.run(
    "insert into block_generations values (?1, ?2, ?3) on conflict do update set n = max(n, ?3)",
    block.workflowId,
    block.itemKey ?? "",
    block.generation,
  );
  for (const runId of new Set([block.runId, ...block.affectedRunIds])) {
    db.run("insert or ignore into block_runs values (?, ?)", runId, block.id);
    db.run("update runs set retention = 'blocked' where id = ?", runId);
  }
}

function writeStanding(db: Connection, standing: Standing): void {
  const { workflowId, itemKey, ...held } = standing;
  if (Object.values(held).every((value) => value === null)) {
    db.run("delete from standings where workflow_id = ? and item_key = ?", workflowId, itemKey);
  } else {
    db.run("insert or replace into standings values (?, ?, ?)", workflowId, itemKey, json(standing));
  }
}

function writeDecision(db: Connection, decision: DecisionRecord): void {
  const key = [decision.itemKey, decision.workflowId];
  const last = db.record<DecisionRecord>(
    `select ${RECORD} from decisions where item_key = ? and workflow_id = ? order by id desc limit 1`,
    ...key,
  );
  if (last?.decision === decision.decision && last.reason === decision.reason) return;
  db.run("insert into decisions values (null, ?, ?, ?, ?)", ...key, Date.parse(decision.at), json(decision));
}
