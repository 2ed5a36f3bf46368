import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { SourceError } from "../../domain/errors.ts";
import type { GitPlace } from "../../domain/ports/checkouts.ts";
import { makePrivateDir, removeTree } from "../shared/local-files.ts";
import { LocalFailure } from "./failures.ts";
import type { Git } from "./git.ts";
import { isCommitId } from "./names.ts";
import { fetchCommits, remoteBranches } from "./remote-branches.ts";

/** Where a place's names point at the moment. */
export interface Tips {
  base: string;
  baseSha: string;
  /** `null`: the remote has no such branch. */
  branchSha: string | null;
}

/** A bare copy of a repository. Its user sees to it that only one call runs at a time. */
export function mirrorAt(dir: string, outside: Git) {
  const git = outside.with({ GIT_DIR: dir });
  const { url } = git.remote;

  async function fetchHead({ number, headSha }: NonNullable<GitPlace["pullRequest"]>): Promise<void> {
    // By id, since the pull request may have moved on from the commit that was approved.
    await fetchCommits(git, [headSha]).catch((error: unknown) => {
      if (!(error instanceof SourceError) || error.kind !== "not_found") throw error;
      throw new SourceError("not_found", `${url} no longer has commit ${headSha} of pull request #${number}.`);
    });
    await git.run("update-ref", `refs/pull/${number}/head`, headSha);
  }

  return {
    async refresh({ branch, base: wanted, pullRequest }: GitPlace): Promise<Tips> {
      const { defaultBranch } = await remoteBranches(git, []);
      const base = wanted ?? defaultBranch;
      if (base === null) throw new SourceError("not_found", `${url} has no default branch. Push a first commit.`);
      if (!existsSync(dir)) {
        makePrivateDir(dir);
        await git.run("init", "--quiet", "--bare", "--template=");
      }
      await git.run("fetch", "--quiet", "--prune", url, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*");
      if (defaultBranch) await git.run("symbolic-ref", "HEAD", `refs/heads/${defaultBranch}`);
      if (pullRequest) await fetchHead(pullRequest);

      const baseSha =
        (await git.commitAt(`refs/heads/${base}`)) ??
        (await git.commitAt(`refs/tags/${base}`)) ??
        (isCommitId(base) ? await git.commitAt(base) : null);
      if (!baseSha) {
        throw new SourceError(
          "not_found",
          `${url} has no branch, tag or commit "${base}". Change execute.checkout.ref.`,
        );
      }
      return { base, baseSha, branchSha: pullRequest?.headSha ?? (await git.commitAt(`refs/heads/${branch}`)) };
    },

    /** A full copy: through a hard link a worker could change the mirror, and an alternate does not travel. */
    async copyTo(target: string): Promise<void> {
      await outside.run("clone", "--quiet", "--no-hardlinks", "--no-checkout", "--template=", "--", dir, target);
    },

    /** Clears what a killed git left behind, and gives up the mirror if it is damaged. */
    async heal(): Promise<void> {
      if (!existsSync(dir)) return;
      for (const name of await readdir(dir, { recursive: true })) {
        if (/\.lock$|^objects\/.*\/tmp_/.test(name)) await removeTree(join(dir, name));
      }
      await git.run("fsck", "--no-dangling", "--no-progress").catch((error: unknown) => {
        if (error instanceof LocalFailure) return removeTree(dir);
        throw error;
      });
    },
  };
}
