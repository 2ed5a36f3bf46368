// What an agent is told, and how its answer is read.
import { firstOf } from "./clip.ts";
import type { Verdict } from "./endings.ts";
import type { AgentReport } from "./ports/agent.ts";
import type { WorkerResult } from "./records.ts";
import type { TemplateValues } from "./template-values.ts";
import { renderTemplate } from "./template.ts";

const QUESTION = "question";
const LONGEST_MESSAGE = 10_000;

export interface Briefing {
  task: string;
  /** It continues a conversation that knows the task. */
  resumes: boolean;
  afterLimit: boolean;
  followUp: string | null;
  failedCheck: string | null;
}

export function outcomesOf(hookNames: string[]): string[] {
  return hookNames.flatMap((hook) => hook.match(/^on_result\.(.+)/)?.[1] ?? []);
}

export function answerSchema(hookNames: string[]): object {
  const outcomes = outcomesOf(hookNames).filter((outcome) => outcome !== QUESTION);
  const properties = {
    result: {
      type: "string",
      enum: ["success", "failure", QUESTION],
      description: "success: you did the task. failure: you give up. question: you need a person's answer to go on.",
    },
    ...(outcomes.length > 0 && {
      outcome: {
        type: ["string", "null"],
        enum: [...outcomes, null],
        description: "Your verdict, if you reached one.",
      },
    }),
    message: {
      type: "string",
      description: "For people, in Markdown: what you did, why you gave up, or your question.",
    },
  };
  return { type: "object", additionalProperties: false, required: Object.keys(properties), properties };
}

/** A CLI takes a leading slash for a command. Only the workflow's author may write one, not an item's. */
export function taskOf(prompt: string, values: TemplateValues): string {
  const task = renderTemplate(prompt, values);
  const isCommand = (text: string) => text.trimStart().startsWith("/");
  return isCommand(task) && !isCommand(prompt) ? `Your task:\n\n${task}` : task;
}

export function promptOf({ task, resumes, afterLimit, followUp, failedCheck }: Briefing): string {
  const news = [
    followUp !== null && !(resumes && failedCheck) && `There is feedback on your work. Address it.\n\n${followUp}`,
    failedCheck !== null && `Your work did not pass its check. Fix that. The check's output ends:\n\n${failedCheck}`,
  ].filter((part) => part !== false);
  // A limit may have struck before the message was taken in, so it is given again.
  const lead = resumes && afterLimit ? ["You were interrupted by a usage limit. Go on with this:"] : [];
  return [...lead, ...(resumes && news.length > 0 ? [] : [task]), ...news].join("\n\n");
}

/** An exit code of 0 proves nothing with these CLIs, so only a well-formed answer is a result. */
export function concludeAgent(
  report: AgentReport,
  facts: { hookNames: string[]; resumed: boolean },
): { verdict: Verdict; result?: WorkerResult; question?: string } {
  const { trouble } = report;
  if (trouble) {
    const kind = trouble.kind === "no_conversation" && !facts.resumed ? "failed" : trouble.kind;
    return { verdict: { kind: "trouble", trouble: { ...trouble, kind, message: firstOf(trouble.message, 500) } } };
  }
  const answer = (report.answer ?? {}) as Record<string, unknown>;
  if (typeof answer.message !== "string" || !["success", "failure", QUESTION].includes(answer.result as string)) {
    const said = report.finalMessage ? `; it said: ${firstOf(report.finalMessage, 300)}` : "";
    return { verdict: { kind: "invalid", problem: `the agent ended without a verdict${said}` } };
  }
  const message = firstOf(answer.message, LONGEST_MESSAGE);
  const asks = answer.result === QUESTION;
  const isKnown = (outcome: unknown): outcome is string => outcomesOf(facts.hookNames).includes(outcome as string);
  const chosen = asks ? QUESTION : answer.outcome;
  const outcome = isKnown(chosen) ? chosen : null;
  const result = answer.result === "success" ? "success" : "failure";
  return {
    verdict: { kind: "valid", result, outcome },
    result: { result, outcome, message, details: null, artifacts: [] },
    ...(asks && { question: message }),
  };
}
