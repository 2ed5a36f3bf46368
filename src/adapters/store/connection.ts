import { accessSync, chmodSync, constants } from "node:fs";
import Database from "libsql";
import { bindable, explained, recordOf, resultCode, SQLITE, type Value } from "./values.ts";

/** The wait blocks the event loop, and the caller tries a failed commit again anyway. */
const LOCK_WAIT_MS = 25;

type Columns = Record<string, unknown>;

/** The writer's connection: cached statements, checked values, and a way back from every failure. */
export class Connection {
  private database: Database.Database;
  private readonly statements = new Map<string, Database.Statement>();
  private readOnly = false;
  readonly path: string;

  constructor(path: string) {
    this.path = path;
    keepIndexWritable(path);
    this.database = this.open();
  }

  /** Not cached; may hold several statements. */
  exec(sql: string): void {
    this.database.exec(sql);
  }

  run(sql: string, ...values: Value[]): Database.RunResult {
    return this.use(sql, (statement) => statement.run(values.map(bindable)));
  }

  row(sql: string, ...values: Value[]): Columns | undefined {
    return this.use(sql, (statement) => statement.get(values.map(bindable)) as Columns | undefined);
  }

  rows(sql: string, ...values: Value[]): Columns[] {
    return this.use(sql, (statement) => statement.all(values.map(bindable)) as Columns[]);
  }

  /** The column `n` of the first row; 0 if there is none. */
  number(sql: string, ...values: Value[]): number {
    return Number(this.row(sql, ...values)?.n ?? 0);
  }

  record<T>(sql: string, ...values: Value[]): T | null {
    const row = this.row(sql, ...values);
    return row ? recordOf<T>(row.json, this.path) : null;
  }

  records<T>(sql: string, ...values: Value[]): T[] {
    return this.rows(sql, ...values).map((row) => recordOf<T>(row.json, this.path));
  }

  transaction<T>(work: () => T): T {
    this.checkOpen();
    if (this.readOnly) this.reopenForWriting();
    try {
      this.exec("begin immediate");
      const result = work();
      this.exec("commit");
      return result;
    } catch (error) {
      this.readOnly = resultCode(error) === SQLITE.READONLY;
      // After a full disk or an I/O error, SQLite has already rolled back.
      if (this.database.inTransaction) this.exec("rollback");
      throw explained(error, this.path);
    }
  }

  close(): void {
    if (!this.database.open) return;
    try {
      // libsql really closes only once its statements are collected, too late to fold the log into the file.
      this.exec("pragma wal_checkpoint(truncate)");
    } catch {
      // The log stays, and the next start reads it.
    }
    this.statements.clear();
    this.database.close();
  }

  private open(): Database.Database {
    const database = new Database(this.path, { timeout: LOCK_WAIT_MS });
    try {
      database.exec("pragma synchronous = full; pragma journal_size_limit = 16777216; pragma temp_store = memory");
      return database;
    } catch (error) {
      database.close();
      throw error;
    }
  }

  /** A connection that found its file read-only stays so, whatever happens to the file. */
  private reopenForWriting(): void {
    accessSync(this.path, constants.W_OK);
    const database = this.open();
    this.statements.clear();
    this.database.close();
    this.database = database;
    this.readOnly = false;
  }

  /** libsql aborts the process when a closed connection is used. */
  private checkOpen(): void {
    if (!this.database.open) throw new Error(`The database ${this.path} is closed.`);
  }

  private use<T>(sql: string, call: (statement: Database.Statement) => T): T {
    this.checkOpen();
    try {
      return call(this.statements.getOrInsertComputed(sql, () => this.database.prepare(sql)));
    } catch (error) {
      // A statement that failed once can keep failing on good values.
      this.statements.delete(sql);
      throw explained(error, this.path);
    }
  }
}

/**
 * All connections of a process share one mapping of the log's index, which holds no data of its own. Once that is
 * read-only, not even a new connection can write.
 */
function keepIndexWritable(path: string): void {
  try {
    chmodSync(`${path}-shm`, 0o600);
  } catch {
    // There is none yet, or it is someone else's.
  }
}
