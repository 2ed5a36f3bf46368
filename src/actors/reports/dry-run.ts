import { posix } from "node:path";
import { outcomesOf } from "../../domain/agent-talk.ts";
import type * as Api from "../../domain/api/replies.ts";
import type { ContainerSettings, Workflow } from "../../domain/config/types.ts";
import type { CronTrigger } from "../../domain/cron-slots.ts";
import { slotsAfter } from "../../domain/cron.ts";
import { closingHookOf } from "../../domain/endings.ts";
import { messageOf } from "../../domain/errors.ts";
import type { Item } from "../../domain/item.ts";
import { iso } from "../../domain/records.ts";
import { type Core, globalLimit, settingsOf } from "../core.ts";
import { restraintOn } from "../planning/allowances.ts";
import { unevaluatedChecks } from "../planning/checks.ts";
import { gateReason } from "../planning/obstacles.ts";
import { rankByCostlyFields } from "../planning/pass.ts";
import { newLane } from "../planning/proposals.ts";
import { slotObstacle } from "../planning/slots.ts";
import { describeCandidate, describeRejects, MOST_CANDIDATES_SHOWN, sourcePoll, totalsOf } from "./diagnosis.ts";
import { forecast } from "./forecast.ts";

const SLOTS_SHOWN = 5;
const FIRINGS_SHOWN = 10;
const TECHNICAL_STATUSES = ["crashed", "start_error", "timed_out", "cancelled"] as const;

/** Reads the sources and says what would start. It changes nothing and runs no script. */
export async function dryRun(core: Core, workflow: Workflow): Promise<Api.DryRun> {
  const { trigger } = workflow;
  const { enabled, priority, maxConcurrent } = settingsOf(core, workflow);
  const items = trigger.type === "source" ? await rehearse(core, workflow) : null;
  const candidates = items?.candidates ?? [];
  const count = (decision: Api.Decision) => candidates.filter((candidate) => candidate.decision === decision).length;
  const [wouldStart, pendingChecks] = [count("would_start"), count("pending_checks")];
  const closed = gateReason(core) ?? restraintOn(core, workflow)?.reason ?? null;
  const notes = [
    !enabled && "The workflow is disabled, so it starts only by hand.",
    trigger.type === "manual" && "The workflow has a manual trigger, so it starts only by hand.",
    (pendingChecks > 0 || workflow.conditions.workflow.length > 0) &&
      "Conditions and shell filters are not run in a dry run.",
    wouldStart > 0 && core.lanes.size > 1 && "Other workflows may take the free slots first.",
    items && items.omitted > 0 && `${items.omitted} more items are not shown.`,
  ];
  return {
    workflowId: workflow.id,
    name: workflow.name,
    trigger,
    generatedAt: iso(core.clock.now()),
    enabled,
    workflowPriority: priority,
    capacity: {
      global: { active: core.ledger.slotsUsed(), max: globalLimit(core) },
      workflow: { active: core.ledger.slotsUsed(workflow.id), max: maxConcurrent },
    },
    gate: { canStartAutomatically: closed === null, reason: closed },
    conditions: unevaluatedChecks(workflow, "workflow"),
    source: items?.source ?? null,
    candidates,
    cron: trigger.type === "schedule" ? await forecastSlots(core, workflow, trigger) : null,
    notes: notes.filter((note) => typeof note === "string"),
    summary: {
      candidates: candidates.length,
      wouldStart,
      pendingChecks,
      notStartable: candidates.length - wouldStart - pendingChecks,
    },
    hooks: describeHooks(workflow),
    secrets: Object.keys(workflow.execute.secrets),
    ...(workflow.execute.container && { container: describeContainer(workflow.execute.container) }),
  };
}

async function rehearse(core: Core, workflow: Workflow) {
  const lane = newLane(core, workflow);
  const { signal } = new AbortController();
  const rejects: Item[] = [];
  const sources: Api.SourcePoll[] = [];
  for (const config of lane.sources) {
    try {
      const items = await core.openSource(config, core.config.identities).list(lane.query);
      for (const item of items) if (!lane.propose(item.key, item, core.clock.now())) rejects.push(item);
      sources.push(sourcePoll(lane, config.id, items.length, null));
    } catch (error) {
      sources.push(sourcePoll(lane, config.id, 0, messageOf(error)));
    }
  }

  if (lane.priorityGroups.length > 0) await rankByCostlyFields(core, lane, signal);
  const pretended = { total: 0, bySource: new Map() };
  const candidates: Api.Candidate[] = [];
  for (const candidate of [...lane.waiting()].slice(0, MOST_CANDIDATES_SHOWN)) {
    const verdict = await forecast({ core, lane, candidate, signal }, pretended);
    candidates.push(describeCandidate(core, lane, candidate, verdict));
  }
  candidates.push(...describeRejects(core, lane, rejects.slice(0, MOST_CANDIDATES_SHOWN - candidates.length)));
  const source = {
    sourceId: lane.sources[0]?.id ?? null,
    filter: workflow.filter,
    pushdown: lane.pushdown,
    sources,
    ...totalsOf(sources),
  };
  return { source, candidates, omitted: source.polled - candidates.length };
}

async function forecastSlots(core: Core, workflow: Workflow, schedule: CronTrigger): Promise<Api.DryRun["cron"]> {
  const nextSlots = slotsAfter(schedule, core.clock.now()).take(SLOTS_SHOWN).map(iso).toArray();
  const obstacle = slotObstacle(core, workflow);
  const ifClear = workflow.conditions.workflow.length > 0 ? "if its conditions say yes" : null;
  return {
    cron: schedule.cron,
    timezone: schedule.timezone,
    nextSlots,
    nextSlotForecast: obstacle?.decision ?? "started",
    forecastReason: obstacle?.reason ?? ifClear,
    recentFirings: await core.history.firings(workflow.id, FIRINGS_SHOWN),
    blockId: core.ledger.block(workflow.id, null)?.id ?? null,
  };
}

function describeContainer(settings: ContainerSettings): Api.DryRun["container"] {
  const { engine, image, pull, workdir, memoryBytes, cpus, pids, user, network } = settings;
  const mounts = settings.mounts.map(({ inWorkspace, source, target, readOnly }) => ({
    source: inWorkspace ? posix.join("{workspace.path}", source) : source,
    target,
    mode: readOnly ? ("ro" as const) : ("rw" as const),
  }));
  return { engine, image, pull, mounts, workdir, resources: { memoryBytes, cpus, pids }, user, network };
}

function describeHooks({ hooks }: Workflow): Api.DryRun["hooks"] {
  const defined = Object.keys(hooks);
  const technical = TECHNICAL_STATUSES.map((status) => {
    const hook = closingHookOf({ status, reason: "", counted: false }, defined);
    return [status, defined.includes(hook) ? hook : null];
  });
  return { onResult: outcomesOf(defined), technical: Object.fromEntries(technical) };
}
