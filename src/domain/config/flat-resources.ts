// A container takes `resources: { cpus, memory }`; Kubernetes wants them one level down, and spells them otherwise.
import { didYouMean } from "../suggest.ts";

export const KUBERNETES_RESOURCE_KEYS = ["requests", "limits"];

/** For a key of `execute.resources` that does not belong there with `type: kubernetes`. */
export function flatResourceProblem(key: string): string {
  const typo = didYouMean(key, KUBERNETES_RESOURCE_KEYS);
  if (typo) return `unknown key.${typo}`;
  return "with `type: kubernetes`, amounts go under `requests` or `limits`, such as `limits: { cpu: 2, memory: 4Gi }`.";
}
