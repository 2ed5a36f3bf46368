import type * as Api from "../../domain/api/replies.ts";
import { connect } from "../client.ts";
import { commandLine } from "../command-line.ts";
import type { Context, Exit } from "../context.ts";
import { bad, doubtful, good, print, printFacts, report, type Cell } from "../output.ts";
import { counted, relativeTime, roughDuration } from "../words.ts";

type Fact = [string, Cell];

export async function status(context: Context): Exit {
  const client = await connect(context);
  report(context, await client.get<Api.Status>("/status"), (status) => {
    const { scheduler, usage, limits, config } = status;
    const uptime = roughDuration(Date.parse(status.time) - Date.parse(status.startedAt));
    const override = limits.override === null ? "" : ` (an override; configured: ${limits.configuredMaxConcurrent})`;
    const slotless = usage.activeRuns - usage.slotsUsed;
    printFacts([
      ["State", (scheduler.state === "running" ? good : doubtful)(scheduler.state)],
      ["Daemon", `${client.url}, version ${status.version}, up ${uptime}`],
      ["Config", `${config.configDir}, version ${config.version}, loaded ${relativeTime(config.loadedAt)}`],
      [
        "Runs",
        `${usage.activeRuns} active${slotless > 0 ? ` (${slotless} without a slot)` : ""}, limit ${limits.maxConcurrent}${override}`,
      ],
      ...status.sources.flatMap(sourceFacts),
      ...status.quotas.map(quotaFact),
      ...status.pausedCredentials.map(pauseFact),
      ...restraintFacts(status.restraints),
      ...needsAttention(status, context).map((text): Fact => ["Attention", bad(text)]),
    ]);
  });
}

export async function pause(context: Context): Exit {
  report(context, await (await connect(context)).post<Api.Status>("/scheduler/pause"), ({ usage }) =>
    print(`Paused: nothing starts by itself until you resume. ${counted(usage.activeRuns, "run")} active.`),
  );
}

export async function resume(context: Context): Exit {
  report(context, await (await connect(context)).post<Api.Status>("/scheduler/resume"), ({ scheduler }) =>
    print(`Resumed. The daemon is ${scheduler.state}.`),
  );
}

function sourceFacts({ id, needed, error, retryAt, lastPollAt, warnings }: Api.SourceStatus): Fact[] {
  if (!needed) return [["Source", `${id}: not polled, as no enabled workflow takes items from it`]];
  const read = lastPollAt ? `read ${relativeTime(lastPollAt)}` : "not read yet";
  const retry = retryAt ? ` (next try ${relativeTime(retryAt)})` : "";
  return [
    ["Source", error ? bad(`${id}: ${error}${retry}`) : `${id}: ${read}`],
    ...warnings.map((warning): Fact => ["Warning", doubtful(`${id}: ${warning}`)]),
  ];
}

function quotaFact({ identity, resource, remaining, limit, resetAt, waitingUntil }: Api.Quota): Fact {
  const name = resource === "graphql" ? `${identity} (GraphQL)` : identity;
  if (waitingUntil) return ["Quota", doubtful(`${name}: rate limited, goes on ${relativeTime(waitingUntil)}`)];
  const reset = resetAt ? `, resets ${relativeTime(resetAt)}` : "";
  return ["Quota", remaining === null ? null : `${name}: ${remaining} of ${limit} requests left${reset}`];
}

function pauseFact({ credentials, kind, until, reason }: Api.Status["pausedCredentials"][number]): Fact {
  const what = kind === "login" ? "was rejected, next try" : "is at its usage limit, which ends";
  return ["Login", bad(`${credentials.join(", ")} ${what} ${relativeTime(until)}: ${reason}`)];
}

/** One line for all workflows that are held for the same reason. */
function restraintFacts(restraints: Api.Status["restraints"]): Fact[] {
  const reasonOf = ({ decision, reason }: Api.Restraint) =>
    decision === "usage_limit" ? "paused with the login" : reason;
  return [...Map.groupBy(restraints, reasonOf)].map(([reason, held]) => [
    "Held",
    doubtful(`${held.map(({ workflowId }) => workflowId).join(", ")}: ${reason}`),
  ]);
}

function needsAttention({ storage, counts, usage }: Api.Status, context: Context): string[] {
  const listed = (count: number, noun: string, ...args: string[]) =>
    count > 0 && `${counted(count, noun)}: ${commandLine(context, ...args)}`;
  return [
    !storage.writable && `The database cannot be written, so nothing starts: ${storage.error}`,
    listed(counts.activeBlocks, "retry block", "blocks"),
    listed(counts.failedActions, "failed action", "actions"),
    listed(usage.recoveryPending, "unrecovered run", "runs", "--status", "recovery_pending"),
    listed(counts.notifications.failed, "undelivered notification", "notifications", "--state", "failed"),
  ].filter((text) => text !== false);
}
