// Reading what an ended job has left: a result file, an agent's answer, or a check's output.
import { concludeAgent } from "../../domain/agent-talk.ts";
import { type Verdict, wasStopped } from "../../domain/endings.ts";
import type { Job } from "../../domain/ports/executor.ts";
import type { WorkerContext } from "../../machines/worker.ts";
import type { RunEntry } from "../books/run-book.ts";
import type { Core } from "../core.ts";
import { executorOf } from "./job-supervision.ts";
import { ask, workLogOf } from "./work-reports.ts";

const CHECK_OUTPUT_BYTES = 4_000;
const ABSENT: Verdict = { kind: "absent" };

export async function verdictOf(core: Core, { job, actionId, exit, cause }: WorkerContext): Promise<Verdict> {
  if (actionId !== null || !exit || wasStopped(exit, cause)) return ABSENT;
  const run = core.runs.get(job.runId);
  const succeeded = exit.kind === "exited" && exit.code === 0;
  const kind = run.record.step?.kind;
  // After a restart the output may be released already; what was read before then stands.
  if (kind === "verify" && !succeeded && run.document("failedCheck") === null) {
    run.attach("failedCheck", await executorOf(core, { job, actionId }).outputTail(job, CHECK_OUTPUT_BYTES));
    await core.journal.stored();
  }
  if (kind !== "work" || exit.kind !== "exited") return ABSENT;
  return run.definition.workflow.execute.agent
    ? agentVerdict(core, run, succeeded)
    : fileVerdict(core, run, job, succeeded);
}

function agentVerdict(core: Core, run: RunEntry, succeeded: boolean): Verdict {
  const { report, resumed } = workLogOf(run);
  const hookNames = Object.keys(run.definition.workflow.hooks);
  const { verdict, result, question } = concludeAgent(report, { hookNames, resumed: resumed !== null });
  if (result && succeeded) run.attach("result", result);
  if (question !== undefined && succeeded && run.record.question === null) {
    run.note("question", { message: question }, "worker");
    ask(core, run, question);
  }
  return verdict;
}

/** After an exit with an error the file counts only for its `retry_at`. */
async function fileVerdict(core: Core, run: RunEntry, job: Job, succeeded: boolean): Promise<Verdict> {
  const file = await executorOf(core, { job, actionId: null }).readResult(job);
  if (file.kind !== "valid") return file;
  const { result, outcome, message, retryAt } = file.result;
  if (retryAt !== undefined) {
    return {
      kind: "trouble",
      trouble: { kind: "usage_limit", message: message?.slice(0, 500) || "retry_at in the result file", retryAt },
    };
  }
  if (!succeeded) return ABSENT;
  if (file.warning && !run.document("result")) run.note("run.outcome_warning", { message: file.warning });
  run.attach("result", file.result);
  return { kind: "valid", result, outcome };
}
