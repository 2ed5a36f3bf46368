import type { AgentTrouble } from "./ports/agent.ts";
import type { Exit } from "./ports/executor.ts";
import type { BusinessResult, FinalStatus } from "./records.ts";
import { dollars } from "./usage.ts";

export interface Ending {
  status: FinalStatus;
  reason: string;
  /** Whether it counts towards a retry block. */
  counted: boolean;
  businessResult?: BusinessResult;
  /** The result file's `outcome`. */
  outcome?: string | null;
  exitCode?: number;
  signal?: string;
  /** Epoch ms at which the worker ended, if one ran. */
  endedAt?: number;
  /** What the worker said that it ran into. */
  trouble?: AgentTrouble;
  /** It passed its budget: its work is kept, and its item is blocked. */
  overBudget?: boolean;
  /** The work was done, but `execute.verify` turned it down. */
  unverified?: boolean;
}

/** Why the daemon stopped a job, and when it decided to. */
export interface StopCause {
  status: "cancelled" | "timed_out";
  reason: string;
  at: number;
}

export type Verdict =
  | { kind: "absent" }
  | { kind: "valid"; result: BusinessResult; outcome: string | null }
  | { kind: "invalid"; problem: string }
  | { kind: "trouble"; trouble: AgentTrouble };

const TROUBLES = {
  usage_limit: "usage limit reached",
  login: "login rejected",
  budget: "budget exceeded",
  no_conversation: "conversation not found",
  failed: "agent failed",
};

// End times come from file times, which can trail the clock by a few ticks.
const FILE_TIME_SLACK_MS = 250;

/** The first cause wins, unless the job had already ended by then, as it may have while no daemon ran. */
export function wasStopped(exit: Exit, cause: StopCause | null): cause is StopCause {
  if (cause === null) return false;
  const leftStatus = ["exited", "signalled", "out_of_memory", "overdue", "uncollected"].includes(exit.kind);
  if (exit.kind === "disrupted") return cause.status === "cancelled";
  if (exit.kind === "lost" && exit.cause === "reboot") return cause.status === "cancelled";
  return !leftStatus || exit.endedAt >= cause.at - FILE_TIME_SLACK_MS;
}

export function endingOf(exit: Exit, cause: StopCause | null, verdict: Verdict): Ending {
  const facts = {
    ...(exit.kind === "exited" && { exitCode: exit.code }),
    ...(exit.kind === "signalled" && { signal: exit.signal }),
    ...(exit.kind !== "not_started" && { endedAt: exit.endedAt }),
  };
  const crashed = (reason: string, counted = true): Ending => ({ status: "crashed", reason, counted, ...facts });
  if (wasStopped(exit, cause)) {
    return { status: cause.status, reason: cause.reason, counted: cause.status === "timed_out", ...facts };
  }
  switch (exit.kind) {
    case "not_started":
      return notStarted(exit.problem, true);
    case "lost":
      return exit.cause === "reboot"
        ? crashed("worker was lost when the machine restarted", false)
        : crashed("worker vanished and left no exit status");
    case "disrupted":
      return exit.began ? crashed(`worker was lost: ${exit.reason}`, false) : notStarted(exit.reason, false);
    case "out_of_memory":
      return crashed("killed for using more memory than its limit");
    case "overdue":
      return { status: "timed_out", reason: "max duration exceeded", counted: true, ...facts };
    case "uncollected":
      return crashed(`its files could not be brought back: ${exit.problem}`);
    case "signalled":
      return crashed(`terminated by signal ${exit.signal}`);
    case "exited":
      if (verdict.kind === "trouble") {
        const { trouble } = verdict;
        return { ...crashed(`${TROUBLES[trouble.kind]}: ${trouble.message}`, trouble.kind === "failed"), trouble };
      }
      if (exit.code !== 0) return crashed(`exit code ${exit.code}`);
      if (verdict.kind === "invalid") return crashed(`protocol error: ${verdict.problem}`);
      return {
        status: "completed",
        counted: false,
        ...facts,
        ...(verdict.kind === "absent"
          ? { reason: "exit code 0, no result file", businessResult: "success" }
          : {
              reason: `exit code 0, result ${verdict.result}`,
              businessResult: verdict.result,
              outcome: verdict.outcome,
            }),
      };
  }
}

export function notStarted(problem: string, counted: boolean): Ending {
  return { status: "start_error", reason: `worker could not be started: ${problem}`, counted };
}

export function cancelled(reason: string): Ending {
  return { status: "cancelled", reason, counted: false };
}

/** The step ran to its own end and said no, as opposed to being stopped or lost. */
export function exitedWithError({ status, exitCode, signal }: Ending): boolean {
  return status === "crashed" && (exitCode !== undefined || signal !== undefined);
}

export function setupFailed(step: Ending): Ending {
  return { ...step, status: "start_error", reason: `setup failed: ${step.reason}` };
}

export function verifyFailed({ reason, endedAt }: Ending, work: Ending | null): Ending {
  const facts = { exitCode: work?.exitCode, endedAt, unverified: true };
  return {
    status: "completed",
    businessResult: "failure",
    reason: `verify failed: ${reason}`,
    counted: false,
    ...facts,
  };
}

export function overBudgetReason(spentUsd: number | null, budgetUsd: number | null): string {
  return `budget exceeded: spent ${spentUsd === null ? "all" : dollars(spentUsd)} of ${dollars(budgetUsd ?? 0)} per run`;
}

const TECHNICAL_HOOKS = {
  crashed: "on_crash",
  start_error: "on_start_error",
  timed_out: "on_timeout",
  cancelled: "on_cancel",
} as const;

export function closingHookOf(ending: Ending, definedHooks: string[]): string {
  if (ending.status === "completed") {
    const byOutcome = `on_result.${ending.outcome}`;
    if (ending.outcome && definedHooks.includes(byOutcome)) return byOutcome;
    return ending.businessResult === "failure" ? "on_failure" : "on_success";
  }
  const hook = TECHNICAL_HOOKS[ending.status];
  return !definedHooks.includes(hook) && definedHooks.includes("on_error") ? "on_error" : hook;
}
