// The invariants of running unattended: nothing starts by itself outside its hours, past its budget or during a pause.
import type { Row } from "../../src/domain/ports/store.ts";
import type { World } from "./world/world.ts";

interface Pause {
  workflowId: string;
  ofAgent: boolean;
  until: number;
}

/** Simulated hours and budget days are in UTC. */
export function restraintsHold(world: World): void {
  const { database, timeline } = world;
  const pauses = new Set<Pause>();
  const spending: { workflowId: string; at: string; costUsd: number | null }[] = [];
  const atReservation = new Map();

  world.on("reserving", (suffix) => {
    const facts = { config: world.daemon.config(), known: [...pauses], spent: [...spending], now: timeline.wall };
    atReservation.set(suffix, facts);
  });

  world.on("committed", (rows: Row[], newRunIds: string[]) => {
    for (const row of rows) {
      if (row.kind === "spend") spending.push(row.spend);
      if (row.kind === "event" && row.event.type === "run.waiting") {
        const { kind, until } = row.event.payload;
        const { workflowId } = database.runs.get(row.event.runId);
        pauses.add({ workflowId, ofAgent: kind === "login", until: Date.parse(until) });
      }
    }
    const wasResumed = rows.some((row) => row.kind === "transition" && row.transition.event === "resume.requested");
    for (const pause of pauses) if (wasResumed || pause.until <= timeline.wall) pauses.delete(pause);

    for (const { id, workflowId, triggerType } of newRunIds.map((each) => database.runs.get(each))) {
      if (triggerType === "manual" || triggerType === "unblock") continue;
      const { config, known, spent, now } = atReservation.get(id.slice(-8));
      const { activeHours, budget, execute } = config.workflows[workflowId];
      const time = new Date(now).toISOString();

      const hours = activeHours ?? config.activeHours;
      world.check(!hours || isWithin(hours, time.slice(11, 16)), () => `${id} started by itself outside its hours`);

      const today = spent.filter((each) => each.workflowId === workflowId && each.at >= time.slice(0, 10));
      const total = today.reduce((sum, { costUsd }) => sum + (costUsd ?? 0), 0);
      world.check(total < (budget.perDayUsd ?? Infinity), () => `${id} started by itself past its daily budget`);

      const isPaused = known.some((pause) => {
        return pauses.has(pause) && pause.workflowId === workflowId && pause.ofAgent === !!execute.agent;
      });
      world.check(!isPaused || database.wasDamaged("system"), () => `${id} started by itself on a paused credential`);
    }
  });
}

function isWithin(hours: { from: string; to: string }, time: string): boolean {
  const [from, to] = [hours.from, hours.to].map((text) => text.padStart(5, "0"));
  return from < to ? from <= time && time < to : from <= time || time < to;
}
