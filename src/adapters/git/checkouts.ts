import { join, resolve } from "node:path";
import type { Checkouts, GitRemote } from "../../domain/ports/checkouts.ts";
import type { Logger } from "../../domain/ports/logger.ts";
import { removeTree } from "../shared/local-files.ts";
import { createTurns } from "../shared/turns.ts";
import { checkOut, type GitContext } from "./check-out.ts";
import { deliver } from "./deliver.ts";
import { failingAsSource } from "./failures.ts";
import { Git } from "./git.ts";
import { dropMirrors, foldersSetAside, partialOf } from "./leftovers.ts";
import { checkPlace } from "./names.ts";
import { createTenancies } from "./tenancies.ts";
import { tokenHelpers } from "./token-helpers.ts";

export function createCheckouts(deps: { dataDir: string; env: NodeJS.ProcessEnv; logger: Logger }): Checkouts {
  const dataDir = resolve(deps.dataDir);
  const tenancies = createTenancies(join(dataDir, "checkouts"));
  const turns = createTurns();

  function atWorkspace<Request extends { path: string; remote: GitRemote }, Result>(
    work: (context: GitContext, request: Request) => Promise<Result>,
    request: Request,
    signal: AbortSignal,
  ): Promise<Result> {
    const path = resolve(request.path);
    const context: GitContext = {
      dataDir,
      tenancies,
      searchPath: deps.env.PATH,
      logger: deps.logger,
      git: Git.create(deps.env, request.remote, signal),
      inTurn: (key, action) => turns(key, action, signal),
    };
    return context.inTurn(path, () => work(context, { ...request, path }));
  }

  return {
    tokenHelpers,
    foldersSetAside,
    dropUnfinished: (path) => turns(resolve(path), () => removeTree(partialOf(resolve(path)))),
    async dropUnused(urlsInUse) {
      await tenancies.dropVacated();
      await dropMirrors(dataDir, turns, urlsInUse);
    },
    checkOut: (request, signal) =>
      failingAsSource(`check out into ${request.path}`, () => {
        checkPlace(request);
        // On a branch of our own, changing those settings may be the very task.
        const baseAgentSettings = request.baseAgentSettings && request.pullRequest !== null;
        return atWorkspace(checkOut, { ...request, baseAgentSettings }, signal);
      }),
    deliver: (request, signal) =>
      failingAsSource(`deliver from ${request.path}`, () => atWorkspace(deliver, request, signal)),
  };
}
