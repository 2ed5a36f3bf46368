import type { SourceConfig } from "../config/types.ts";
import type { CostlyGroup, FieldValue, Item } from "../item.ts";
import type { FieldType, FilterNode, Predicate } from "./types.ts";

export interface FieldInfo {
  type: FieldType;
  costly: CostlyGroup | null;
}

type Types = Record<string, FieldType>;

const COMMON: Types = {
  number: "number",
  title: "string",
  url: "string",
  state: "string",
  milestone: "string",
  labels: "string[]",
  created_at: "date",
  updated_at: "date",
};

const DEPENDENCIES: Types = {
  "dependencies.blocked_by_total": "number",
  "dependencies.blocked_by_open": "number",
  "dependencies.blocked": "boolean",
  "dependencies.status": "string",
};

const WORK: Types = { work_branch: "string", work_pr: "number", work_pr_url: "string" };

const GITHUB_FIELDS = new Map([
  ...entries({
    ...COMMON,
    repository: "string",
    author: "string",
    assignees: "string[]",
    is_pull_request: "boolean",
    is_draft: "boolean",
    state_reason: "string",
    issue_type: "string",
  }),
  ...entries(DEPENDENCIES, "dependencies"),
  ...entries({ ...WORK, linked_branches: "string[]", closing_prs: "object[]" }, "links"),
  ...entries({ head_sha: "string", base_ref: "string" }, "pull_request"),
  ...entries({ checks: "string" }, "checks"),
]);

/** The built-in ones; a source may declare more. */
export const FILE_FIELDS: ReadonlyMap<string, FieldInfo> = new Map(
  entries({
    ...COMMON,
    ...DEPENDENCIES,
    ...WORK,
    id: "number",
    pr: "number",
    status: "string",
    branch: "string",
    spec: "string",
    body: "string",
    path: "string",
    blocked_by: "string[]",
    files: "string[]",
    comments: "object[]",
  }),
);

/** Declared fields are writable too. */
export const WRITABLE_FILE_FIELDS: readonly string[] = [
  "title",
  "status",
  "milestone",
  "blocked_by",
  "branch",
  "pr",
  "spec",
  "files",
  "created_at",
];

export const VIEW_FIELDS: Map<string, FieldInfo> = new Map(
  entries({
    "run.last_id": "string",
    "run.last_workflow": "string",
    "run.last_status": "string",
    "run.last_result": "string",
    "run.last_result.message": "string",
    "run.last_status_message": "string",
    "run.last_outcome": "string",
    "run.last_started_at": "date",
    "run.last_finished_at": "date",
    // Like every object[] field, it can be a column but neither filtered nor sorted by.
    history: "object[]",
  }),
);

/** The fields that all of the sources have with one type. */
export function fieldsOf(sources: SourceConfig[]): Map<string, FieldInfo> {
  const [first = [], ...others] = sources.map(fieldsOfSource);
  return new Map([...first].filter(([name, { type }]) => others.every((other) => other.get(name)?.type === type)));
}

/** `undefined` for a declared field, whose type only its source knows. */
export function builtInTypeOf(field: string): FieldType | undefined {
  return (GITHUB_FIELDS.get(field) ?? FILE_FIELDS.get(field) ?? VIEW_FIELDS.get(field))?.type;
}

/** `undefined` is unknown. A declared field may be called `constructor`. */
export function fieldValue(item: Item, field: string): FieldValue | undefined {
  return Object.hasOwn(item.fields, field) ? item.fields[field] : undefined;
}

export function predicatesOf(node: FilterNode | null): Predicate[] {
  if (node === null) return [];
  if ("field" in node) return [node];
  if ("not" in node) return predicatesOf(node.not);
  return ("all" in node ? node.all : node.any).flatMap(predicatesOf);
}

export function fieldNamesOf(node: FilterNode | null): string[] {
  return [...new Set(predicatesOf(node).map(({ field }) => field))];
}

export function costlyGroupsOf(fieldNames: string[], source: SourceConfig): CostlyGroup[] {
  const fields = fieldsOfSource(source);
  return [...new Set(fieldNames.flatMap((name) => fields.get(name)?.costly ?? []))];
}

const fieldsBySource = new WeakMap<SourceConfig, Map<string, FieldInfo>>();

function fieldsOfSource(source: SourceConfig): Map<string, FieldInfo> {
  return fieldsBySource.getOrInsertComputed(source, listFields);
}

function listFields(source: SourceConfig): Map<string, FieldInfo> {
  if (source.type === "files") return new Map([...entries(source.fields), ...FILE_FIELDS]);
  const fields = new Map(GITHUB_FIELDS);
  for (const [name, kind] of Object.entries(source.project?.fields ?? {})) {
    fields.set(`project.${name}`, { type: kind === "number" || kind === "date" ? kind : "string", costly: "project" });
  }
  return fields;
}

function entries(types: Types, costly: CostlyGroup | null = null): [string, FieldInfo][] {
  return Object.entries(types).map(([name, type]) => [name, { type, costly }]);
}
