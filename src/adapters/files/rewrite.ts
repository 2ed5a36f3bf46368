import { fstatSync, readSync, renameSync, type Stats } from "node:fs";
import { type FileHandle, open, rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf } from "../shared/local-files.ts";
import { idOfName, MAX_FILE_BYTES, statOf } from "./disk.ts";
import { FileProblem } from "./front-matter.ts";

/** How long someone who is writing a file in place is given to finish. */
export const WRITER_GRACE_MS = 50;

/**
 * Replaces the file atomically and durably, if it still holds `expected`. False means that someone else has changed
 * it and their text stands, so the caller reads it and tries again.
 */
export async function replaceFile(path: string, expected: string, text: string): Promise<boolean> {
  const [before, after] = [Buffer.from(expected), Buffer.from(text)];
  if (after.length > MAX_FILE_BYTES) {
    throw new FileProblem(1, "This change would take the file past 1 MiB. Move some of its text out.");
  }
  let old: FileHandle | undefined;
  try {
    old = await open(path, "r");
    if (!(await swap(path, old, before, after))) return false;
    if (contentOf(old).equals(before)) return true;
    // Someone had opened the file before the swap and wrote after it, into what is no longer in the folder.
    await sleep(WRITER_GRACE_MS);
    const theirs = contentOf(old);
    if (theirs.length === 0) return true;
    await old.close();
    old = await open(path, "r");
    await swap(path, old, after, theirs);
    return false;
  } catch (error) {
    if (codeOf(error) === "ENOENT") return false;
    throw error;
  } finally {
    await old?.close();
  }
}

async function swap(path: string, old: FileHandle, expected: Buffer, content: Buffer): Promise<boolean> {
  // One name per item, so that the try after a crash clears away what the crash left.
  const temporary = join(dirname(path), `.adispatch-${idOfName(basename(path))}.tmp`);
  await rm(temporary, { force: true });
  const file = await open(temporary, "wx", 0o600);
  try {
    await fill(file, content, fstatSync(old.fd));
    // No await from the check to the rename: the gap is microseconds.
    if (!(isAt(temporary, file) && contentOf(old).equals(expected) && isAt(path, old))) return false;
    renameSync(temporary, path);
    await flushFolder(dirname(path));
    return true;
  } finally {
    if (isAt(temporary, file)) await rm(temporary, { force: true });
    await file.close();
  }
}

async function fill(file: FileHandle, content: Buffer, like: Stats): Promise<void> {
  await file.writeFile(content);
  const own = fstatSync(file.fd);
  // Only root may give a file away.
  if (own.uid !== like.uid || own.gid !== like.gid) await file.chown(like.uid, like.gid).catch(() => {});
  await file.chmod(like.mode & 0o7777);
  await file.sync();
}

function isAt(path: string, file: FileHandle): boolean {
  return statOf(path)?.ino === fstatSync(file.fd).ino;
}

function contentOf(file: FileHandle): Buffer {
  const buffer = Buffer.allocUnsafe(fstatSync(file.fd).size);
  return buffer.subarray(0, readSync(file.fd, buffer, 0, buffer.length, 0));
}

async function flushFolder(path: string): Promise<void> {
  const folder = await open(path, "r");
  // Some file systems cannot flush a folder. The change is made all the same.
  await folder.sync().catch(() => {});
  await folder.close();
}
