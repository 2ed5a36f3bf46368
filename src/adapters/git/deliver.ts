import { mkdirSync, writeFileSync } from "node:fs";
import { mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import { SourceError } from "../../domain/errors.ts";
import { asidePath, type Checkout, type Delivered, type DeliveryRequest } from "../../domain/ports/checkouts.ts";
import { withStandIn } from "../shared/git-stand-in.ts";
import { statOf } from "../shared/local-files.ts";
import type { GitContext } from "./check-out.ts";
import { commitRest, type Opened } from "./commit-rest.ts";
import { Overtaken, undeliverable } from "./failures.ts";
import { nativeOf } from "./fill.ts";
import { prepareRepository } from "./prepare-repository.ts";
import { fetchCommits, remoteBranches } from "./remote-branches.ts";

const PUSH_ATTEMPTS = 3;

export async function deliver({ git, tenancies }: GitContext, request: DeliveryRequest): Promise<Delivered> {
  const { path, runId, checkout } = request;
  const tenancy = tenancies.at(path);
  const isTenant = tenancy?.runId === runId;
  const workspace = isTenant && statOf(path) ? path : asidePath(path, runId);
  if (!statOf(workspace)) {
    const cause = tenancy && !isTenant ? `run ${tenancy.runId} has taken it over` : "it is gone";
    throw new SourceError("not_found", `There is nothing to deliver from the workspace ${path}: ${cause}.`);
  }
  if (checkout.pullRequest?.isFork) {
    throw undeliverable(workspace, `the branch of pull request #${checkout.pullRequest.number} is in a fork`);
  }
  if (checkout.branch === checkout.base) throw offLimits(workspace, checkout, "base");
  await prepareRepository(workspace);

  const gitDir = join(workspace, ".git");
  return withStandIn({ gitDir, commonDir: gitDir }, async (standIn) => {
    const opened = {
      git: git.with({ GIT_DIR: standIn, GIT_WORK_TREE: workspace }).as(request.author),
      workspace,
      standIn,
    };
    await commitRest(opened, request);
    for (let attempt = 1; ; attempt++) {
      try {
        const { own, ...delivered } = await push(opened, checkout);
        if (isTenant && delivered.differsFromBase) tenancies.save({ ...tenancy, branchSha: own, deliveredSha: own });
        return delivered;
      } catch (error) {
        if (!(error instanceof Overtaken) || attempt === PUSH_ATTEMPTS) throw error;
      }
    }
  });
}

function offLimits(workspace: string, { branch }: Checkout, role: string): SourceError {
  return undeliverable(workspace, `${branch} is the ${role} branch; set execute.checkout.branch to another`);
}

/** `own` is the workspace's commit, which `headSha` contains. */
async function push(opened: Opened, checkout: Checkout): Promise<Delivered & { own: string }> {
  const { git, workspace } = opened;
  const { branch, base, startSha } = checkout;
  const { mergedTip, baseSha } = nativeOf(checkout);
  const ref = `refs/heads/${branch}`;
  const { defaultBranch, tips } = await remoteBranches(git, [branch, base]);
  if (branch === defaultBranch) throw offLimits(workspace, checkout, "default");
  await fetchCommits(git, [...tips.values()]);
  const theirs = tips.get(branch);
  const isInBase = (commit: string) => git.contains(tips.get(base) ?? baseSha, commit);

  let own = await git.run("rev-parse", "--verify", ref);
  const addedCommits = !(await git.contains(startSha, own));
  if (theirs && mergedTip && (await git.contains(theirs, mergedTip))) {
    if (theirs === mergedTip && (await isInBase(own)))
      return { own, headSha: own, differsFromBase: false, addedCommits };
    if (!(await git.contains(own, mergedTip))) {
      // After a squash or a rebase, only this lets the branch start afresh without force.
      own = await git.commit(`${own}^{tree}`, [own, mergedTip], `Restart ${branch} from ${base}`);
      await git.run("update-ref", "--no-deref", ref, own);
    }
  }

  const headSha = theirs ? await combine(opened, checkout, own, theirs) : own;
  if (await isInBase(headSha)) return { own, headSha, differsFromBase: false, addedCommits };
  if (headSha !== theirs) await git.run("push", "--quiet", git.remote.url, `${headSha}:${ref}`);
  await git.run("update-ref", "--no-deref", `refs/remotes/origin/${branch}`, headSha);
  return { own, headSha, differsFromBase: true, addedCommits };
}

/** A commit that contains both. */
async function combine({ git, workspace, standIn }: Opened, checkout: Checkout, own: string, theirs: string) {
  const { branch, startSha } = checkout;
  if (await git.contains(own, theirs)) return own;
  if (await git.contains(theirs, own)) return theirs;
  if (!(await git.contains(theirs, startSha)) && !(await git.contains(nativeOf(checkout).baseSha, startSha))) {
    throw undeliverable(workspace, `someone rewrote ${branch}, and a merge would bring back the commits they removed`);
  }

  // In a scratch tree, so that neither a conflict nor a crash leaves its marks in the workspace.
  const scratch = await mkdtemp(join(standIn, "merge-"));
  mkdirSync(join(scratch, "tree"));
  writeFileSync(join(standIn, "HEAD"), `${own}\n`);
  const merging = git.with({ GIT_WORK_TREE: join(scratch, "tree"), GIT_INDEX_FILE: join(scratch, "index") });
  await merging.run("read-tree", "-u", "--reset", own);
  // Its upkeep would repack the workspace without seeing the reflogs that hold the worker's stashes.
  const message = `Merge what was pushed to ${branch} meanwhile`;
  if ((await merging.ask("-c", "gc.auto=0", "merge", "--quiet", "--no-ff", "-m", message, theirs)) !== null) {
    return merging.run("rev-parse", "HEAD");
  }
  const files = (await merging.run("diff", "--name-only", "--diff-filter=U")).split("\n").slice(0, 10).join(", ");
  throw undeliverable(workspace, `${branch} has commits from elsewhere that conflict with this work in ${files}`);
}
