import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { messageOf, Refusal } from "../../domain/errors.ts";
import { copyDatabase } from "./backup.ts";
import type { Connection } from "./connection.ts";
import { unreadable } from "./values.ts";

export const SCHEMA_VERSION_QUERY = "select user_version as n from pragma_user_version";

export function refuseNewerSchema(path: string, found: number, known: number): void {
  if (found <= known) return;
  throw new Refusal(
    "schema_too_new",
    `The database ${path} has schema ${found}, but this version of adispatchd knows only up to ${known}. ` +
      `Upgrade adispatchd, or restore the copy made before the upgrade from ${backupsFolder(path)}.`,
    { path, found, known },
  );
}

/** Brings the tables up to date, in all steps or none. A database that it refuses is left untouched. */
export function migrate(db: Connection, migrations: readonly string[]): void {
  const version = db.number(SCHEMA_VERSION_QUERY);
  refuseNewerSchema(db.path, version, migrations.length);
  if (version === 0 && db.number("select count(*) as n from sqlite_schema") > 0) {
    throw unreadable(db.path, "it belongs to another program");
  }
  db.exec("pragma journal_mode = wal");
  if (version === migrations.length) return;
  try {
    if (version > 0) backUp(db.path, version);
    db.transaction(() => {
      for (const migration of migrations.slice(version)) db.exec(migration);
      db.exec(`pragma user_version = ${migrations.length}`);
    });
  } catch (error) {
    throw new Refusal(
      "migration_failed",
      `The database ${db.path} could not be brought to schema ${migrations.length} and is unchanged: ${messageOf(error)}`,
    );
  }
}

function backupsFolder(path: string): string {
  return join(dirname(path), "backups");
}

function backUp(path: string, version: number): void {
  mkdirSync(backupsFolder(path), { recursive: true, mode: 0o700 });
  const time = new Date().toISOString().replace(/[-:.]/g, "");
  copyDatabase(path, join(backupsFolder(path), `schema-${version}-${time}.db`));
}
