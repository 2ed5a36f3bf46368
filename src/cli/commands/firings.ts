import type * as Api from "../../domain/api/replies.ts";
import { connect, path } from "../client.ts";
import type { Context, Exit } from "../context.ts";
import { doubtful, good, print, report } from "../output.ts";
import { shortId } from "../run-words.ts";
import { printTable } from "../table.ts";
import { relativeTime } from "../words.ts";

export async function firings(context: Context & { limit: number }, workflowId: string): Exit {
  const client = await connect(context);
  const reply = await client.get<Api.FiringList>(path`/workflows/${workflowId}/firings`, { limit: context.limit });
  report(context, reply, ({ firings }) => {
    if (firings.length === 0) return print(`${workflowId} has had no cron slot.`);
    printTable(
      ["slot", "when", "decision", "run", "reason"],
      firings.map(({ scheduledFor, decision, runId, reason }) => [
        scheduledFor,
        relativeTime(scheduledFor),
        (decision === "started" ? good : doubtful)(decision),
        runId && shortId(runId),
        reason ?? "",
      ]),
    );
  });
}
