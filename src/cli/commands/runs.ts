import type * as Api from "../../domain/api/replies.ts";
import { connect } from "../client.ts";
import type { Context, Exit } from "../context.ts";
import { print, report, tell } from "../output.ts";
import { messageOfRun, shortId, stateOf, timeTaken } from "../run-words.ts";
import { printTable } from "../table.ts";
import { relativeTime } from "../words.ts";

type Filters = Partial<Record<"workflow" | "status" | "trigger" | "item" | "result", string>>;

export async function runs(options: Context & Filters & { active?: boolean; limit: number; offset?: number }): Exit {
  const { workflow, status, trigger, item, result, active, limit, offset } = options;
  const query = { workflow, status, trigger, item, result, active, limit, offset };
  report(options, await (await connect(options)).get<Api.RunList>("/runs", query), ({ runs, total, offset }) => {
    if (runs.length === 0) return print("No runs.");
    printTable(
      ["id", "workflow", "item", "status", "started", "took", "message"],
      runs.map((run) => [
        shortId(run.id),
        run.workflowId,
        run.sourceItemKey,
        stateOf(run),
        relativeTime(run.createdAt),
        timeTaken(run),
        messageOfRun(run),
      ]),
    );
    const shown = offset + runs.length;
    if (shown < total) tell(`${total - shown} more; add --offset ${shown} to see the next.`);
  });
}
