import type { Action, Program, SourceConfig, Workflow } from "./config/types.ts";
import type { Item } from "./item.ts";
import { type BlockRecord, iso, type RunRecord } from "./records.ts";
import { placeholdersOf } from "./template.ts";

export type TemplateValues = Record<string, string | null | undefined>;

/** The item fields that placeholders offer, beyond those that every read gives. */
const PLACEHOLDER_FIELDS = ["work_branch", "work_pr", "is_draft", "checks", "head_sha", "base_ref"];

/** What a run works on. A scheduled or manual run may have a source and no item. */
export interface Subject {
  source: SourceConfig;
  item?: Item | undefined;
}

export interface TemplateScope {
  workflow: Workflow;
  baseDir: string;
  now: number;
  subject?: Subject | undefined;
  run?: RunRecord;
  block?: BlockRecord | undefined;
}

export function templateValues({ workflow, baseDir, now, subject, run, block }: TemplateScope): TemplateValues {
  return {
    "workflow.id": workflow.id,
    "workflow.name": workflow.name,
    "workspace.base_dir": baseDir,
    timestamp: iso(now).replace(/[-:]|\.\d+/g, ""),
    ...(subject && sourceValues(subject.source)),
    ...(subject?.item && itemValues(subject.item)),
    ...(run && runValues(run)),
    ...(block && prefixed("block.", blockFacts(block))),
  };
}

export function blockFacts(block: BlockRecord): Record<string, string | number | null> {
  return {
    id: block.id,
    failures: block.failureCount,
    created_at: block.createdAt,
    last_status: block.lastStatus,
    cleared_at: block.clearedAt,
    cleared_by: block.clearedBy,
  };
}

export function repositoryOf(source: SourceConfig): string | null {
  return source.type === "github" ? `${source.owner}/${source.repository}` : null;
}

/** The item fields that these templates put in, and that must therefore be known. */
export function fieldsInTemplates(templates: string[]): string[] {
  const used = new Set(templates.flatMap(placeholdersOf));
  return PLACEHOLDER_FIELDS.filter((field) => used.has(`item.${field}`));
}

export function templatesOfAction(action: Action): string[] {
  if (action.type === "source.update") return [];
  if (action.type === "source.pull_request") return [action.title, action.body];
  return action.type === "shell" ? templatesOfProgram(action) : [action.message];
}

export function templatesOfWorkflow({ execute, hooks }: Workflow): string[] {
  const ofHooks = Object.values(hooks).flat().flatMap(templatesOfAction);
  const { agent, checkout, setup, verify } = execute;
  const optional = [agent?.prompt, checkout?.ref, checkout?.branch, setup?.args, verify?.args].flatMap(
    (each) => each ?? [],
  );
  return [execute.workingDirectory, ...templatesOfProgram(execute), ...optional, ...ofHooks];
}

/** Names the first of `fields` that the item lacks, with the reason. */
export function unknownFieldProblem(item: Item, fields: string[]): string | null {
  const field = fields.find((name) => item.fields[name] === undefined);
  return field ? `{item.${field}} is unknown: ${item.unknown?.[field] ?? "it could not be read"}` : null;
}

function templatesOfProgram({ args, env }: Program): string[] {
  return [...args, ...Object.values(env)];
}

function sourceValues(source: SourceConfig): TemplateValues {
  return {
    "source.id": source.id,
    "source.type": source.type,
    "source.repository": source.type === "files" ? source.path : repositoryOf(source),
    ...prefixed("source.vars.", source.vars),
  };
}

function itemValues(item: Item): TemplateValues {
  return {
    ...prefixed(
      "item.",
      Object.fromEntries(
        PLACEHOLDER_FIELDS.map((field) => [field, item.fields[field] === null ? "" : item.fields[field]]),
      ),
    ),
    ...prefixed("item.", {
      id: item.id,
      number: item.id,
      key: item.key,
      url: item.url,
      title: item.title,
      body: item.fields.body,
    }),
  };
}

function runValues(run: RunRecord): TemplateValues {
  return {
    "run.id": run.id,
    "run.trigger": run.triggerType,
    "run.started_at": run.startedAt,
    "workspace.path": run.startedAt && run.workspacePath,
    "result.status": run.finalStatus,
    "result.reason": run.finalReason,
    "result.result": run.businessResult,
    "result.message": run.resultMessage,
    "result.outcome": run.resultOutcome,
    ...prefixed("parameters.", run.parameters),
    ...prefixed("pull_request.", { status: "unchanged", ...run.pullRequest }),
  };
}

function prefixed(prefix: string, values: Record<string, unknown>): TemplateValues {
  return Object.fromEntries(
    Object.entries(values).map(([name, value]) => [prefix + name, value == null ? null : String(value)]),
  );
}
