import type { Price } from "./config/types.ts";
import type { AgentReport } from "./ports/agent.ts";
import { addUsage, priced, UNKNOWN_USAGE, type Usage, usageBeyond } from "./usage.ts";

const MOST_CALLS_REMEMBERED = 32;

export interface Conversation {
  sessionId: string;
  /** All that it has used, for a CLI that reports on the whole conversation. */
  usage: Usage;
}

/** What a run's current job has reported. */
export interface WorkLog {
  /** The conversation as the job found it. */
  resumed: Conversation | null;
  report: AgentReport;
  calls: { ids: string[]; usage: Usage };
  /** What the run was charged for this job so far. */
  charged: Usage;
}

export function newWorkLog(resumed: Conversation | null): WorkLog {
  return { resumed, report: {}, calls: { ids: [], usage: UNKNOWN_USAGE }, charged: UNKNOWN_USAGE };
}

export function withReport(log: WorkLog, { call, ...news }: AgentReport): WorkLog {
  const { trouble } = log.report;
  const keepsTrouble = trouble && trouble.kind !== "failed" && news.trouble?.kind === "failed";
  const report = { ...log.report, ...news, ...(keepsTrouble && { trouble }) };
  if (!call || log.calls.ids.includes(call.id)) return { ...log, report };
  const ids = [...log.calls.ids, call.id].slice(-MOST_CALLS_REMEMBERED);
  return { ...log, report, calls: { ids, usage: addUsage(log.calls.usage, call.usage) } };
}

/** A resumed conversation is charged only what is new. */
export function agentUsageOf(log: WorkLog, price: Price | null): Usage {
  const { usage } = log.report;
  const earlier = log.resumed?.usage;
  return priced(usage ? (earlier ? usageBeyond(usage, earlier) : usage) : log.calls.usage, price);
}

/** The conversation as the job left it. */
export function conversationAfter({ resumed, report }: WorkLog): Conversation | null {
  if (report.trouble?.kind === "no_conversation") return null;
  const sessionId = report.sessionId ?? resumed?.sessionId;
  if (!sessionId) return null;
  // If a job was killed before it gave totals, the next one is charged whatever of it the CLI's totals then hold.
  const soFar = resumed?.usage ?? UNKNOWN_USAGE;
  // A turn that failed at once may report totals of zero.
  return { sessionId, usage: report.usage ? addUsage(soFar, usageBeyond(report.usage, soFar)) : soFar };
}
