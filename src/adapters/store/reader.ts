import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import type { Client, Row } from "@libsql/client/sqlite3";
import { createTurns } from "../shared/turns.ts";
import { refuseNewerSchema, SCHEMA_VERSION_QUERY } from "./migrate.ts";
import { readInThread } from "./read-in-thread.ts";
import type { Sql } from "./run-list.ts";
import { MIGRATIONS } from "./schema.ts";
import { bindable, explained, missing, recordOf, type Value } from "./values.ts";

/** The read-only connection. It is opened on first use, so that a start-up does not pay for the client library. */
export class Reader {
  private client: Promise<Client> | undefined;
  private closed = false;
  private readonly inTurn = createTurns();
  private readonly path: string;

  constructor(path: string) {
    this.path = path;
  }

  rows(sql: string, ...values: Value[]): Promise<Row[]> {
    return this.use(async (client) => (await client.execute(sql, values.map(bindable))).rows);
  }

  /** All statements see the same moment. */
  together(...statements: Sql[]): Promise<Row[][]> {
    const batch = statements.map(bound);
    return this.use(async (client) => (await client.batch(batch, "deferred")).map((result) => result.rows));
  }

  /** Like `together`, for statements that may visit very many rows. One set runs at a time, off the event loop. */
  slowly(...statements: Sql[]): Promise<Row[][]> {
    return this.inTurn("", () => this.use(() => readInThread<Row>(resolve(this.path), statements.map(bound))));
  }

  async records<T>(sql: string, ...values: Value[]): Promise<T[]> {
    return (await this.rows(sql, ...values)).map((row) => this.parse<T>(row.json));
  }

  async record<T>(sql: string, ...values: Value[]): Promise<T | null> {
    return (await this.records<T>(sql, ...values))[0] ?? null;
  }

  /** For records that get their id only when they are written. */
  async numberedRecords<T>(sql: string, ...values: Value[]): Promise<T[]> {
    return (await this.rows(sql, ...values)).map((row) => ({ id: row.id, ...this.parse<T>(row.json) }));
  }

  parse<T>(bytes: unknown): T {
    return recordOf<T>(bytes, this.path);
  }

  close(): void {
    this.closed = true;
    this.client?.then((client) => client.close()).catch(() => {});
  }

  private async use<T>(read: (client: Client) => Promise<T>): Promise<T> {
    if (this.closed) throw new Error(`The database ${this.path} is closed.`);
    try {
      this.client ??= connect(this.path).catch((error: unknown) => {
        this.client = undefined;
        throw error;
      });
      return await read(await this.client);
    } catch (error) {
      throw explained(error, this.path);
    }
  }
}

const bound = ({ sql, values }: Sql) => ({ sql, args: values.map(bindable) });

async function connect(path: string): Promise<Client> {
  // Opening would create the file.
  if (!existsSync(path)) throw missing(path);
  const { createClient } = await import("@libsql/client/sqlite3");
  // One connection, because a second one would not have the pragma.
  const client = createClient({ url: pathToFileURL(path).href, concurrency: 1, timeout: 25 });
  try {
    await client.execute("pragma query_only = on");
    refuseNewerSchema(path, Number((await client.execute(SCHEMA_VERSION_QUERY)).rows[0]?.n), MIGRATIONS.length);
    return client;
  } catch (error) {
    client.close();
    throw error;
  }
}
