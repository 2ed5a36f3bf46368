// What a run's jobs say about themselves: status, questions, usage, and an agent's report.
import type { AgentReport } from "../../domain/ports/agent.ts";
import type { JobEvent, JobObserver } from "../../domain/ports/executor.ts";
import { iso } from "../../domain/records.ts";
import { addUsage, type Usage, usageBeyond, usageOfEvent } from "../../domain/usage.ts";
import { agentUsageOf, newWorkLog, withReport, type WorkLog } from "../../domain/work-log.ts";
import { runAt } from "../addresses.ts";
import { aboutRun } from "../books/outbox.ts";
import type { RunEntry } from "../books/run-book.ts";
import type { Core } from "../core.ts";
import { judgeAfterCost } from "../planning/allowances.ts";

const LONGEST_MESSAGE = 1_000;
const REPORT = "agent.report";

/** Only the agent's own step is read through its adapter. */
export function translatorFor(core: Core, run: RunEntry): JobObserver["translate"] {
  const { agent } = run.definition.workflow.execute;
  if (!agent || run.record.step?.kind !== "work") return undefined;
  return (line) => {
    const { text, events, report } = core.agents[agent.name].readLine(line, core.clock.now());
    return {
      text,
      events: report ? [...events, { origin: "orchestrator", type: REPORT, payload: { ...report } }] : events,
    };
  };
}

export function takeJobEvent(core: Core, run: RunEntry, { type, payload, origin }: JobEvent): void {
  if (type === REPORT && origin === "orchestrator") return takeAgentReport(core, run, payload as AgentReport);
  run.note(type, payload, origin);
  const { message, value } = payload;
  if (type === "status" && typeof message === "string") run.patch({ statusMessage: message.slice(0, LONGEST_MESSAGE) });
  if (type === "question" && typeof message === "string") ask(core, run, message);
  if (type === "progress" && typeof value === "number") run.patch({ progress: value });
  if (type === "usage") charge(core, run, workLogOf(run), usageOfEvent(payload));
}

/** A person is told of a run's first question; the run shows its last. */
export function ask(core: Core, run: RunEntry, text: string): void {
  const { workflowId, sourceItemKey: itemKey, question: earlier } = run.record;
  const question = text.slice(0, LONGEST_MESSAGE);
  run.patch({ question });
  if (earlier !== null) return;
  const payload = { ...aboutRun(run.record), reason: question };
  core.notify("question", `${workflowId} asks${itemKey ? ` on ${itemKey}` : ""}: ${question}`, payload);
}

export function workLogOf(run: RunEntry): WorkLog {
  return run.document("work") ?? newWorkLog(null);
}

function takeAgentReport(core: Core, run: RunEntry, report: AgentReport): void {
  const { agent } = run.definition.workflow.execute;
  if (!agent) return;
  const log = withReport(workLogOf(run), report);
  run.attach("work", log);
  if (!report.usage && !report.call) return;
  const isNews = charge(core, run, log, agentUsageOf(log, agent.price));
  const { costUsd, inputTokens, outputTokens } = run.record.usage;
  if (isNews)
    run.note("usage", { cost_usd: costUsd, input_tokens: inputTokens, output_tokens: outputTokens }, "worker");
}

/** `total` is the current job's. Returns whether any of it was new. */
function charge(core: Core, run: RunEntry, log: WorkLog, total: Usage): boolean {
  const { id: runId, workflowId, sourceItemKey: itemKey, usage: before } = run.record;
  const added = usageBeyond(total, log.charged);
  const usage = addUsage(before, added);
  if (JSON.stringify(usage) === JSON.stringify(before)) return false;
  run.attach("work", { ...log, charged: addUsage(log.charged, added) });
  run.patch({ usage });
  const spend = { ...added, at: iso(core.clock.now()), runId, workflowId, itemKey };
  core.spend.add(spend);
  core.journal.append(runAt(runId), { kind: "spend", spend });
  if (usage.costUsd === null) return true;

  judgeAfterCost(core, workflowId);
  core.host.send(runAt(runId), { type: "usage.reported", costUsd: usage.costUsd });
  return true;
}
