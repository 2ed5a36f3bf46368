import type * as Api from "../../domain/api/replies.ts";
import { connect } from "../client.ts";
import type { Context, Exit } from "../context.ts";
import { bad, type Cell, doubtful, good, heading, print, printFacts, report } from "../output.ts";
import { printTable } from "../table.ts";
import { relativeTime } from "../words.ts";

const DECISIONS_SHOWN = 10;

export async function why(context: Context, item: string): Exit {
  const reply = await (await connect(context)).get<Api.Why>("/why", { item });
  report(context, reply, ({ itemKey, item: found, error, workflows, history }) => {
    print(heading(found ? `${itemKey} ${found.title}` : itemKey));
    if (error) print(bad(error));
    if (found)
      printFacts([
        ["state", found.state],
        ["labels", found.labels.join(", ")],
      ]);
    if (found && workflows.length === 0) print("", "No workflow takes items from this source.");
    // Not a table, which would cut the reasons short.
    for (const { workflowId, decision, reason } of workflows) {
      print("", decisionCell(`${workflowId}: ${decision}`, decision), ...(reason ? [`  ${reason}`] : []));
    }
    if (history.length === 0) return;
    print("", heading("Earlier decisions"));
    printTable(
      ["when", "workflow", "decision", "reason"],
      history
        .slice(0, DECISIONS_SHOWN)
        .map((past) => [relativeTime(past.at), past.workflowId, past.decision, past.reason]),
    );
  });
}

function decisionCell(text: string, decision: Api.Decision): Cell {
  if (decision === "would_start" || decision === "started") return good(text);
  return decision === "filtered" || decision === "already_handled" ? text : doubtful(text);
}
