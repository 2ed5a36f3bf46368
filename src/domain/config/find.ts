// Looks up what a request names, and refuses with a suggestion.
import { Refusal } from "../errors.ts";
import { didYouMean } from "../suggest.ts";
import type { Config, View, Workflow } from "./types.ts";

export function findWorkflow({ workflows }: Config, id: string): Workflow {
  if (Object.hasOwn(workflows, id)) return workflows[id]!;
  throw unknownWorkflow(id, Object.keys(workflows));
}

export function unknownWorkflow(id: string, known: string[]): Refusal {
  return new Refusal("config_unknown_workflow", `There is no workflow ${JSON.stringify(id)}.${didYouMean(id, known)}`);
}

export function findView({ views }: Config, id: string): View {
  if (Object.hasOwn(views, id)) return views[id]!;
  throw new Refusal("view_not_found", `There is no view ${JSON.stringify(id)}.${didYouMean(id, Object.keys(views))}`);
}
