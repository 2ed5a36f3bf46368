import { existsSync, writeFileSync } from "node:fs";
import { mkdtemp, rm, symlink } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { namesIn, READ_UNTRUSTED, readAt, unlessMissing, withFile } from "./local-files.ts";

/** A repository's data. Its config and hooks are what could run a program, and they are not among them. */
const SHARED_DATA = ["objects", "refs", "packed-refs", "shallow", "info"];
const isIndex = (name: string) => /^(index$|sharedindex\.)/.test(name);

/** Whether git reads this entry of a `.git` folder when it is pointed at a stand-in. */
export const isReadThroughStandIn = (name: string) => name === "HEAD" || SHARED_DATA.includes(name) || isIndex(name);

/** With no HOME either, git reads no settings but the repository's. */
export function isolatedGitEnv(searchPath: string | undefined): NodeJS.ProcessEnv {
  return { PATH: searchPath, LC_ALL: "C", GIT_CONFIG_NOSYSTEM: "1", GIT_OPTIONAL_LOCKS: "0" };
}

/** Gives a GIT_DIR that links to a repository's data, so that git never reads the worker's config. */
export async function withStandIn<T>(
  { gitDir, commonDir }: { gitDir: string; commonDir: string },
  use: (standIn: string) => Promise<T>,
): Promise<T> {
  const standIn = await mkdtemp(join(tmpdir(), "adispatch-git-"));
  try {
    writeFileSync(join(standIn, "HEAD"), readSmall(join(gitDir, "HEAD")));
    for (const name of SHARED_DATA) {
      if (existsSync(join(commonDir, name))) await symlink(join(commonDir, name), join(standIn, name));
    }
    for (const name of namesIn(gitDir).filter(isIndex)) await symlink(join(gitDir, name), join(standIn, name));
    return await use(standIn);
  } finally {
    await rm(standIn, { recursive: true, force: true });
  }
}

export function readSmall(path: string): string {
  return unlessMissing(() => withFile(path, READ_UNTRUSTED, (fd) => readAt(fd, 0, 16 * 1024).toString())) ?? "";
}
