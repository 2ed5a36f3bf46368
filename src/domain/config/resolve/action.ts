import type { Place } from "../place.ts";
import type { Site } from "../placeholders.ts";
import type { WrittenAction } from "../schema/actions.ts";
import type { Action } from "../types.ts";
import type { WorkflowContext } from "./context.ts";
import { resolveItemUpdate } from "./item-update.ts";
import { checkTemplate, resolveProgram } from "./program.ts";
import { resolveActionRetry } from "./settings.ts";
import { milliseconds } from "./values.ts";

type Verdict = Extract<Action, { type: "source.review" }>["verdict"];

export function resolveAction(
  id: string,
  written: WrittenAction,
  at: Place,
  site: Site,
  context: WorkflowContext,
): Action {
  const common = {
    id,
    continueOnError: written.continue_on_error ?? false,
    retry: resolveActionRetry(written.retry, context.actionRetry),
  };
  if (written.type === "shell") {
    const timeoutMs = milliseconds(written.timeout ?? "5m");
    return { ...common, type: written.type, ...resolveProgram(written, at, site, context), timeoutMs };
  }
  const problem = placementProblem(written.type, site, context);
  if (problem) at.key("type").error(`${written.type} ${problem}`);
  if (written.type === "source.update") {
    return { ...common, type: written.type, ...resolveItemUpdate(written, at, context) };
  }

  const identity = written.identity ?? null;
  if (identity !== null) context.identities.find(identity, at.key("identity"));
  const template = (key: string, text: string | undefined) =>
    text === undefined ? undefined : checkTemplate(text.trim(), at.key(key), site, context);
  if (written.type === "source.pull_request") {
    return {
      ...common,
      type: written.type,
      title: template("title", written.title) ?? (context.scope.hasItems ? "{item.title}" : "{workflow.name}"),
      body: template("body", written.body) ?? "{result.message}",
      draft: written.draft ?? false,
      labels: (written.labels ?? []).map((label) => label.trim()),
      identity,
    };
  }
  const remark = { ...common, message: template("message", written.message) ?? "", identity };
  if (written.type === "source.comment") return { ...remark, type: written.type, key: written.key ?? null };
  if (written.verdict && written.event) at.key("event").error("is another name for `verdict`. Keep one of them.");
  const verdict = (written.verdict ?? written.event ?? "comment").toLowerCase() as Verdict;
  return { ...remark, type: written.type, verdict };
}

function placementProblem(type: Action["type"], site: Site, { scope, hasCheckout }: WorkflowContext): string | null {
  if (type === "source.pull_request") {
    if (site !== "closing") return "delivers a run's work, so it belongs in a closing hook, such as on_success.";
    return hasCheckout ? null : "pushes the run's branch, so it needs `execute.checkout`.";
  }
  if (!scope.hasItems) return "needs an item, so a trigger of type source.";
  const isOnGithub = scope.sources?.every((source) => source.type === "github");
  return type === "source.review" && !isOnGithub ? "needs a github source." : null;
}
