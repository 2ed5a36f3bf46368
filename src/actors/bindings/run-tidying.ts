import type { Ending } from "../../domain/endings.ts";
import { messageOf } from "../../domain/errors.ts";
import type { RunEntry } from "../books/run-book.ts";
import type { Core } from "../core.ts";

/** Whatever goes wrong here is noted, and the run still ends. */
export async function tidyFiles(core: Core, run: RunEntry, ending: Ending | null): Promise<void> {
  const { id: runId, workspacePath, startedAt } = run.record;
  const { execute } = run.definition.workflow;
  const step = (name: string, work: () => Promise<void>) =>
    work().catch((error: unknown) => {
      run.note("run.controller_error", { step: name, message: messageOf(error) });
      core.logger.warn(`Run ${runId} could not ${name}: ${messageOf(error)}`, { runId });
    });

  if (workspacePath && startedAt && execute.keep.length > 0 && !run.document("kept")) {
    await step("copy its kept files", async () => {
      const report = await core.runFiles.keep(runId, workspacePath, execute.keep, execute.keepMaxBytes);
      run.attach("kept", report);
      run.note("run.kept_files", { ...report });
      // The next steps delete what a repeat of this one would need.
      await core.journal.stored();
    });
  }
  if (workspacePath) await step("clean its workspace", () => cleanWorkspace(core, run, workspacePath, ending));
  const isOwn = workspacePath && !core.ledger.otherRunIn(workspacePath, runId);
  await step("scrub its secrets", () => core.runFiles.scrub(runId, isOwn ? workspacePath : undefined));
}

async function cleanWorkspace(core: Core, run: RunEntry, path: string, ending: Ending | null): Promise<void> {
  const { cleanup, baseDir } = run.definition.workspace;
  if (cleanup === "never" || (cleanup === "on_success" && ending?.businessResult !== "success")) return;
  const reason = ending?.overBudget ? "the run was stopped at its budget" : whyStillNeeded(core, run, path);
  const outcome = reason
    ? { deleted: false, reason }
    : await core.runFiles.deleteWorkspace(path, baseDir, { spareGitWork: cleanup === "on_success" });
  run.note("workspace.cleanup", { path, ...outcome });
}

function whyStillNeeded(core: Core, run: RunEntry, path: string): string | null {
  const hasScriptsLeft = run.actions.some(
    (action) =>
      ["shell", "source.pull_request"].includes(action.type) && (action.halted || action.status === "pending"),
  );
  if (hasScriptsLeft) return "a halted hook still needs it";
  const sharer = core.ledger.otherRunIn(path, run.record.id);
  return sharer ? `run ${sharer.id} is using it` : null;
}
