// Moving a run to its next job, and pausing it at a usage limit.
import { DAY, MINUTE } from "../../domain/duration.ts";
import { asWorkerSeesIt } from "../../domain/isolation.ts";
import { iso } from "../../domain/records.ts";
import { jobStepOf, type Step } from "../../domain/steps.ts";
import { renderTemplate, renderWorkingDirectory } from "../../domain/template.ts";
import { conversationAfter, newWorkLog } from "../../domain/work-log.ts";
import type { RunContext } from "../../machines/run-context.ts";
import { SYSTEM, workerAt } from "../addresses.ts";
import type { RunEntry } from "../books/run-book.ts";
import type { Core } from "../core.ts";
import { credentialsFor } from "../planning/allowances.ts";
import { superviseJob } from "./job-supervision.ts";
import { valuesOf } from "./subject.ts";

/** For a limit that names no time, and for a rejected login. */
const BLIND_WAIT_MS = 30 * MINUTE;
/** Weekly limits exist; a time beyond that is a mistake. */
const LONGEST_WAIT_MS = 8 * DAY;

/** Fixes the workspace and the arguments before anything uses them, since a template may hold the time. May throw. */
export function fixWorkspace(core: Core, run: RunEntry): void {
  if (run.record.command) return;
  const { execute } = run.definition.workflow;
  const aboutToStart = { ...run.record, startedAt: iso(core.clock.now()) };
  const workspacePath = renderWorkingDirectory(execute.workingDirectory, valuesOf(core, run, { run: aboutToStart }));
  const sharer = execute.checkout && core.ledger.otherRunIn(workspacePath, run.record.id);
  if (sharer)
    throw new Error(`run ${sharer.id} is using ${workspacePath}; give each run a working_directory of its own`);
  const values = valuesOf(core, run, { run: asWorkerSeesIt({ ...aboutToStart, workspacePath }, execute) });
  // In an image the command is one list of templates.
  const command = execute.type === "shell" ? execute.command : renderTemplate(execute.command, values);
  run.patch({
    workspacePath,
    command: { command, args: execute.args.map((arg) => renderTemplate(arg, values)) },
  });
}

export function jobOf({ runId, step }: Pick<RunContext, "runId" | "step">) {
  return { runId, step: jobStepOf(step) };
}

export function superviseStep(core: Core, run: RunEntry, step: Step): void {
  const { id: runId, step: before } = run.record;
  if (!before || jobStepOf(before) !== jobStepOf(step)) enterStep(core, run, step);
  const { maxDurationMs, idleTimeoutMs, cancelGraceMs: graceMs } = run.definition.workflow.execute;
  const timeLeft = maxDurationMs === null ? null : Math.max(0, maxDurationMs - run.record.workedMs);
  superviseJob(core, { job: jobOf({ runId, step }), actionId: null, maxDurationMs: timeLeft, idleTimeoutMs, graceMs });
}

export function pauseCredential(core: Core, run: RunEntry, { workEnding, waits }: RunContext): void {
  const trouble = workEnding?.trouble;
  if (!trouble) return;
  const now = core.clock.now();
  // A worker that keeps naming a time that has passed must not spin.
  const soonest = now + Math.min(1_000 * 2 ** waits, BLIND_WAIT_MS);
  const until = Math.min(Math.max(trouble.retryAt ?? now + BLIND_WAIT_MS, soonest), now + LONGEST_WAIT_MS);
  const kind = trouble.kind === "login" ? "login" : "usage_limit";
  const pause = {
    credentials: credentialsFor(core, run.definition.workflow),
    kind,
    until,
    reason: trouble.message,
  } as const;
  run.patch({ statusMessage: `Waiting until ${iso(until)}: ${workEnding.reason}` });
  run.note("run.waiting", { kind, until: iso(until), reason: trouble.message });
  core.host.send(SYSTEM, { type: "credential.refused", pause, runId: run.record.id });
}

function enterStep(core: Core, run: RunEntry, step: Step): void {
  const { id: runId, step: before, continues } = run.record;
  const last = before && core.host.snapshot(workerAt(jobOf({ runId, step: before })))?.context;
  const took = last?.launched && last.exit ? Math.max(0, last.exit.endedAt - last.launched.startedAt) : 0;
  run.patch({ step, workedMs: run.record.workedMs + took, ...(step.afterLimit && { statusMessage: null }) });

  const log = run.document("work") ?? (continues === null ? null : core.runs.find(continues)?.document("work"));
  if (log) run.attach("work", newWorkLog(conversationAfter(log)));
  if (before || step.kind === "setup") run.note("run.step", { kind: step.kind, round: step.round });
  if (step.kind === "verify" && run.document("failedCheck") !== null) run.attach("failedCheck", null);
  if (step.kind === "work" && run.document("result")) run.attach("result", null);
}
