import { safeText } from "../../adapters/log/terminal-text.ts";
import type * as Api from "../../domain/api/replies.ts";
import { dollars } from "../../domain/usage.ts";
import { connect, path, type Client } from "../client.ts";
import { commandLine } from "../command-line.ts";
import type { Context, Exit } from "../context.ts";
import { ReadableLog } from "../event-text.ts";
import { resolveRunId } from "../ids.ts";
import { bad, heading, print, printFacts, printJson } from "../output.ts";
import { stateOf, timeTaken } from "../run-words.ts";
import { printTable } from "../table.ts";
import { relativeTime } from "../words.ts";

const TAIL_LINES = 10;

export async function show(context: Context, prefix: string): Exit {
  const client = await connect(context);
  const run = await client.get<Api.RunDetail>(path`/runs/${await resolveRunId(client, prefix)}`);
  if (context.json) return printJson(run);

  const parameters = Object.entries(run.parameters).map(([name, value]) => `${name}=${value}`);
  printFacts([
    ["Run", run.id],
    ["Workflow", `${run.workflowId} (${run.triggerType})`],
    ["Item", [run.sourceItemKey, run.itemTitle].filter(Boolean).join(" ")],
    ["Link", run.sourceUrl],
    ["Slot", run.scheduledFor],
    ["Parameters", parameters.join(" ")],
    ["Status", stateOf(run)],
    ["Doing", run.active ? run.statusMessage : null],
    [
      "Step",
      run.step && (run.step.kind !== "work" || run.step.round > 1)
        ? `${run.step.kind}, round ${Math.max(1, run.step.round)}`
        : null,
    ],
    ["Reason", run.finalReason],
    ["Error", run.error === run.finalReason ? null : run.error],
    ["Message", run.resultMessage],
    ["Outcome", run.resultOutcome],
    ["Question", run.question === run.resultMessage ? null : run.question],
    ["Pull request", run.pullRequest && `${run.pullRequest.url} (${run.pullRequest.status})`],
    ["Cost", run.costUsd === null ? null : dollars(run.costUsd)],
    ["Tokens", run.inputTokens === null ? null : `${run.inputTokens} in, ${run.outputTokens ?? "?"} out`],
    ["Exit code", run.exitCode],
    ["Started", `${relativeTime(run.createdAt)} (${run.createdAt})`],
    ["Took", timeTaken(run)],
    ["Workspace", run.workspacePath],
    [
      "Blocked",
      run.block && bad(`${run.block.reason}; clear it: ${commandLine(context, "unblock", `${run.block.id}`)}`),
    ],
  ]);
  if (run.actions.length > 0) printActions(run.actions);
  for (const stream of ["stdout", "stderr"] as const) {
    if (run.logs[stream].size > 0) await printTail(client, run.id, stream);
  }
}

function printActions(actions: Api.Action[]): void {
  print("");
  printTable(
    ["action", "hook", "name", "status", "attempts", "error"],
    actions.map(({ id, hook, name, status, attempts, lastError }) => [
      id,
      hook,
      name,
      status === "failed" ? bad(status) : status,
      attempts,
      status === "succeeded" ? "" : (lastError?.message ?? ""),
    ]),
  );
}

async function printTail(client: Client, id: string, stream: string): Promise<void> {
  const { data } = await client.get<Api.Log>(path`/runs/${id}/logs`, { stream, tail: 4096 });
  const text = new ReadableLog().next(Buffer.from(data), true).toString();
  const lines = safeText(text).trimEnd().split("\n").slice(-TAIL_LINES);
  print("", heading(`End of ${stream}`), ...lines.map((line) => `  ${line}`));
}
