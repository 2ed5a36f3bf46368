import type * as Api from "../../domain/api/replies.ts";
import type { Config } from "../../domain/config/types.ts";
import { messageOf } from "../../domain/errors.ts";
import { stateDirOf } from "../../domain/isolation.ts";
import { iso, type RunRecord } from "../../domain/records.ts";
import type { Core } from "../core.ts";

/** Runs in a step. Each may have thousands of events, and their deletion holds up the event loop. */
const BATCH = 10;
const MOST_ERRORS_KEPT = 20;
const RUNS_SEARCHED = 200;

export type SweepReport = Api.Status["retention"];

export const NO_SWEEP_YET: SweepReport = {
  lastRunAt: null,
  deletedRuns: { successful: 0, failed: 0, blocked: 0 },
  errors: [],
};

/** Deletes what is due in small steps, files first, so that a sweep that is cut short leaves no file without its row. */
export async function sweep(core: Core, signal: AbortSignal): Promise<SweepReport> {
  const { store, clock, journal } = core;
  const { completedRunsMs, failedRunsMs, blockedRunsMs } = core.config.retention;
  const now = clock.now();
  const before = (age: number | null) => (age === null ? null : now - age);
  const cutoffs = { successful: before(completedRunsMs), failed: before(failedRunsMs), blocked: before(blockedRunsMs) };
  const report: SweepReport = { ...structuredClone(NO_SWEEP_YET), lastRunAt: iso(now) };
  const noteError = (text: string) => report.errors.length < MOST_ERRORS_KEPT && report.errors.push(text);
  const stuck = new Set<string>();

  try {
    while (!signal.aborted) {
      const due = store.expiredRuns(cutoffs, BATCH + stuck.size).filter(({ run }) => !stuck.has(run.id));
      if (due.length === 0) break;
      const leaving = new Set<string>();
      for (const { run } of due) {
        await removeFiles(core, run, leaving.add(run.id)).catch((error: unknown) => {
          stuck.add(run.id);
          noteError(`${run.id}: ${messageOf(error)}`);
        });
      }
      await journal.stored();
      if (signal.aborted) break;
      for (const { run } of due) if (isNeededAgain(core, run)) stuck.add(run.id);
      const gone = due.filter(({ run }) => !stuck.has(run.id));
      store.deleteRuns(gone.map(({ run }) => run.id));
      for (const { kind } of gone) report.deletedRuns[kind]++;
    }
    const longest = completedRunsMs === null || failedRunsMs === null ? null : Math.max(completedRunsMs, failedRunsMs);
    for (let more = true; more;) {
      await journal.stored();
      if (signal.aborted) break;
      more = store.trim(now, before(longest));
      core.runs.forgetDefinitions();
    }
    if (!signal.aborted) await core.checkouts.dropUnused(() => repositoriesInUse(core));
  } catch (error) {
    noteError(messageOf(error));
  }
  return report;
}

/** A block that arose during the sweep counts runs that were due, and may have started a hook on one. */
function isNeededAgain({ ledger }: Core, { id, workflowId, sourceItemKey }: RunRecord): boolean {
  return ledger.isRunningHooks(id) || !!ledger.block(workflowId, sourceItemKey)?.affectedRunIds.includes(id);
}

async function removeFiles(core: Core, run: RunRecord, leaving: Set<string>): Promise<void> {
  const { id, workspacePath, definitionHash } = run;
  if (workspacePath) {
    const isInUse = (await isSharedWithLaterRun(core, run)) || core.ledger.otherRunIn(workspacePath, id);
    const { workspace, workflow } = core.runs.definition(definitionHash);
    const setAside = workflow.execute.checkout ? core.checkouts.foldersSetAside(workspacePath, id) : [];
    for (const path of [...(isInUse ? [] : [workspacePath]), ...setAside]) {
      await core.runFiles.deleteWorkspace(path, workspace.baseDir, { spareGitWork: false });
    }
    if (workflow.execute.checkout && !isInUse) await core.checkouts.dropUnfinished(workspacePath);
  }
  await core.runFiles.remove(id, (await isLastOnItem(core, run, leaving)) ? stateDirOf(run) : undefined);
}

/** The addresses of the configured sources' repositories, and of those that a stored run could check out. */
async function repositoriesInUse(core: Core): Promise<string[]> {
  const urlsOf = ({ sources, identities }: Pick<Config, "sources" | "identities">) =>
    Object.values(sources).flatMap((source) => core.openSource(source, identities).forge?.remoteUrl() ?? []);
  const urls = urlsOf(core.config);
  for (const hash of core.store.definitionHashes()) {
    await core.journal.stored();
    const definition = core.store.definition(hash);
    if (definition?.workflow.execute.checkout) urls.push(...urlsOf(definition));
  }
  return urls;
}

/** Whether its workflow has no other run on its item, but for those that are `leaving` with it. */
async function isLastOnItem({ history, ledger }: Core, run: RunRecord, leaving: Set<string>): Promise<boolean> {
  if (!run.sourceItemKey) return true;
  const query = { workflowIds: [run.workflowId], itemKey: run.sourceItemKey, limit: leaving.size + 1, offset: 0 };
  if ((await history.runs(query)).runs.some(({ id }) => !leaving.has(id))) return false;
  // One that has just been admitted is not stored yet.
  return !ledger.activeRuns.values().some((other) => stateDirOf(other) === stateDirOf(run));
}

/** A directory that runs share may hold a later run's work, so it goes with the last of them. */
async function isSharedWithLaterRun({ history }: Core, run: RunRecord): Promise<boolean> {
  if (run.workspacePath?.includes(run.id)) return false;
  const scopes = [{ workflowIds: [run.workflowId] }, ...(run.sourceItemKey ? [{ itemKey: run.sourceItemKey }] : [])];
  const pages = await Promise.all(scopes.map((scope) => history.runs({ ...scope, limit: RUNS_SEARCHED, offset: 0 })));
  const isLaterThere = (other: RunRecord) => other.id > run.id && other.workspacePath === run.workspacePath;
  return pages.some(({ runs }) => runs.some(isLaterThere));
}
