// Which placeholder may stand where. The values are filled in when a run starts.
import { didYouMean } from "../suggest.ts";
import type { SourceConfig } from "./types.ts";
import { unsupportedMessage } from "./unsupported.ts";

const SITES = {
  workingDirectory: "working_directory",
  checkout: "checkout",
  prompt: "the prompt",
  execute: "the worker's args and env",
  start: "on_start",
  closing: "closing hooks",
  block: "on_retry_block",
  unblock: "on_retry_unblock",
  itemCheck: "item conditions",
  workflowCheck: "workflow conditions and options_from",
};

/** A kind of place where templates are filled in. */
export type Site = keyof typeof SITES;

const AFTER_CREATION: Site[] = ["prompt", "execute", "start", "closing", "block", "unblock"];
const IN_A_RUN: Site[] = ["workingDirectory", ...AFTER_CREATION];
const WITH_AN_ITEM: Site[] = [...IN_A_RUN, "itemCheck"];

interface Rule {
  sites: Site[];
  /** Needs a trigger with a source: any, or one of this type. */
  source?: "any" | SourceConfig["type"];
}

const GROUPS: [string[], Rule][] = [
  [
    ["workflow.id", "workflow.name", "workspace.base_dir", "timestamp"],
    { sites: [...WITH_AN_ITEM, "checkout", "workflowCheck"] },
  ],
  [["run.id", "run.trigger", "parameters.*"], { sites: [...IN_A_RUN, "checkout"] }],
  [["run.started_at"], { sites: IN_A_RUN }],
  [["workspace.path"], { sites: AFTER_CREATION }],
  [
    ["source.id", "source.type", "source.repository", "source.vars.*"],
    { sites: [...WITH_AN_ITEM, "checkout"], source: "any" },
  ],
  [["item.id", "item.number"], { sites: [...WITH_AN_ITEM, "checkout"], source: "any" }],
  [["item.key", "item.url", "item.title"], { sites: WITH_AN_ITEM, source: "any" }],
  [["item.body"], { sites: AFTER_CREATION, source: "any" }],
  [["item.comments"], { sites: ["prompt"], source: "any" }],
  [["item.work_branch", "item.work_pr"], { sites: [...IN_A_RUN, "checkout"], source: "any" }],
  [
    ["item.is_draft", "item.checks", "item.head_sha", "item.base_ref"],
    { sites: [...IN_A_RUN, "checkout"], source: "github" },
  ],
  [["pull_request.url", "pull_request.number", "pull_request.status"], { sites: ["closing"], source: "github" }],
  [
    ["result.status", "result.reason", "result.result", "result.message", "result.outcome"],
    { sites: ["closing", "block"] },
  ],
  [["block.id", "block.failures", "block.created_at", "block.last_status"], { sites: ["block", "unblock"] }],
  [["block.cleared_at", "block.cleared_by"], { sites: ["unblock"] }],
];

const RULES = new Map(GROUPS.flatMap(([names, rule]) => names.map((name) => [name, rule] as const)));

const PLACEHOLDER_NAMES = [...RULES.keys()].filter((name) => !name.endsWith("*"));

const MEMBER = /^(parameters|source\.vars)\.(.+)$/;
const FAMILIES = new Set([...RULES.keys()].map((name) => name.split(".")[0]));

export function isPlaceholder(name: string): boolean {
  return RULES.has(name) || MEMBER.test(name);
}

/** It is most likely a misspelled placeholder. */
export function resemblesPlaceholder(name: string): boolean {
  const [family, member] = name.toLowerCase().split(".");
  return !!member && (FAMILIES.has(family) || family === "parameter" || didYouMean(name, PLACEHOLDER_NAMES) !== "");
}

export interface PlaceholderScope {
  /** The trigger is of type source, or too faulty to tell. */
  hasItems: boolean;
  /** `null` if the trigger names none. Empty when the trigger is faulty, so that nothing is known about them. */
  sources: SourceConfig[] | null;
  /** Whether each declared parameter always has a value. `null` when the declarations are faulty. */
  parameters: Map<string, { alwaysSet: boolean }> | null;
}

export function placeholderProblem(name: string, site: Site, scope: PlaceholderScope): string | null {
  const [, family, member = ""] = MEMBER.exec(name) ?? [];
  const rule = RULES.get(family ? `${family}.*` : name);
  if (!rule) return unknownPlaceholder(name, site);
  if (!rule.sites.includes(site)) {
    return `{${name}} has no value in ${SITES[site]}. It can be used in: ${rule.sites.map((other) => SITES[other]).join(", ")}.`;
  }
  if (family === "parameters") return parameterProblem(member, site, scope);
  if (!rule.source) return null;
  if (name.startsWith("item.") && !scope.hasItems) return `{${name}} needs a trigger of type source.`;
  if (!scope.sources) return `{${name}} needs a trigger with \`source\` or \`sources\`.`;
  if (rule.source !== "any" && scope.sources.some((source) => source.type !== rule.source)) {
    return `{${name}} needs a ${rule.source} source.`;
  }
  const lacking = family && scope.sources.find((source) => !Object.hasOwn(source.vars, member));
  if (!lacking) return null;
  return `source "${lacking.id}" has no var "${member}".${didYouMean(member, Object.keys(lacking.vars))}`;
}

function parameterProblem(name: string, site: Site, { parameters }: PlaceholderScope): string | null {
  if (!parameters) return null;
  const parameter = parameters.get(name);
  if (!parameter)
    return `parameter "${name}" is not declared under \`parameters\`.${didYouMean(name, parameters.keys())}`;
  if (site !== "workingDirectory" || parameter.alwaysSet) return null;
  return `parameter "${name}" names a directory, so it needs \`required: true\` or a default.`;
}

function unknownPlaceholder(name: string, site: Site): string {
  if (name.startsWith("reply.")) return unsupportedMessage(`{${name}} belongs to the Slack bot, which`);
  if (site !== "prompt" && /^item\.(name|type|path)$/.test(name))
    return unsupportedMessage(`{${name}} belongs to the artifacts source, which`);
  const fix = didYouMean(name, PLACEHOLDER_NAMES) || (site === "prompt" ? "" : " Write {{ and }} for literal braces.");
  return `unknown placeholder {${name}}.${fix}`;
}
