import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, copyFileSync, readdirSync, readFileSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "libsql";
import { expect, onTestFinished, test } from "vitest";
import { backupDatabase } from "../../src/adapters/store/backup.ts";
import { openHistory } from "../../src/adapters/store/history.ts";
import { lockDataDirectory } from "../../src/adapters/store/lock.ts";
import { databasePath } from "../../src/adapters/store/paths.ts";
import { MIGRATIONS } from "../../src/adapters/store/schema.ts";
import { openStore } from "../../src/adapters/store/store.ts";
import { opened, run, scratch } from "./records.ts";

const CHILD = ["--expose-gc", join(import.meta.dirname, "child.ts")];
const me = { pid: process.pid, startedAt: "2026-02-02T00:00:00.000Z", address: "http://127.0.0.1:1" };
const refusal = (code, text = "") => expect.objectContaining({ code, message: expect.stringContaining(text) });
const modeOf = (path) => statSync(path).mode & 0o777;

async function daemonIn(dir) {
  const child = spawn(process.execPath, [...CHILD, "daemon", dir], { stdio: ["ignore", "pipe", "inherit"] });
  onTestFinished(() => void child.kill("SIGKILL"));
  await once(child.stdout, "data");
  return child;
}

test("a second daemon is refused and told of the first, until that one dies", async () => {
  const dir = join(scratch(), "new", "data");
  const first = await daemonIn(dir);
  expect([modeOf(dir), modeOf(databasePath(dir))]).toEqual([0o700, 0o600]);
  expect(() => lockDataDirectory(dir, me)).toThrow(
    refusal("data_dir_locked", `pid ${first.pid}, started 2026-01-01T00:00:00.000Z, at http://127.0.0.1:1234`),
  );
  first.kill("SIGKILL");
  await once(first, "exit");
  const lock = lockDataDirectory(dir, me);
  expect(() => lockDataDirectory(dir, me)).toThrow(refusal("data_dir_locked", `pid ${process.pid}`));
  lock.release();
  lockDataDirectory(dir, me).release();
});

test("a data directory that is a file is refused by name", () => {
  const file = join(scratch(), "file");
  writeFileSync(file, "");
  expect(() => lockDataDirectory(file, me)).toThrow(refusal("data_dir_unusable", file));
});

test("a backup taken while the daemon writes is whole, private and can be restored", async () => {
  const [dir, elsewhere, restored] = [scratch(), scratch(), scratch()];
  await daemonIn(dir);
  const file = join(elsewhere, "backup.db");
  backupDatabase(dir, file);
  expect([readdirSync(elsewhere), modeOf(file)]).toEqual([["backup.db"], 0o600]);
  expect(() => backupDatabase(dir, file)).toThrow(refusal("backup_exists", file));
  expect(() => backupDatabase(dir, join(elsewhere, "no", "b.db"))).toThrow(refusal("backup_failed", "folder"));
  expect(() => backupDatabase(elsewhere, join(elsewhere, "b.db"))).toThrow(refusal("database_missing"));

  copyFileSync(file, databasePath(restored));
  const { store } = opened(restored);
  let count = 0;
  while (store.document(`a${count + 1}`, "item")) count++;
  expect(count).toBeGreaterThanOrEqual(5);
  expect([store.document(`b${count}`, "item"), store.document(`b${count + 1}`, "item")]).toEqual(["x", null]);
});

test("an upgrade backs up first, and the older version then refuses the database", async () => {
  const { store, dir, path } = opened();
  store.commit([run("r")]);
  store.close();
  const upgraded = openStore(path, [...MIGRATIONS, "create table extra (n)", ""]);
  expect(upgraded.run("r")).not.toBeNull();
  upgraded.close();
  expect(() => openStore(path)).toThrow(refusal("schema_too_new", "backups"));
  await expect(openHistory(path).counts()).rejects.toEqual(refusal("schema_too_new"));
  const backups = readdirSync(join(dir, "backups"));
  expect(backups).toHaveLength(1);
  expect(openStore(join(dir, "backups", backups[0])).run("r")).not.toBeNull();
});

test("a failed upgrade changes nothing", () => {
  const { store, dir, path } = opened();
  store.commit([run("r")]);
  store.close();
  expect(() => openStore(path, [...MIGRATIONS, "delete from runs", "nonsense"])).toThrow(refusal("migration_failed"));
  expect(opened(dir).store.run("r")).not.toBeNull();
});

test.each([
  ["text", (path) => writeFileSync(path, "not a database\n".repeat(99))],
  ["another program's database", (path) => new Database(path).exec("create table theirs (n)")],
  [
    "a database cut short",
    (path) => {
      backupDatabase(opened().dir, path);
      truncateSync(path, 9000);
    },
  ],
])("%s is refused and left as it is", (_, make) => {
  const path = databasePath(scratch());
  make(path);
  const before = readFileSync(path);
  expect(() => openStore(path)).toThrow(refusal("database_unreadable", path));
  expect(readFileSync(path).equals(before)).toBe(true);
});

test("a commit that finds no room fails whole, and the next that fits is written", () => {
  const { store, dir } = opened();
  store.close();
  const limited = ["-c", 'ulimit -f 1500; exec "$@"', "sh", process.execPath, ...CHILD, "full", dir];
  const env = { ...process.env, TSX_DISABLE_CACHE: "1" };
  expect(execFileSync("sh", limited, { encoding: "utf8", env })).toBe("failed,failed,written x\n");
});

test("a read-only database fails commits, and takes them once it is writable", () => {
  const dir = scratch();
  chmodSync(dir, 0o777);
  expect(execFileSync(process.execPath, [...CHILD, "read-only", dir], { encoding: "utf8" })).toBe(
    "failed,failed,written\n",
  );
});
