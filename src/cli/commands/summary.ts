import type * as Api from "../../domain/api/replies.ts";
import { firstOf, lastOf } from "../../domain/clip.ts";
import { dollars } from "../../domain/usage.ts";
import { connect } from "../client.ts";
import type { Context, Exit } from "../context.ts";
import { heading, print, report } from "../output.ts";
import { shortId } from "../run-words.ts";
import { printTable } from "../table.ts";
import { counted, relativeTime } from "../words.ts";

const LONGEST_TEXT = 400;

export async function summary(options: Context & { since: string }): Exit {
  const reply = await (await connect(options)).get<Api.Summary>("/summary", { since: options.since });
  report(options, reply, ({ since, pullRequests, questions, failures, spend }) => {
    print(`Since ${since} (${relativeTime(since)})`);
    printRuns("Pull requests opened", pullRequests, (run) => run.pullRequest?.url);
    printRuns("Questions waiting", questions, (run) => run.question);
    printRuns("Failures", failures, (run) => run.reason);
    const unknown = spend.unknownRuns > 0 ? `; ${counted(spend.unknownRuns, "run")} reported no cost` : "";
    print("", heading(`Spend: ${spend.workflows.length === 0 ? "none" : costOf(spend)}${unknown}`));
    if (spend.costUsd === null && spend.inputTokens === null) return;
    printTable(
      ["workflow", "cost", "tokens in", "tokens out", "runs without a cost"],
      spend.workflows.map((each) => [
        each.workflowId,
        costOf(each),
        each.inputTokens,
        each.outputTokens,
        each.unknownRuns,
      ]),
    );
  });
}

function costOf({ costUsd }: Api.Spent): string {
  return costUsd === null ? "unknown" : dollars(costUsd);
}

/** Not a table, which would cut links and reasons short. */
function printRuns<Run extends Api.Run>(
  title: string,
  { total, runs }: { total: number; runs: Run[] },
  textOf: (run: Run) => string | null | undefined,
): void {
  print("", heading(`${title}: ${total || "none"}`));
  for (const run of runs) {
    const subject = [run.sourceItemKey ?? run.sourceId, run.itemTitle].filter(Boolean).join(" ");
    print(`  ${shortId(run.id)}  ${run.workflowId}  ${subject}`.trimEnd(), `    ${brief(textOf(run) ?? "")}`);
  }
  if (total > runs.length) print(`  and ${total - runs.length} more`);
}

/** Both ends are kept: a reason comes first, and a check's verdict last. */
function brief(text: string): string {
  const line = text.replace(/\s+/g, " ").trim();
  return line.length <= LONGEST_TEXT ? line : `${firstOf(line, LONGEST_TEXT / 2)} … ${lastOf(line, LONGEST_TEXT / 2)}`;
}
