import type * as Api from "../../domain/api/replies.ts";
import { connect, path } from "../client.ts";
import { commandLine } from "../command-line.ts";
import type { Context, Exit } from "../context.ts";
import { checkWorkflowIds } from "../ids.ts";
import { print, report, tell } from "../output.ts";
import { shortId } from "../run-words.ts";
import { printTable } from "../table.ts";
import { relativeTime } from "../words.ts";

export async function blocks(context: Context & { workflow?: string }): Exit {
  const { workflow } = context;
  const client = await connect(context);
  const reply = await client.get<Api.BlockList>("/blocks", { workflow });
  if (workflow && reply.blocks.length === 0) await checkWorkflowIds(client, [workflow]);
  report(context, reply, ({ blocks }) => {
    if (!blocks[0]) return print("Nothing is blocked.");
    printTable(
      ["id", "workflow", "item", "since", "last run", "reason"],
      blocks.map((it) => [it.id, it.workflowId, it.itemKey, relativeTime(it.createdAt), shortId(it.runId), it.reason]),
    );
    tell(`Clear one with: ${commandLine(context, "unblock", `${blocks[0].id}`)}`);
  });
}

export async function unblock(context: Context, id: string): Exit {
  const reply = await (await connect(context)).post<Api.BlockCleared>(path`/blocks/${id}/clear`, { clearedBy: "cli" });
  report(context, reply, ({ block, runId }) => {
    print(`Cleared block ${block.id} of ${block.workflowId}${block.itemKey ? ` on ${block.itemKey}` : ""}.`);
    if (runId) print(`Its on_retry_unblock hook runs as ${runId}`);
  });
}

export async function actions(context: Context): Exit {
  report(context, await (await connect(context)).get<Api.FailedActionList>("/actions/failed"), ({ actions }) => {
    if (!actions[0]) return print("No failed actions.");
    printTable(
      ["id", "run", "workflow", "item", "action", "failed", "error"],
      actions.map((action) => [
        action.id,
        shortId(action.runId),
        action.workflowId,
        action.sourceItemKey,
        `${action.hook} ${action.name}`,
        relativeTime(action.updatedAt),
        action.lastError?.message,
      ]),
    );
    tell(`Try one again with: ${commandLine(context, "retry", `${actions[0].id}`)}`);
  });
}

export const retry = (context: Context, id: string) => settle(context, path`/actions/${id}/retry`, "Retrying");
export const skip = (context: Context, id: string) => settle(context, path`/actions/${id}/skip`, "Skipped");

async function settle(context: Context, route: string, verb: string): Exit {
  report(context, await (await connect(context)).post<Api.ActionAccepted>(route), ({ action }) =>
    print(`${verb} action ${action.id} (${action.hook} ${action.name}) of ${action.runId}`),
  );
}
