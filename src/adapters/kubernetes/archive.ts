// Folders as tar streams. One that comes from a pod is untrusted.
import { createReadStream, createWriteStream, type Stats } from "node:fs";
import { link, lstat, mkdir, readdir, readlink, symlink, utimes } from "node:fs/promises";
import { join, posix } from "node:path";
import { pipeline } from "node:stream/promises";
import { extract, type Header, type Pack } from "tar-stream";

const LIMITS = { bytes: 8 * 1024 ** 3, entries: 1_000_000 };

interface Entry {
  path: string;
  stat: Stats;
}

/** Each folder comes before its content. Symlinks are not followed. */
export async function* entriesBelow(root: string, skip: (path: string) => boolean, dir = ""): AsyncGenerator<Entry> {
  for (const name of await readdir(join(root, dir))) {
    const path = posix.join(dir, name);
    if (skip(path)) continue;
    const stat = await lstat(join(root, path));
    if (stat.isFile() || stat.isDirectory() || stat.isSymbolicLink()) yield { path, stat };
    if (stat.isDirectory()) yield* entriesBelow(root, skip, path);
  }
}

/** Set-id bits are dropped. A folder stays writable for its owner, or nothing could be unpacked into it. */
const modeOf = (mode: number, isDirectory: boolean) => (mode & 0o777) | (isDirectory ? 0o700 : 0o400);

export async function addEntry(pack: Pack, name: string, source: string, stat: Stats): Promise<void> {
  const header = { name, mode: modeOf(stat.mode, stat.isDirectory()), mtime: stat.mtime };
  if (stat.isDirectory()) pack.entry({ ...header, type: "directory" });
  else if (stat.isSymbolicLink()) pack.entry({ ...header, type: "symlink", linkname: await readlink(source) });
  else {
    const sink = pack.entry({ ...header, size: stat.size });
    await pipeline(createReadStream(source), sink as unknown as NodeJS.WritableStream);
  }
}

/**
 * Unpacks into `root`, which must be new. Nothing can land outside it: an entry's folder must be one that this call
 * has made, and nothing is ever opened or replaced that exists already.
 */
export async function unpack(archive: NodeJS.ReadableStream, root: string, limits = LIMITS): Promise<void> {
  const folders = new Set(["."]);
  const files = new Set<string>();
  const total = { bytes: 0, entries: 0 };
  const tidy = (name: string) => posix.normalize(name).replace(/(?<=.)\/$/, "");

  async function place({ name, type, mode, mtime, size, linkname }: Header, content: AsyncIterable<unknown>) {
    const path = tidy(name);
    if (path === ".") return;
    if (!folders.has(posix.dirname(path)) || path === "..") throw new Error(`${name} lies outside its folder`);
    if ((total.bytes += size) > limits.bytes) throw new Error(`they are larger than ${limits.bytes / 1024 ** 3} GiB`);
    if (++total.entries > limits.entries) throw new Error(`there are more than ${limits.entries} of them`);
    const target = join(root, path);
    if (type === "directory") {
      await mkdir(target, { mode: modeOf(mode, true) });
      folders.add(path);
    } else if (type === "file") {
      await pipeline(content, createWriteStream(target, { flags: "wx", mode: modeOf(mode, false) }));
      await utimes(target, mtime, mtime);
      files.add(path);
    } else if (type === "symlink") await symlink(linkname, target);
    else if (type === "link" && files.has(tidy(linkname))) await link(join(root, tidy(linkname)), target);
  }

  await mkdir(root, { mode: 0o700 });
  const entries = extract();
  const reading = pipeline(archive, entries as unknown as NodeJS.WritableStream);
  const placing = (async () => {
    for await (const entry of entries) {
      await place(entry.header, entry);
      entry.resume();
    }
  })();
  const failure = await Promise.all([reading, placing]).catch((error: Error) => error);
  await Promise.allSettled([reading, placing]);
  if (failure instanceof Error) throw failure;
}
