import { resolve } from "node:path";
import { messageOf, Refusal } from "../../domain/errors.ts";
import type { Store, StoredActor } from "../../domain/ports/store.ts";
import { Connection } from "./connection.ts";
import { Ids } from "./ids.ts";
import { migrate } from "./migrate.ts";
import { createPrivateFile } from "./paths.ts";
import { ACTIONS_OF_RUN, ACTIVE_BLOCKS, BLOCK_BY_ID, DOCUMENT, RUN_BY_ID } from "./queries.ts";
import { createRetention, logCapper } from "./retention.ts";
import { MIGRATIONS } from "./schema.ts";
import { explained, RECORD, recordOf, textOf } from "./values.ts";
import { writeRows } from "./write-rows.ts";

const ACTORS = `select ${RECORD}, cast(snapshot as blob) as snapshot from actors`;

/** Opens or creates the database at `path`, which may be `:memory:`, and migrates its tables. */
export function openStore(path: string, migrations = MIGRATIONS): Store {
  return storeOn(connect(path, migrations));
}

/** The store on a connection whose tables are up to date. */
export function storeOn(db: Connection): Store {
  const ids = new Ids(db);
  const capLogs = logCapper(db);

  function actorOf(row: Record<string, unknown>): StoredActor {
    return { ...recordOf<StoredActor>(row.json, db.path), snapshot: textOf(row.snapshot) };
  }

  return {
    commit: (rows) =>
      ids.savedWith(() => {
        const appended = writeRows(db, ids, rows);
        capLogs(rows);
        return appended;
      }),
    nextId: (kind) => ids.next(kind),
    actor(id) {
      const row = db.row(`${ACTORS} where id = ?`, id);
      return row ? actorOf(row) : null;
    },
    awakeActors: () => db.rows(`${ACTORS} indexed by actors_awake where awake order by seq`).map(actorOf),
    run: (id) => db.record(RUN_BY_ID, id),
    activeRuns: () => db.records(`select ${RECORD} from runs indexed by runs_lock where active order by seq`),
    document: (runId, name) => db.record(DOCUMENT, runId, name),
    definition: (hash) => db.record(`select ${RECORD} from definitions where hash = ?`, hash),
    definitionHashes: () =>
      db.rows("select cast(hash as blob) as hash from definitions").map(({ hash }) => textOf(hash)),
    action: (id) => db.record(`select ${RECORD} from actions where id = ?`, id),
    actionsOfRun: (runId) => db.records(ACTIONS_OF_RUN, runId),
    block: (id) => db.record(BLOCK_BY_ID, id),
    activeBlocks: () => db.records(ACTIVE_BLOCKS, null),
    lastBlockGeneration: (workflowId, itemKey) =>
      db.number("select n from block_generations where workflow_id = ? and item_key = ?", workflowId, itemKey ?? ""),
    lastRecordedSlot: (workflowId) =>
      db.number("select max(scheduled_for) as n from firings where workflow_id = ?", workflowId),
    standings: () => db.records(`select ${RECORD} from standings`),
    costsSince: (since) =>
      db.records(
        `select cast(json_object('at', at, 'workflowId', workflow_id, 'costUsd', cost_usd) as blob) as json
         from spend_tallies where at >= ? and cost_usd > 0`,
        since,
      ),
    notification: (id) => db.record(`select ${RECORD} from notifications where id = ?`, id),
    pendingNotifications: () => db.records(`select ${RECORD} from notifications where state = 'pending' order by id`),
    ...createRetention(db),
    close: () => db.close(),
  };
}

function connect(path: string, migrations: readonly string[]): Connection {
  let db: Connection | undefined;
  try {
    if (path !== ":memory:") createPrivateFile(path);
    // Absolute, so that libsql never takes a folder's name for a URL.
    db = new Connection(path === ":memory:" ? path : resolve(path));
    migrate(db, migrations);
    return db;
  } catch (error) {
    db?.close();
    const cause = explained(error, path);
    if (cause instanceof Refusal) throw cause;
    throw new Refusal(
      "database_unreadable",
      `The database ${path} cannot be opened: ${messageOf(cause)}. Check its permissions and the free disk space.`,
      { path },
    );
  }
}
