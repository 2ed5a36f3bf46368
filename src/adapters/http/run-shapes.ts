import type * as Api from "../../domain/api/replies.ts";
import type { History } from "../../domain/ports/history.ts";
import type { RunOutput } from "../../domain/ports/run-files.ts";
import type { ActionRecord, RunRecord } from "../../domain/records.ts";
import { masked } from "./masked.ts";

const EVENTS_IN_DETAIL = 500;

function outcomeOf(run: RunRecord): Api.Run["outcome"] {
  if (run.active) return "active";
  if (run.status === "completed") return run.businessResult ?? "success";
  return run.status === "cancelled" ? "cancelled" : "technical_error";
}

export function toRun(run: RunRecord): Api.Run {
  return {
    id: run.id,
    workflowId: run.workflowId,
    workflowName: run.workflowName,
    triggerType: run.triggerType,
    sourceId: run.sourceId,
    sourceItemKey: run.sourceItemKey,
    sourceUrl: run.sourceUrl,
    itemTitle: run.itemTitle,
    scheduledFor: run.scheduledFor,
    identity: run.identity,
    status: run.status,
    active: run.active,
    outcome: outcomeOf(run),
    finalStatus: run.finalStatus,
    businessResult: run.businessResult,
    finalReason: run.finalReason,
    resultMessage: run.resultMessage,
    resultOutcome: run.resultOutcome,
    statusMessage: run.statusMessage,
    progress: run.progress,
    question: run.question,
    step: run.step && { kind: run.step.kind, round: run.step.round },
    costUsd: run.usage.costUsd,
    inputTokens: run.usage.inputTokens,
    outputTokens: run.usage.outputTokens,
    pullRequest: run.pullRequest,
    continues: run.continues,
    completionHook: run.completionHook,
    retryBlockHook: run.retryBlockHook,
    exitCode: run.exitCode,
    lifecycleStatus: run.lifecycleStatus,
    lifecycleFailed: run.lifecycleStatus === "failed",
    createdAt: run.createdAt,
    startedAt: run.startedAt,
    finishedAt: run.finishedAt,
    durationMs: run.startedAt && run.finishedAt ? Date.parse(run.finishedAt) - Date.parse(run.startedAt) : null,
  };
}

export function toAction(action: ActionRecord): Api.Action {
  return { ...action, config: masked(action.config) };
}

export async function readRunDetail(run: RunRecord, history: History, output: RunOutput): Promise<Api.RunDetail> {
  const [actions, events, result, kept, blocks, retryBlock, logs, input, resultFile] = await Promise.all([
    history.actions(run.id),
    history.events(run.id, 0, EVENTS_IN_DETAIL + 1),
    history.document(run.id, "result"),
    history.document(run.id, "kept"),
    history.activeBlocks(run.workflowId),
    run.blockId === null ? null : history.block(run.blockId),
    output.logSizes(run.id),
    output.readDocument(run.id, "context"),
    output.readDocument(run.id, "result"),
  ]);
  return {
    ...toRun(run),
    lockKey: run.lockKey,
    parameters: run.parameters,
    command: run.command,
    workingDirectory: run.workspacePath,
    workspacePath: run.workspacePath,
    pid: run.pid,
    result,
    error: run.error,
    input: input.content,
    inputError: input.error,
    resultFile: resultFile.content,
    resultFileError: resultFile.error,
    actions: actions.map(toAction),
    events: events.slice(0, EVENTS_IN_DETAIL),
    eventsTruncated: events.length > EVENTS_IN_DETAIL,
    logs,
    block: blocks.find((block) => block.itemKey === run.sourceItemKey) ?? null,
    retryBlock,
    kept,
    artifacts: [],
    reply: null,
    supervised: run.active && run.status !== "recovery_pending",
    blockGeneration: run.blockGeneration,
    countedTechnicalFailure: run.countedTechnicalFailure,
    configVersion: run.configVersion,
    configHash: run.configHash,
    finalizingAt: run.finalizingAt,
    updatedAt: run.updatedAt,
  };
}
