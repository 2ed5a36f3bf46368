import { randomUUID } from "node:crypto";
import { mkdirSync, renameSync } from "node:fs";
import { join, sep } from "node:path";
import { SourceError } from "../../domain/errors.ts";
import { asidePath, type Checkout, type CheckoutRequest } from "../../domain/ports/checkouts.ts";
import type { Logger } from "../../domain/ports/logger.ts";
import { findGitWork } from "../shared/unsaved-git-work.ts";
import { namesIn, removeTree, statOf } from "../shared/local-files.ts";
import { LocalFailure } from "./failures.ts";
import { fill, nativeOf } from "./fill.ts";
import type { Git } from "./git.ts";
import { foreignPath, mirrorOf, numberedNames, partialOf } from "./leftovers.ts";
import { mirrorAt } from "./mirror.ts";
import { remoteBranches } from "./remote-branches.ts";
import type { Tenancies, Tenancy } from "./tenancies.ts";

export interface GitContext {
  dataDir: string;
  searchPath: string | undefined;
  logger: Logger;
  tenancies: Tenancies;
  git: Git;
  inTurn<T>(key: string, action: () => Promise<T>): Promise<T>;
}

export async function checkOut(context: GitContext, request: CheckoutRequest): Promise<Checkout> {
  const { path, runId, remote } = request;
  const { tenancies } = context;
  if ((context.dataDir + sep).startsWith(path + sep)) {
    throw new SourceError("invalid", `The workspace ${path} holds the data directory. Give it a folder of its own.`);
  }
  const earlier = tenancies.at(path);
  if (earlier && hasRepository(path)) {
    if (earlier.runId === runId) return earlier.checkout;
    if (request.continues && (await canContinue(context, earlier, request))) {
      const checkout = { ...earlier.checkout, startSha: earlier.deliveredSha ?? earlier.checkout.startSha };
      tenancies.save({ ...earlier, runId, checkout });
      return checkout;
    }
  }

  // Built beside its place and then renamed, so that whatever is at `path` is whole.
  const partial = partialOf(path);
  try {
    const { dir, checkout, branchSha } = await build(context, request, partial);
    await vacate(context, request, earlier, join(partial, randomUUID()));
    tenancies.save({ path, runId, url: remote.url, checkout, branchSha, deliveredSha: null });
    renameSync(dir, path);
    return checkout;
  } finally {
    // The git of a killed daemon may still be writing there. The next checkout tries again.
    await removeTree(partial).catch(() => {});
  }
}

const hasRepository = (path: string) => statOf(path)?.isDirectory() && statOf(join(path, ".git"))?.isDirectory();

async function canContinue({ git, searchPath }: GitContext, earlier: Tenancy, request: CheckoutRequest) {
  const { branch, base } = earlier.checkout;
  const isSamePlace =
    earlier.url === request.remote.url && branch === request.branch && base === (request.base ?? base);
  if (!isSamePlace || (request.baseAgentSettings && !nativeOf(earlier.checkout).swappedAt)) return false;
  if (await findGitWork(request.path, searchPath)) return true;
  // With nothing to lose, a checkout that the branch has left behind is better made anew.
  const branchSha = request.pullRequest?.headSha ?? (await remoteBranches(git, [branch])).tips.get(branch) ?? null;
  return branchSha === earlier.branchSha;
}

async function build({ dataDir, git, inTurn, logger }: GitContext, request: CheckoutRequest, partial: string) {
  const mirrorDir = mirrorOf(dataDir, request.remote.url);
  const mirror = mirrorAt(mirrorDir, git);
  mkdirSync(partial, { recursive: true });

  async function attempt(healFirst: boolean) {
    const dir = join(partial, randomUUID());
    const tips = await inTurn(mirrorDir, async () => {
      if (healFirst) await mirror.heal();
      const found = await mirror.refresh(request);
      await mirror.copyTo(dir);
      return found;
    });
    return { dir, branchSha: tips.branchSha, checkout: await fill(git, dir, request, tips) };
  }

  return attempt(false).catch((error: unknown) => {
    if (!(error instanceof LocalFailure)) throw error;
    logger.warn(`Repairing the mirror of ${request.remote.url}, since ${error.message}`, { runId: request.runId });
    return attempt(true);
  });
}

async function vacate(context: GitContext, { path, runId }: CheckoutRequest, earlier: Tenancy | null, trash: string) {
  const stat = statOf(path);
  if (!stat) return;
  const isEmpty = stat.isDirectory() && namesIn(path).length === 0;
  const isOurs = earlier !== null && hasRepository(path);
  if (isEmpty || (isOurs && !(await findGitWork(path, context.searchPath)))) return renameSync(path, trash);

  const aside = numberedNames(earlier ? asidePath(path, earlier.runId) : foreignPath(path, runId)).free;
  renameSync(path, aside);
  context.logger.warn(`Moved what was at ${path} to ${aside}, since it may hold unsaved work.`, { runId });
}
