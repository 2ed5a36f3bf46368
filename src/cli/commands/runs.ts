import type * as Api from "../../domain/api/replies.ts";
import { dollars } from "../../domain/usage.ts";
import { connect } from "../client.ts";
import type { Context, Exit } from "../context.ts";
import { checkWorkflowIds } from "../ids.ts";
import { doubtful, print, report, tell } from "../output.ts";
import { messageOfRun, shortId, stateOf, timeTaken } from "../run-words.ts";
import { printTable } from "../table.ts";
import { relativeTime } from "../words.ts";

interface Options extends Context {
  workflow?: string[];
  status?: string[];
  trigger?: string;
  item?: string;
  result?: string;
  active?: boolean;
  question?: boolean;
  limit: number;
  offset?: number;
}

/** Columns that are shown only if a run has something for them. */
const EXTRAS: [heading: string, cellOf: (run: Api.Run) => string | null][] = [
  ["cost", ({ costUsd }) => (costUsd === null ? null : dollars(costUsd))],
  ["pr", ({ pullRequest }) => pullRequest && `#${pullRequest.number}`],
];

export async function runs(options: Options): Exit {
  const { workflow, status, trigger, item, result, active, question, limit, offset } = options;
  const query = { workflow, status, trigger, item, result, active, question, limit, offset };
  const client = await connect(options);
  if (workflow) await checkWorkflowIds(client, workflow);
  report(options, await client.get<Api.RunList>("/runs", query), ({ runs, total, offset }) => {
    if (runs.length === 0) return print(total === 0 ? "No runs." : `No runs past the first ${total}.`);
    const extras = EXTRAS.filter(([, cellOf]) => runs.some((run) => cellOf(run) !== null));
    printTable(
      ["id", "workflow", "item", "status", "started", "took", ...extras.map(([heading]) => heading), "message"],
      runs.map((run) => [
        shortId(run.id),
        run.workflowId,
        run.sourceItemKey,
        stateOf(run),
        relativeTime(run.createdAt),
        timeTaken(run),
        ...extras.map(([, cellOf]) => cellOf(run)),
        run.question === null ? messageOfRun(run) : doubtful(`asks: ${run.question}`),
      ]),
    );
    const shown = offset + runs.length;
    if (shown < total) tell(`${total - shown} more; add --offset ${shown} to see the next.`);
  });
}
