import { readdir } from "node:fs/promises";
import { join, relative } from "node:path";
import { isReadThroughStandIn } from "../shared/git-stand-in.ts";
import { removeFile, statOf } from "../shared/local-files.ts";
import { undeliverable } from "./failures.ts";

const POINTERS = ["commondir", "objects/info/alternates"];
const UNFINISHED = ["rebase-merge", "rebase-apply"];

/** Makes sure that git, reading and writing the workspace's repository, stays inside it. Clears stale locks too. */
export async function prepareRepository(workspace: string): Promise<void> {
  const gitDir = join(workspace, ".git");
  if (!statOf(workspace)?.isDirectory() || !statOf(gitDir)?.isDirectory()) {
    throw undeliverable(workspace, "the workspace or its .git is no longer a plain folder");
  }

  async function walk(dir: string): Promise<void> {
    for (const entry of await readdir(dir, { withFileTypes: true })) {
      const path = join(dir, entry.name);
      if (entry.name.endsWith(".lock") && !entry.isDirectory()) removeFile(path);
      else if (dir === gitDir && !isReadThroughStandIn(entry.name)) continue;
      else if (entry.isDirectory()) await walk(path);
      else if (!entry.isFile()) throw undeliverable(workspace, `${relative(workspace, path)} is not a plain file`);
    }
  }
  await walk(gitDir);

  const pointer = POINTERS.find((name) => statOf(join(gitDir, name)));
  if (pointer) throw undeliverable(workspace, `.git/${pointer} points to another repository`);
  if (UNFINISHED.some((name) => statOf(join(gitDir, name)))) throw undeliverable(workspace, "a rebase is unfinished");
}
