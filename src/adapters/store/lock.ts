import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import Database from "libsql";
import { messageOf, Refusal } from "../../domain/errors.ts";
import { makeDataDirectoryPrivate } from "../shared/private-directory.ts";
import { createPrivateFile } from "./paths.ts";
import { resultCode, SQLITE } from "./values.ts";

export interface LockHolder {
  pid: number;
  /** ISO time. */
  startedAt: string;
  address: string;
}

export interface DataDirectoryLock {
  /** For a port that is known only once the daemon listens. */
  setAddress(address: string): void;
  release(): void;
}

/** A connection that is garbage-collected silently loses its lock. */
const held = new Set<Database.Database>();

/**
 * Makes this process the only daemon of a data directory. The lock is an open transaction on a file of its own:
 * the system frees it however the process ends, and workers do not inherit it. Nothing else in this process may open
 * `daemon.lock`, since closing it again would drop the lock.
 */
export function lockDataDirectory(dataDir: string, info: LockHolder): DataDirectoryLock {
  makeDataDirectoryPrivate(dataDir);
  const lock = takeLock(dataDir);
  held.add(lock);
  noteHolder(dataDir, info);
  return {
    setAddress: (address) => noteHolder(dataDir, { ...info, address }),
    release() {
      if (!held.delete(lock)) return;
      try {
        rmSync(holderPath(dataDir), { force: true });
      } catch {
        // A note that stays is harmless: it is read only while someone holds the lock.
      }
      lock.close();
    },
  };
}

function takeLock(dataDir: string): Database.Database {
  const path = resolve(dataDir, "daemon.lock");
  let lock: Database.Database | undefined;
  try {
    createPrivateFile(path);
    lock = new Database(path, { timeout: 0 });
    lock.exec("begin exclusive");
    return lock;
  } catch (error) {
    lock?.close();
    if (resultCode(error) === SQLITE.BUSY) throw lockedBy(dataDir, readHolder(dataDir));
    throw new Refusal(
      "data_dir_unusable",
      `Cannot lock ${path}: ${messageOf(error)}. The data directory must be a folder that this user can write to.`,
    );
  }
}

function holderPath(dataDir: string): string {
  return join(dataDir, "daemon.lock.json");
}

function noteHolder(dataDir: string, holder: LockHolder): void {
  try {
    writeFileSync(holderPath(dataDir), JSON.stringify(holder), { mode: 0o600 });
  } catch {
    // The note only improves a rival's message. A full disk must not keep the daemon from its workers.
  }
}

function readHolder(dataDir: string): LockHolder | null {
  try {
    return JSON.parse(readFileSync(holderPath(dataDir), "utf8")) as LockHolder;
  } catch {
    return null;
  }
}

function lockedBy(dataDir: string, holder: LockHolder | null): Refusal {
  const who = holder ? ` (pid ${holder.pid}, started ${holder.startedAt}, at ${holder.address})` : "";
  return new Refusal(
    "data_dir_locked",
    `Another daemon${who} is using the data directory ${dataDir}. Stop it, or choose another --data-dir.`,
    { ...holder },
  );
}
