// Small files on the local disk. Synchronous calls cost a fraction of a trip through the thread pool.
import * as fs from "node:fs";
import { chmod, readdir, rm } from "node:fs/promises";
import { join } from "node:path";

const { O_CREAT, O_NOFOLLOW, O_NONBLOCK, O_RDONLY, O_WRONLY } = fs.constants;
export const PRIVATE_FILE = 0o600;
/** For a path that a worker controls: a symlink is not followed, and a FIFO does not block. */
export const READ_UNTRUSTED = O_RDONLY | O_NOFOLLOW | O_NONBLOCK;

export const codeOf = (error: unknown) => (error as NodeJS.ErrnoException | null)?.code;

export function unlessMissing<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (["ENOENT", "ENOTDIR", "ENAMETOOLONG"].includes(codeOf(error) ?? "")) return undefined;
    throw error;
  }
}

export const statOf = (path: string) => unlessMissing(() => fs.lstatSync(path, { throwIfNoEntry: false }));
export const namesIn = (dir: string) => unlessMissing(() => fs.readdirSync(dir)) ?? [];
export const removeFile = (path: string) => unlessMissing(() => fs.unlinkSync(path));
export const makePrivateDir = (dir: string) => fs.mkdirSync(dir, { recursive: true, mode: 0o700 });

/** Checks first, because the error for a missing file costs far more than the check. */
export function readIfPresent(path: string): string | undefined {
  return fs.existsSync(path) ? unlessMissing(() => fs.readFileSync(path, "utf8")) : undefined;
}

export function withFile<T>(path: string, flags: string | number, use: (fd: number) => T): T {
  const fd = fs.openSync(path, flags, PRIVATE_FILE);
  try {
    return use(fd);
  } finally {
    fs.closeSync(fd);
  }
}

export function readAt(
  fd: number,
  position: number,
  length: number,
  buffer: Buffer = Buffer.allocUnsafe(length),
): Buffer {
  return buffer.subarray(0, fs.readSync(fd, buffer, 0, length, position));
}

/** For a path that a worker controls. Whatever is not a plain, readable file reads as empty. */
export function readUntrusted(path: string, position: number, length: number, into?: Buffer): Buffer {
  try {
    return withFile(path, READ_UNTRUSTED, (fd) => readAt(fd, position, length, into));
  } catch (error) {
    if (/^E(NOENT|NOTDIR|LOOP|ACCES|NXIO|ISDIR|SPIPE|AGAIN)$/.test(codeOf(error) ?? "")) return Buffer.alloc(0);
    throw error;
  }
}

export function writeAt(path: string, position: number, bytes: Buffer): void {
  withFile(path, O_WRONLY | O_CREAT, (fd) => {
    for (let done = 0; done < bytes.length;) done += fs.writeSync(fd, bytes, done, undefined, position + done);
  });
}

/** Readers see the old content or the new, never a mix. */
export function replaceFile(path: string, content: string, mode = PRIVATE_FILE): void {
  fs.writeFileSync(`${path}.new`, content, { mode: PRIVATE_FILE });
  // Unlike the mode of a new file, this does not depend on the umask.
  if (mode !== PRIVATE_FILE) fs.chmodSync(`${path}.new`, mode);
  fs.renameSync(`${path}.new`, path);
}

/** Removes a file or a whole folder, also one with read-only folders in it, as Go's module cache has. */
export async function removeTree(path: string): Promise<void> {
  const stat = statOf(path);
  if (!stat) return;
  if (!stat.isDirectory()) return removeFile(path);
  try {
    await rm(path, { recursive: true, force: true, maxRetries: 2 });
  } catch (error) {
    if (codeOf(error) !== "EACCES" && codeOf(error) !== "EPERM") throw error;
    await makeWritable(path);
    await rm(path, { recursive: true, force: true });
  }
}

async function makeWritable(dir: string): Promise<void> {
  try {
    await chmod(dir, 0o700);
    for (const entry of await readdir(dir, { withFileTypes: true })) {
      if (entry.isDirectory()) await makeWritable(join(dir, entry.name));
    }
  } catch (error) {
    // The removal that failed may still be deleting other branches.
    if (codeOf(error) !== "ENOENT") throw error;
  }
}
