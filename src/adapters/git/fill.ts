import { join } from "node:path";
import type { Checkout, CheckoutRequest } from "../../domain/ports/checkouts.ts";
import { swapInBaseSettings } from "./agent-settings.ts";
import type { Git } from "./git.ts";
import type { Tips } from "./mirror.ts";

export type Native = {
  baseSha: string;
  /** The remote branch's tip, if the work starts afresh because all of that is merged. */
  mergedTip: string | null;
  /** The pull request's commit whose agent settings were swapped for the base's. */
  swappedAt: string | null;
};

export const nativeOf = (checkout: Checkout) => checkout.native as Native;

/** Turns a copy of the mirror into a working tree on the request's branch. */
export async function fill(outside: Git, dir: string, request: CheckoutRequest, tips: Tips): Promise<Checkout> {
  const { branch, pullRequest, author, remote } = request;
  const { base, baseSha, branchSha } = tips;
  const git = outside.with({ GIT_DIR: join(dir, ".git"), GIT_WORK_TREE: dir }).as(author);
  const mergedTip = !pullRequest && branchSha && (await isMerged(git, branchSha, baseSha)) ? branchSha : null;
  const startSha = branchSha && !mergedTip ? branchSha : baseSha;

  await git.run("checkout", "--quiet", "--force", "--no-track", "-B", branch, startSha);
  // A fork's commit or a tag is on no remote branch, and would pass for unpushed work.
  await git.run("update-ref", "refs/remotes/adispatch/start", startSha);
  const settings = {
    "remote.origin.url": remote.url,
    "user.name": author.name,
    "user.email": author.email,
    "commit.gpgSign": "false",
    ...(!pullRequest?.isFork && {
      [`branch.${branch}.remote`]: "origin",
      [`branch.${branch}.merge`]: `refs/heads/${branch}`,
    }),
  };
  for (const [key, value] of Object.entries(settings)) await git.run("config", "--", key, value);
  if (request.baseAgentSettings) await swapInBaseSettings(git, dir, startSha, baseSha);

  const native: Native = { baseSha, mergedTip, swappedAt: request.baseAgentSettings ? startSha : null };
  return { branch, base, pullRequest, startSha, native };
}

/** In any of GitHub's three ways: by a merge, a rebase or a squash. */
async function isMerged(git: Git, tip: string, base: string): Promise<boolean> {
  const fork = await git.ask("merge-base", tip, base);
  if (fork === null || fork === base || fork === tip) return fork === tip;
  const baseHasChangesOf = async (commit: string) => !(await git.run("cherry", base, commit)).includes("+");
  // `cherry` passes over merge commits, which may hold work of their own.
  const isLinear = (await git.run("rev-list", "--merges", "-n1", `${base}..${tip}`)) === "";
  if (isLinear && (await baseHasChangesOf(tip))) return true;
  return baseHasChangesOf(await git.commit(`${tip}^{tree}`, [fork], "Squashed"));
}
