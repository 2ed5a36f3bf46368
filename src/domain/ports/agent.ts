import type { Agent } from "../config/types.ts";
import type { Usage } from "../usage.ts";
import type { JobEvent, LaunchValue } from "./executor.ts";

export interface AgentRequest {
  agent: Agent;
  /** The JSON Schema of the answer that the CLI must end with. */
  answerSchema: object;
  /** The conversation to continue. */
  sessionId: string | null;
  /** What is left of the run's budget. */
  maxCostUsd: number | null;
  /** The names of the variables that the job gets from `env` and `secrets`. */
  variables: string[];
  /** It runs in a container or a pod: that is its sandbox, and its home folder does not outlive it. */
  isolated: boolean;
}

/** How to run the CLI. The prompt goes to its standard input. */
export interface AgentCommand {
  command: string;
  args: LaunchValue[];
  env: Record<string, LaunchValue>;
  files: Record<string, string>;
  stopsOnInterrupt?: boolean;
}

export interface AgentTrouble {
  /** `budget`: the CLI stopped at `maxCostUsd`. `no_conversation`: `sessionId` names none that it can find. */
  kind: "usage_limit" | "login" | "budget" | "no_conversation" | "failed";
  message: string;
  /** Epoch ms at which a usage limit resets, if the CLI says so. */
  retryAt?: number;
}

/** What the CLI has said so far. Each line's part replaces the same keys of what was known before. */
export interface AgentReport {
  sessionId?: string;
  /** The structured answer, not yet checked against the schema. */
  answer?: unknown;
  finalMessage?: string;
  /** It reported the end of its turn. */
  finished?: boolean;
  /** A `failed` one does not replace one of another kind; `null` withdraws an earlier one. */
  trouble?: AgentTrouble | null;
  /** The totals of the whole conversation, its earlier jobs included. */
  usage?: Usage;
  /** One model call's tokens, for a CLI that tells of them before it gives totals. An id counts once. */
  call?: { id: string; usage: Usage };
}

export interface AgentLine {
  /** For the log, which then reads as a transcript. Empty, or ending in a newline. */
  text: string;
  events: JobEvent[];
  report?: AgentReport;
}

/** One coding agent's CLI. It does no I/O and keeps no state, so that reading can resume at any line. */
export interface AgentAdapter {
  /** The variables that can hold its login. Workflows that share one of them share its usage limit. */
  loginVariables: string[];
  command(request: AgentRequest): AgentCommand;
  /** One line of its output, of either stream. Never throws; what it does not understand goes to the log as it is. */
  readLine(line: string, now: number): AgentLine;
}
