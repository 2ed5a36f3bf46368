// A run's item and source, and the values that its templates are filled with.
import type { SourceConfig } from "../../domain/config/types.ts";
import { SourceError } from "../../domain/errors.ts";
import { costlyGroupsOf } from "../../domain/filter/fields.ts";
import type { Item } from "../../domain/item.ts";
import type { SecretScope } from "../../domain/ports/credentials.ts";
import type { Source } from "../../domain/ports/source.ts";
import type { ActionRecord, BlockRecord, RunRecord } from "../../domain/records.ts";
import {
  fieldsInTemplates,
  repositoryOf,
  type Subject,
  templatesOfAction,
  type TemplateValues,
  templateValues,
  unknownFieldProblem,
} from "../../domain/template-values.ts";
import type { RunEntry } from "../books/run-book.ts";
import type { Core } from "../core.ts";
import { readItem } from "../planning/proposals.ts";

/** With the item as it was read before `on_start`. */
export function subjectOf(run: RunEntry): Subject | undefined {
  const { sourceId, sourceItemKey } = run.record;
  const source = sourceId === null ? undefined : run.definition.sources[sourceId];
  return source && { source, item: (sourceItemKey !== null && run.document("item")) || undefined };
}

export function openSource(core: Core, run: RunEntry): Source {
  const subject = subjectOf(run);
  if (!subject) throw new SourceError("invalid", `Run ${run.record.id} has no source.`);
  return core.openSource(subject.source, run.definition.identities);
}

export function openSubject(core: Core, run: RunEntry): { source: SourceConfig; item: Item; tracker: Source } {
  const { source, item } = subjectOf(run) ?? {};
  if (!source || !item) throw new SourceError("invalid", `Run ${run.record.id} has no item.`);
  return { source, item, tracker: openSource(core, run) };
}

/** The item as it is now, with the costly ones among `fields`; `null` if it is gone. */
export async function freshItem(
  core: Core,
  run: RunEntry,
  fields: string[],
  signal: AbortSignal,
): Promise<Item | null> {
  const { source, item, tracker } = openSubject(core, run);
  const read = await readItem(core, tracker, item.key, { signal, urgent: true });
  const groups = costlyGroupsOf(fields, source);
  return read && groups.length > 0 ? tracker.resolve(read, groups, { signal, urgent: true, fresh: true }) : read;
}

export function headShaOf({ fields }: Item): string | null {
  return typeof fields.head_sha === "string" ? fields.head_sha : null;
}

export function valuesOf(
  core: Core,
  run: RunEntry,
  scope: { run?: RunRecord; subject?: Subject; block?: BlockRecord } = {},
): TemplateValues {
  const { workflow, workspace } = run.definition;
  const base = { workflow, baseDir: workspace.baseDir, now: core.clock.now() };
  return templateValues({ ...base, run: run.record, subject: subjectOf(run), ...scope });
}

export function blockOf(core: Core, { record }: RunEntry, { hook }: ActionRecord): BlockRecord | undefined {
  const isBlockHook = hook === "on_retry_block" || hook === "on_retry_unblock";
  return (isBlockHook && record.blockId !== null && core.store.block(record.blockId)) || undefined;
}

/** Branch and pull-request fields are read anew for each attempt, since the worker may just have made them. */
export async function actionValues(
  core: Core,
  run: RunEntry,
  action: ActionRecord,
  signal: AbortSignal,
): Promise<TemplateValues> {
  const block = blockOf(core, run, action);
  const subject = subjectOf(run);
  const fields = fieldsInTemplates(templatesOfAction(action.config));
  if (!subject?.item || fields.length === 0) return valuesOf(core, run, { block });
  const item = await freshItem(core, run, fields, signal);
  if (!item) throw new SourceError("not_found", `${subject.item.key} no longer exists.`);
  const problem = unknownFieldProblem(item, fields);
  if (problem) throw new SourceError("invalid", problem);
  return valuesOf(core, run, { block, subject: { ...subject, item } });
}

export function secretScopeOf({ definition: { identities, sources } }: RunEntry): SecretScope {
  return { identities, repositories: Object.values(sources).flatMap((source) => repositoryOf(source) ?? []) };
}

/** An outage or a rate limit, which is never held against the item. */
export function isSourceTrouble(error: unknown): boolean {
  return error instanceof SourceError && (error.kind === "outage" || error.kind === "rate_limited");
}
