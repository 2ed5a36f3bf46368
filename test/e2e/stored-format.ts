// The committed data directories hold a stand-in for the folder that they were made in.
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "libsql";
import { filesBelow } from "./workshop.ts";

export const FIXTURES = join(import.meta.dirname, "../fixtures");
export const STAND_IN = "/project-folder";

/** Copies a project's folder, and replaces the text `from` in every file and every row of the database. */
export function relocate(source: string, target: string, from: string, to: string): void {
  for (const part of ["config", "data"]) cpSync(join(source, part), join(target, part), { recursive: true });
  for (const { path } of filesBelow(target).filter((file) => !/\.db(-wal|-shm)?$/.test(file.path))) {
    const text = readFileSync(path, "utf8");
    if (text.includes(from)) writeFileSync(path, text.replaceAll(from, to));
  }

  const db = new Database(join(target, "data/adispatch.db"));
  const columns = db.prepare(
    `select t.name as tbl, c.name as col from sqlite_schema t, pragma_table_info(t.name) c
     where t.type = 'table' and c.type like 'text'`,
  );
  for (const { tbl, col } of columns.all([])) {
    db.prepare(`update ${tbl} set ${col} = replace(${col}, ?1, ?2) where instr(${col}, ?1)`).run([from, to]);
  }
  // One small file, with no trace of the old text in free pages.
  db.exec("pragma journal_mode = delete; pragma page_size = 1024; vacuum");
  db.close();
}
