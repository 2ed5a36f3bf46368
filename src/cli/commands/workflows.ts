import type * as Api from "../../domain/api/replies.ts";
import { connect } from "../client.ts";
import type { Context, Exit } from "../context.ts";
import { bad, doubtful, print, report, type Cell } from "../output.ts";
import { printTable } from "../table.ts";
import { counted, relativeTime } from "../words.ts";

export async function workflows(context: Context): Exit {
  report(context, await (await connect(context)).get<Api.WorkflowList>("/workflows"), ({ workflows }) => {
    if (workflows.length === 0) return print("No workflows. Add a file to workflows/ in the config directory.");
    printTable(
      ["id", "trigger", "state", "active", "blocks", "note"],
      workflows.map((workflow) => [
        workflow.id,
        triggerOf(workflow.trigger),
        stateOf(workflow),
        `${workflow.activeRuns}/${workflow.maxConcurrent}`,
        workflow.activeBlocks > 0 ? bad(`${workflow.activeBlocks}`) : 0,
        noteOn(workflow),
      ]),
    );
  });
}

function triggerOf(trigger: Api.Trigger): string {
  if (trigger.type === "source") return `source ${trigger.sources.join(", ")}`;
  return trigger.type === "schedule" ? `${trigger.cron} ${trigger.timezone}` : "manual";
}

function stateOf({ enabled, overrides }: Api.Workflow): Cell {
  const text = `${enabled ? "enabled" : "disabled"}${Object.keys(overrides).length > 0 ? " (overrides)" : ""}`;
  return enabled ? text : doubtful(text);
}

function noteOn({ enabled, cron, lastPlanning, parameters }: Api.Workflow): Cell {
  if (!enabled) return "";
  if (cron?.nextSlot) return `next ${relativeTime(cron.nextSlot)}`;
  if (lastPlanning?.error) return bad(lastPlanning.error);
  if (lastPlanning) return `${counted(lastPlanning.polled, "item")}, planned ${relativeTime(lastPlanning.at)}`;
  return Object.keys(parameters)
    .map((name) => `-p ${name}=…`)
    .join(" ");
}
