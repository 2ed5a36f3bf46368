import { execFile } from "node:child_process";
import { readdir } from "node:fs/promises";
import { join, relative, resolve } from "node:path";
import { promisify } from "node:util";
import { MINUTE } from "../../domain/duration.ts";
import { messageOf } from "../../domain/errors.ts";
import { isolatedGitEnv, readSmall, withStandIn } from "./git-stand-in.ts";
import { codeOf, statOf } from "./local-files.ts";

const GIT_TIMEOUT_MS = MINUTE;

interface Repository {
  dir: string;
  bare: boolean;
}

/** Says why deleting the workspace would lose git work; `null` only if it surely would not. */
export async function findGitWork(workspace: string, searchPath: string | undefined): Promise<string | null> {
  let where = "the workspace";
  try {
    for await (const repository of repositoriesIn(workspace)) {
      where = repository.dir === workspace ? "the workspace" : relative(workspace, repository.dir);
      const work = await inspect(repository, workspace, searchPath);
      if (work) return `${where} has ${work}`;
    }
    return null;
  } catch (error) {
    const cause = (error as { stderr?: string }).stderr?.trim() || messageOf(error);
    return `${where} could not be checked for git work: ${cause.split("\n", 1)[0]}`;
  }
}

async function* repositoriesIn(dir: string): AsyncGenerator<Repository> {
  const entries = await readdir(dir, { withFileTypes: true });
  const has = (name: string) => entries.some((entry) => entry.name === name);
  if (has(".git")) yield { dir, bare: false };
  else if (["HEAD", "objects", "refs"].every(has)) yield { dir, bare: true };
  for (const entry of entries) {
    if (entry.isDirectory() && entry.name !== ".git") yield* repositoriesIn(join(dir, entry.name));
  }
}

async function inspect({ dir, bare }: Repository, workspace: string, searchPath: string | undefined) {
  const gitDir = bare ? dir : gitDirOf(dir);
  const commonDir = resolve(gitDir, readSmall(join(gitDir, "commondir")).trim());
  return withStandIn({ gitDir, commonDir }, async (standIn) => {
    const env = { ...isolatedGitEnv(searchPath), GIT_DIR: standIn, GIT_WORK_TREE: dir };
    const printsAnything = (...args: string[]) =>
      // Started outside the workspace, where a relative entry in PATH finds nothing of the worker's.
      promisify(execFile)("git", args, { cwd: standIn, env, timeout: GIT_TIMEOUT_MS, killSignal: "SIGKILL" }).then(
        ({ stdout }) => stdout !== "",
        (error: unknown) => codeOf(error) === "ERR_CHILD_PROCESS_STDIO_MAXBUFFER" || Promise.reject(error),
      );
    // To look inside a submodule git would start itself there, config and all. The walk comes to it anyway.
    if (!bare && (await printsAnything("status", "--porcelain", "--ignore-submodules=dirty"))) {
      return "uncommitted changes";
    }
    // The branches of a repository elsewhere, of which this is only a worktree, outlive the workspace.
    const tips = commonDir.startsWith(`${workspace}/`) || commonDir === workspace ? ["--branches", "refs/stash"] : [];
    // A pull request's head or a tag has no remote branch, but what came from a server is safe there.
    const fetched = readSmall(join(gitDir, "FETCH_HEAD")).match(/^[0-9a-f]{40}(?=\t.* of \S*:)/gm) ?? [];
    const unpushed = ["rev-list", "-n1", "--ignore-missing", "HEAD", ...tips, "--not", "--remotes", ...fetched, "--"];
    return (await printsAnything(...unpushed)) ? "unpushed commits or a stash" : null;
  });
}

/** In a submodule or a linked worktree, `.git` is a file that names the real folder. */
function gitDirOf(dir: string): string {
  const dotGit = join(dir, ".git");
  return statOf(dotGit)?.isFile() ? resolve(dir, readSmall(dotGit).replace("gitdir:", "").trim()) : dotGit;
}
