import { refNameFault } from "../../ref-names.ts";
import { parseTemplate, placeholdersOf } from "../../template.ts";
import type { Place } from "../place.ts";
import type { WrittenExecute } from "../schema/execute.ts";
import type { Execute } from "../types.ts";
import type { WorkflowContext } from "./context.ts";
import { checkTemplate } from "./program.ts";

const DIFFERS_BY_ITEM = /^(item\.|run\.id$)/;

export function resolveCheckout(
  { checkout: written }: WrittenExecute,
  at: Place,
  context: WorkflowContext,
): Execute["checkout"] {
  if (written === undefined || written === false) return null;
  const { sources, hasItems } = context.scope;
  if (!sources) at.error("needs a repository. Name a github source in the trigger: `source: ID`.");
  else if (sources.some(({ type }) => type !== "github")) at.error("needs a github source.");

  const { ref, branch } = written === true || written === null ? {} : written;
  if (hasItems && branch && !placeholdersOf(branch).some((name) => DIFFERS_BY_ITEM.test(name))) {
    at.key("branch").warn("is the same for every item, so their work gets mixed. Put {item.number} in it.");
  }
  const defaultBranch = hasItems ? "adispatch/issue-{item.number}" : "adispatch/{workflow.id}";
  return {
    ref: ref ? checkRef(ref.trim(), at.key("ref"), context) : null,
    branch: branch ? checkRef(branch.trim(), at.key("branch"), context) : defaultBranch,
  };
}

function checkRef(text: string, at: Place, context: WorkflowContext): string {
  const template = parseTemplate(text);
  const parts = "parts" in template ? template.parts : [];
  if (parts.length > 0 && refNameFault(parts.map((part) => (typeof part === "string" ? part : "value")).join(""))) {
    at.error('is not a name that git accepts. Use letters, digits, "-" and "_", with "/" or "." between them.');
  }
  return checkTemplate(text, at, "checkout", context);
}
