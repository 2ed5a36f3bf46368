import { randomUUID } from "node:crypto";
import { closeSync, existsSync, fsyncSync, openSync, renameSync, rmSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import Database from "libsql";
import { messageOf, Refusal } from "../../domain/errors.ts";
import { createPrivateFile, databasePath } from "./paths.ts";
import { explained, missing } from "./values.ts";

/** Writes the database as of one moment into a new file. It only reads, so a running daemon does not wait for it. */
export function backupDatabase(dataDir: string, file: string): void {
  copyDatabase(databasePath(dataDir), resolve(file));
}

export function copyDatabase(path: string, file: string): void {
  if (!existsSync(path)) throw missing(path);
  if (existsSync(file)) throw taken(file);
  // Under another name until it is whole, so that an interrupted copy is never taken for a backup.
  const partial = join(dirname(file), `.adispatch-${randomUUID()}.partial`);
  try {
    createPrivateFile(partial);
    vacuumInto(path, partial);
    flush(partial);
    if (!createPrivateFile(file)) throw taken(file);
    renameSync(partial, file);
    flush(dirname(file));
  } catch (error) {
    if (existsSync(partial)) rmSync(partial);
    const cause = explained(error, path);
    if (cause instanceof Refusal) throw cause;
    const why = existsSync(dirname(file)) ? messageOf(cause) : "its folder does not exist. Create it first.";
    throw new Refusal("backup_failed", `The backup ${file} could not be written: ${why}`);
  }
}

function vacuumInto(path: string, file: string): void {
  const database = new Database(resolve(path), { timeout: 5000 });
  try {
    // A prepared statement would keep the connection open until it is collected.
    database.exec(`vacuum into '${resolve(file).replaceAll("'", "''")}'`);
  } finally {
    database.close();
  }
}

function flush(path: string): void {
  const descriptor = openSync(path, "r");
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

function taken(file: string): Refusal {
  return new Refusal("backup_exists", `${file} already exists, and a backup never overwrites. Choose another name.`);
}
