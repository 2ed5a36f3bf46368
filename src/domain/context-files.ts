// The JSON that workers, hook scripts and checks are handed.
import type { Workflow } from "./config/types.ts";
import type { Activity } from "./ports/forge.ts";
import { type ActionRecord, type BlockRecord, iso, type RunRecord, type WorkerResult } from "./records.ts";
import { blockFacts, repositoryOf, type Subject } from "./template-values.ts";

export function workerContext(run: RunRecord, subject: Subject | undefined): object {
  return {
    schema_version: 1,
    run: {
      id: run.id,
      trigger: run.triggerType,
      started_at: run.startedAt,
      ...(run.scheduledFor && { scheduled_for: run.scheduledFor }),
    },
    workflow: { id: run.workflowId, name: run.workflowName },
    ...(subject && { source: sourcePart(subject) }),
    parameters: run.parameters,
    workspace: { path: run.workspacePath },
  };
}

/** What a further go at the work is about. */
export function briefingContext(
  { step, continues, pullRequest }: RunRecord,
  followUp: Activity[],
  failedCheck: string | null,
): object {
  const entries = followUp.map(({ kind, by, at, text, url }) => ({
    kind,
    author: by?.login ?? null,
    at: iso(at),
    text,
    url,
  }));
  return {
    ...(step && step.round > 1 && { round: step.round }),
    ...(continues && { follow_up: { previous_run: continues, pull_request: pullRequest?.number ?? null, entries } }),
    ...(failedCheck !== null && { verify: { output: failedCheck } }),
  };
}

export function actionContext(
  run: RunRecord,
  subject: Subject | undefined,
  action: ActionRecord,
  facts: { baseDir: string; result: WorkerResult | null; block: BlockRecord | undefined },
): object {
  const hasResult = action.hook !== "on_start" && action.hook !== "on_retry_unblock";
  return {
    ...workerContext(run, subject),
    kind: "lifecycle_action",
    run: {
      id: run.id,
      trigger: run.triggerType,
      status: run.status,
      started_at: run.startedAt,
      finished_at: run.finishedAt,
    },
    hook: action.hook,
    action: { id: action.id, name: action.name, ordinal: action.ordinal, type: action.type, attempt: action.attempts },
    workspace: { path: run.startedAt && run.workspacePath, base_dir: facts.baseDir },
    result: hasResult
      ? {
          status: run.finalStatus,
          result: run.businessResult,
          outcome: run.resultOutcome,
          reason: run.finalReason,
          message: run.resultMessage,
          details: facts.result?.details ?? null,
          artifacts: facts.result?.artifacts ?? [],
        }
      : null,
    ...(facts.block && { block: blockFacts(facts.block) }),
  };
}

export function checkContext(kind: string, workflow: Workflow, subject: Subject | undefined): object {
  return {
    schema_version: 1,
    kind,
    workflow: { id: workflow.id },
    ...(subject?.item && {
      source: { ...sourcePart(subject), item_type: subject.item.type, created_at: subject.item.createdAt },
    }),
  };
}

export function runVariables(run: RunRecord, subject: Subject | undefined): Record<string, string> {
  return {
    ADISPATCH_RUN_ID: run.id,
    ADISPATCH_WORKFLOW_ID: run.workflowId,
    ...(subject && {
      ADISPATCH_SOURCE_TYPE: subject.source.type,
      ADISPATCH_SOURCE_ID: subject.source.id,
    }),
    ...(subject?.item && {
      ADISPATCH_SOURCE_ITEM_ID: subject.item.id,
      ADISPATCH_SOURCE_URL: subject.item.url,
    }),
  };
}

function sourcePart({ source, item }: Subject): object {
  if (!item) return { id: source.id, type: source.type, repository: repositoryOf(source) };
  // Dotted fields, such as `dependencies.blocked`, belong to filters.
  const attributes = Object.fromEntries(Object.entries(item.fields).filter(([name]) => !name.includes(".")));
  return { id: source.id, type: source.type, item_id: item.id, item_key: item.key, url: item.url, attributes };
}
