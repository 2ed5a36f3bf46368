import type * as Api from "../../domain/api/replies.ts";
import type { CheckScript, Workflow } from "../../domain/config/types.ts";
import { checkContext } from "../../domain/context-files.ts";
import { type TemplateScope, templateValues } from "../../domain/template-values.ts";
import { renderTemplate } from "../../domain/template.ts";
import type { Core } from "../core.ts";

type Kind = "workflow" | "item" | "shell_filter";

export interface CheckOutcome {
  checks: Api.Check[];
  /** The first check that did not say yes. */
  objection: { value: false | "unknown"; reason: string } | null;
}

const NAMES = { workflow: "workflow condition", item: "item condition", shell_filter: "shell filter" };
const CONTEXT_KINDS = { workflow: "workflow_condition", item: "item_condition", shell_filter: "shell_filter" };

// By the script's own object, so that a reload starts afresh.
const cache = new WeakMap<CheckScript, { check: Api.Check; until: number }>();

function scriptsOf({ conditions, shellFilter }: Workflow, kind: Kind): CheckScript[] {
  return kind === "shell_filter" ? (shellFilter ? [shellFilter] : []) : conditions[kind];
}

export function unevaluatedChecks(workflow: Workflow, kind: Kind): Api.Check[] {
  return scriptsOf(workflow, kind).map(({ command, name }, index) => ({
    kind,
    index,
    command,
    name,
    value: "not_evaluated",
    cached: false,
    exitCode: null,
    error: null,
    durationMs: null,
  }));
}

/** Runs the workflow's checks of one kind in order, up to the first that does not say yes. */
export async function runChecks(
  core: Core,
  workflow: Workflow,
  kind: Kind,
  subject: TemplateScope["subject"],
  signal: AbortSignal,
): Promise<CheckOutcome> {
  const { clock } = core;
  const checks = unevaluatedChecks(workflow, kind);
  if (kind === "workflow") core.lastConditions.set(workflow.id, checks);
  for (const [index, script] of scriptsOf(workflow, kind).entries()) {
    const began = clock.now();
    const cached = cache.get(script);
    const check = checks[index] as Api.Check;
    if (cached && cached.until > began) {
      Object.assign(check, cached.check, { cached: true });
    } else {
      const values = templateValues({ workflow, baseDir: core.config.workspace.baseDir, now: began, subject });
      const args = script.args.map((arg) => renderTemplate(arg, values));
      const context = checkContext(CONTEXT_KINDS[kind], workflow, subject);
      const call = { command: script.command, args, context, timeoutMs: script.timeoutMs };
      const { exitCode, error, stderr } = await core.runScript(call, signal);
      const value = exitCode === 0 || (exitCode === 1 ? false : "unknown");
      const problem = value === "unknown" ? (error ?? [`exit code ${exitCode}`, lastLine(stderr)].join("")) : null;
      Object.assign(check, { value, exitCode, error: problem, durationMs: clock.now() - began });
      if (value !== "unknown" && script.cacheMs > 0) cache.set(script, { check, until: clock.now() + script.cacheMs });
    }
    if (check.value === true) continue;
    const label = `${NAMES[kind]} ${script.name ?? script.command}`;
    const objection =
      check.value === false
        ? { value: false as const, reason: `${label} said no (exit code 1)` }
        : { value: "unknown" as const, reason: `${label} gave no answer: ${check.error}` };
    return { checks, objection };
  }
  return { checks, objection: null };
}

function lastLine(stderr: string): string {
  const line = stderr.trim().split("\n").at(-1)?.slice(0, 200);
  return line ? ` (${line})` : "";
}
