// Budgets, active hours and follow-ups.
import { timezoneProblem } from "../../cron.ts";
import { placeholdersOf } from "../../template.ts";
import type { Place } from "../place.ts";
import type { WrittenHours } from "../schema/settings.ts";
import type { WrittenWorkflow } from "../schema/workflow.ts";
import type { ActiveHours, Agent, Execute, Workflow } from "../types.ts";
import type { WorkflowContext } from "./context.ts";
import { refuseEmpty } from "./values.ts";

const DIFFERS_BY_RUN = ["run.id", "run.started_at", "timestamp"];

export function resolveActiveHours(written: WrittenHours | undefined, at: Place): ActiveHours | null {
  if (!written) return null;
  const [start, to] = [written.from.padStart(5, "0"), written.to.padStart(5, "0")];
  const from = start === "24:00" ? "00:00" : start;
  if (from === to || start === to)
    at.key("to").error("is the same as `from`. For the whole day, write 0:00 and 24:00.");
  const timezone = written.timezone?.trim() ?? "UTC";
  const problem = timezoneProblem(timezone);
  if (problem) at.key("timezone").error(problem);
  return { from, to, timezone };
}

export function resolveBudget(
  { budget }: WrittenWorkflow,
  root: Place,
  agent: Agent | null,
  context: WorkflowContext,
): Workflow["budget"] {
  const { per_run_usd: perRunUsd = null, per_day_usd: perDayUsd = null } = budget ?? {};
  const isCapped = perRunUsd !== null || perDayUsd !== null || context.hasDailyBudget;
  if (root.key("execute", "agent", "price").damaged) return { perRunUsd, perDayUsd };
  if (agent?.name === "codex" && !agent.price && isCapped) {
    root
      .key("execute", "agent")
      .warn("codex reports tokens but no cost, so no budget counts its runs. Set `price` (0 for a subscription).");
  }
  const note = agent && perRunUsd !== null && runCapNote(agent);
  if (note) root.key("budget", "per_run_usd").warn(note);
  return { perRunUsd, perDayUsd };
}

function runCapNote({ name, price }: Agent): string | null {
  if (!price) return null;
  const backstop = "Only `execute.timeout.max_duration` limits";
  if (Object.values(price).every((rate) => rate === 0)) return `is never reached at a price of 0. ${backstop} a run.`;
  return name === "codex"
    ? `codex reports its tokens only at the end of a turn, so the cap stops the next turn, not this one. ${backstop} a turn.`
    : "with `price`, claude does not enforce the cap itself. The daemon stops it from its token reports, which can be a reply late.";
}

export function resolveFollowUp(
  { follow_up: written }: WrittenWorkflow,
  root: Place,
  execute: Execute,
  { scope }: WorkflowContext,
): Workflow["followUp"] {
  if (written === undefined || written === false) return null;
  const at = root.key("follow_up");
  if (!scope.hasItems || scope.sources?.some(({ type }) => type !== "github")) {
    at.error("listens on GitHub items, so it needs a trigger of type source on a github source.");
  }
  const changing = placeholdersOf(execute.workingDirectory).find((name) => DIFFERS_BY_RUN.includes(name));
  if (changing && execute.agent) {
    root
      .key("execute", "working_directory")
      .warn(`{${changing}} gives each follow-up a new directory, where the agent may not find its conversation.`);
  }
  const { on = ["comment", "review", "check_failure"], max = 5 } = written === true || written === null ? {} : written;
  refuseEmpty(on, at.key("on"));
  return { on: [...new Set(on)], max };
}
