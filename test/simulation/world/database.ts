import { Connection } from "../../../src/adapters/store/connection.ts";
import { historyOn } from "../../../src/adapters/store/history.ts";
import { migrate } from "../../../src/adapters/store/migrate.ts";
import { Reader } from "../../../src/adapters/store/reader.ts";
import { MIGRATIONS } from "../../../src/adapters/store/schema.ts";
import { storeOn } from "../../../src/adapters/store/store.ts";
import { type Row, type Store, type StoredActor, UnwritableRow } from "../../../src/domain/ports/store.ts";
import type * as Records from "../../../src/domain/records.ts";
import type { Life } from "./life.ts";
import type { World } from "./world.ts";

/** A second connection cannot see an in-memory database, so the history's queries run on the writer's. */
class SameConnection extends Reader {
  private readonly connection: Connection;

  constructor(connection: Connection) {
    super(connection.path);
    this.connection = connection;
  }

  override async rows(sql, ...values) {
    return this.connection.rows(sql, ...values) as never;
  }

  override async together(...statements) {
    return statements.map(({ sql, values }) => this.connection.rows(sql, ...values)) as never;
  }
}

/** The real store on a database that outlives each daemon, and a copy of all that was ever committed, for the checks. */
export class Database {
  readonly connection = new Connection(":memory:");
  readonly history = historyOn(new SameConnection(this.connection));
  full = false;

  readonly runs = new Map<string, Records.RunRecord>();
  readonly items = new Map<string, Records.RunDocuments["item"]>();
  readonly actions = new Map<number, Records.ActionRecord>();
  readonly firings = new Map<string, Records.FiringRecord>();
  readonly blocks = new Map<number, Records.BlockRecord>();
  readonly notifications = new Map<number, Records.NotificationRecord>();
  readonly actors = new Map<string, StoredActor>();
  readonly events: Omit<Records.EventRecord, "id" | "sequence">[] = [];
  readonly deletedRuns = new Set<string>();
  /** The ids of the actors whose snapshots were damaged. */
  readonly damaged = new Set<string>();
  private readonly world: World;

  constructor(world: World) {
    this.world = world;
    migrate(this.connection, MIGRATIONS);
  }

  open(life: Life): Store {
    const { world } = this;
    const store = storeOn(this.connection);
    const write = <T>(name: string, work: () => T): T => {
      if (!life.survives(`before ${name}`)) throw new Error("the daemon is dead");
      if (this.full || world.random.chance(world.faults.failedCommit)) {
        world.trace(() => `${name} fails`);
        throw new Error("database or disk is full");
      }
      const result = work();
      life.survives(`after ${name}`);
      return result;
    };
    return {
      ...store,
      commit: (rows) => write("commit", () => this.commit(store, rows)),
      trim: (...args) => write("trim", () => store.trim(...args)),
      deleteRuns: (runIds) =>
        write("deleteRuns", () => {
          world.emit("deleting", runIds);
          store.deleteRuns(runIds);
          for (const id of runIds) this.deletedRuns.add(id);
        }),
      awakeActors() {
        const actors = store.awakeActors();
        world.emit("restoring", actors);
        return actors;
      },
    };
  }

  /** Changes a stored actor behind the daemon's back. */
  damage(actorId: string, changes: Partial<StoredActor>): void {
    const { snapshot, ...actor } = { ...this.actors.get(actorId), ...changes };
    this.connection.run(
      "update actors set json = ?, snapshot = ? where id = ?",
      JSON.stringify(actor),
      snapshot,
      actorId,
    );
    this.damaged.add(actorId);
    this.world.trace(() => `the snapshot of ${actorId} is damaged`);
  }

  wasDamaged(runId: string): boolean {
    return [...this.damaged].some((actorId) => actorId.includes(runId));
  }

  /** The actor's committed state value, as JSON text. */
  stateOf(actorId: string): string {
    return JSON.stringify(JSON.parse(this.actors.get(actorId)?.snapshot ?? "{}").value ?? null);
  }

  private commit(store: Store, rows: Row[]): ReturnType<Store["commit"]> {
    let result: ReturnType<Store["commit"]>;
    try {
      result = store.commit(rows);
    } catch (error) {
      if (error instanceof UnwritableRow) this.world.emit("refused", error);
      throw error;
    }
    const newRuns = rows.flatMap((row) => (row.kind === "run" && !this.runs.has(row.run.id) ? row.run.id : []));
    for (const row of rows) this.copy(row);
    this.world.emit("committed", rows, newRuns);
    return result;
  }

  private copy(row: Row): unknown {
    switch (row.kind) {
      case "run":
        return this.runs.set(row.run.id, { ...row.run });
      case "action":
        return this.actions.set(row.action.id, { ...row.action });
      case "block":
        return this.blocks.set(row.block.id, { ...row.block });
      case "notification":
        return this.notifications.set(row.notification.id, { ...row.notification });
      case "firing":
        return this.firings.set(`${row.firing.workflowId} ${row.firing.scheduledFor}`, row.firing);
      case "document":
        return row.name === "item" && this.items.set(row.runId, row.content as never);
      case "event":
        return this.events.push(row.event);
      case "actor":
        return this.actors.set(row.actor.id, row.actor);
      case "actor_removed":
        return this.actors.delete(row.actorId);
      case "transition": {
        const { actorId, event, to } = row.transition;
        return this.world.trace(() => `  ${actorId} --${event}--> ${to.join(" ")}`);
      }
    }
  }
}
