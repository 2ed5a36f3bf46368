import type * as Api from "../../domain/api/replies.ts";
import { connect, path, Unreachable } from "../client.ts";
import { EXIT, type Context, type Exit } from "../context.ts";
import { bad, doubtful, good, print, printFacts, report, tell, type Cell } from "../output.ts";
import { printTable } from "../table.ts";
import { counted, relativeTime } from "../words.ts";

type Options = Context & { local?: boolean };

export async function dryRun(options: Options, id: string): Exit {
  const plan = await fetchPlan(options, id);
  report(options, plan, printPlan);
  return sourceErrors(plan).length > 0 ? EXIT.failed : EXIT.ok;
}

async function fetchPlan({ local, ...context }: Options, id: string): Promise<Api.DryRun> {
  if (!local) {
    const client = await connect(context);
    try {
      return await client.post<Api.DryRun>(path`/workflows/${id}/dry-run`);
    } catch (error) {
      if (!(error instanceof Unreachable) || context.url) throw error;
      tell(`No daemon answers at ${client.url}, so this is a local dry run.`);
    }
  }
  const { configDir, dataDir } = context;
  return (await context.loadLocal()).dryRun({ configDir, dataDir }, id);
}

function sourceErrors({ source }: Api.DryRun): string[] {
  const bySource = source?.sources.filter(({ error }) => error).map(({ sourceId, error }) => `${sourceId}: ${error}`);
  return bySource?.length ? bySource : source?.error ? [source.error] : [];
}

function printPlan(plan: Api.DryRun): void {
  const { capacity, gate, source, cron, candidates, summary } = plan;
  const inUse = ({ active, max }: typeof capacity.global) => `${active}/${max}`;
  printFacts([
    ["Workflow", `${plan.workflowId} (${plan.trigger.type}${plan.enabled ? "" : ", disabled"})`],
    ["In use", `${inUse(capacity.workflow)} of its slots, ${inUse(capacity.global)} of all`],
    ["Held", gate.canStartAutomatically || !gate.reason ? null : doubtful(gate.reason)],
    ...plan.conditions.map((check): [string, Cell] => [
      "Condition",
      `${check.name ?? check.command}: ${check.value}${check.error ? ` (${check.error})` : ""}`,
    ]),
    ["Read", source && counted(source.polled, "item")],
    ...sourceErrors(plan).map((error): [string, Cell] => ["Error", bad(error)]),
    ["Schedule", cron && `${cron.cron} ${cron.timezone}`],
    ...(cron?.nextSlots ?? []).map((slot): [string, Cell] => ["Slot", `${slot} (${relativeTime(slot)})`]),
    ["Forecast", [cron?.nextSlotForecast, cron?.forecastReason].filter(Boolean).join(": ")],
    ...plan.notes.map((note): [string, Cell] => ["Note", note]),
  ]);
  if (candidates.length === 0) return;
  print("");
  printTable(
    ["item", "title", "priority", "decision", "reason"],
    candidates.map(({ itemKey, title, itemPriority, decision, reason }) => [
      itemKey,
      title,
      itemPriority,
      decision === "would_start" ? good(decision) : decision,
      reason ?? "",
    ]),
  );
  print(
    "",
    `${summary.wouldStart} would start, ${summary.pendingChecks} await checks, ${summary.notStartable} would not.`,
  );
}
