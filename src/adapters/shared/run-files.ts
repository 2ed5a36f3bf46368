import { mkdtempSync, realpathSync, renameSync } from "node:fs";
import { rmdir } from "node:fs/promises";
import { sep } from "node:path";
import { messageOf } from "../../domain/errors.ts";
import type { RunFiles } from "../../domain/ports/run-files.ts";
import { blankSecrets } from "./blank-secrets.ts";
import { type DataLayout, FILES, workerOf } from "./data-layout.ts";
import { keepFiles } from "./kept-files.ts";
import { makePrivateDir, removeTree, statOf, unlessMissing } from "./local-files.ts";
import type { RunSecrets } from "./run-secrets.ts";
import { scrubRun } from "./scrub.ts";
import { findGitWork } from "./unsaved-git-work.ts";

const DELETED = { deleted: true, reason: null };
const spared = (reason: string) => ({ deleted: false, reason });

export function createRunFiles(layout: DataLayout, secrets: RunSecrets, env: NodeJS.ProcessEnv): RunFiles {
  return {
    async keep(runId, workspacePath, globs, maxBytes) {
      if (globs.length === 0) return { files: 0, totalBytes: 0, truncated: false, skipped: [] };
      const folders = { from: workspacePath, to: layout.runFile(runId, FILES.kept) };
      return keepFiles(folders, globs, maxBytes, secrets.redactor(runId));
    },

    async deleteWorkspace(path, baseDir, { spareGitWork }) {
      try {
        const stat = statOf(path);
        if (!stat) return DELETED;
        if (!stat.isDirectory()) return spared("it is a symlink or a file, not a directory");
        const workspace = realpathSync.native(path);
        if (!isBelow(realPath(baseDir), workspace)) return spared(`it is not below workspace.base_dir (${baseDir})`);
        if (await removeIfEmpty(workspace)) return DELETED;
        if (isBelow(workspace, `${realPath(layout.root)}${sep}.`)) return spared("it holds the data directory");
        const work = spareGitWork ? await findGitWork(workspace, env.PATH) : null;
        if (work) return spared(work);
        await removeTree(workspace);
        return DELETED;
      } catch (error) {
        return spared(`it could not be deleted: ${messageOf(error)}`);
      }
    },

    async scrub(runId, workspace) {
      const values = workspace && statOf(workspace)?.isDirectory() ? secrets.values(runId) : [];
      // A folder elsewhere is the user's own, and may hold the very file that a secret is read from.
      if (workspace && values.length > 0 && isBelow(realPath(layout.root), realPath(workspace))) {
        await blankSecrets(workspace, values);
      }
      await scrubRun(layout, secrets, runId);
    },

    async remove(runId, stateDir) {
      if (stateDir !== undefined && statOf(layout.stateDir(stateDir))) {
        // In one step, so that a run that starts meanwhile does not find half of it.
        const runDir = layout.jobDir(workerOf(runId));
        makePrivateDir(runDir);
        renameSync(layout.stateDir(stateDir), mkdtempSync(`${runDir}${sep}${FILES.ownState}-`));
      }
      await removeTree(layout.logDir(workerOf(runId)));
      await removeTree(layout.jobDir(workerOf(runId)));
    },
  };
}

const realPath = (path: string) => unlessMissing(() => realpathSync.native(path)) ?? path;
const isBelow = (parent: string, path: string) => path.startsWith(parent.endsWith(sep) ? parent : parent + sep);

/** Not synchronous: freeing a folder's block can wait for the disk. */
async function removeIfEmpty(dir: string): Promise<boolean> {
  try {
    await rmdir(dir);
    return true;
  } catch {
    return false;
  }
}
