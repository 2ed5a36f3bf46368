import type * as Api from "../../domain/api/replies.ts";
import { DAY } from "../../domain/duration.ts";
import type { History } from "../../domain/ports/history.ts";
import { iso } from "../../domain/records.ts";
import { budgetDay, budgetZone } from "../../domain/restraints.ts";
import { failureReason, SPEND_DAYS, spentInAll } from "../../domain/summary.ts";
import { offsetAt } from "../../domain/time-zone.ts";
import { invalidRequest } from "./input.ts";
import { route } from "./route.ts";
import { toRun } from "./run-shapes.ts";

const RUNS_LISTED = 100;

async function summary(history: History, since: number, now: number): Promise<Api.Summary> {
  const opened = await history.notableRuns("opened", since, RUNS_LISTED);
  const asking = await history.runs({ question: true, limit: RUNS_LISTED, offset: 0 });
  const failed = await history.notableRuns("failed", since, RUNS_LISTED);
  const failures: Api.Summary["failures"]["runs"] = [];
  for (const run of failed.runs) {
    const actions = run.lifecycleStatus === "failed" ? await history.actions(run.id) : [];
    failures.push({ ...toRun(run), reason: failureReason(run, actions) });
  }
  return {
    since: iso(since),
    until: iso(now),
    pullRequests: { total: opened.total, runs: opened.runs.map(toRun) },
    questions: { total: asking.total, runs: asking.runs.map(toRun) },
    failures: { total: failed.total, runs: failures },
    spend: spentInAll(await history.spend({ from: since, to: now + 1 })),
  };
}

export const summaryRoutes = [
  route({
    method: "GET",
    path: "/api/v1/summary",
    role: "viewer",
    query: "SummaryQuery",
    reply: "Summary",
    handle({ history }, { query: { since = DAY / 2 } }) {
      const now = Date.now();
      const start = typeof since === "number" ? now - since : Date.parse(since);
      if (start <= now && start >= now - SPEND_DAYS * DAY) return summary(history, start, now);
      throw invalidRequest([{ path: "since", message: `must be within the last ${SPEND_DAYS} days` }]);
    },
  }),
  route({
    method: "GET",
    path: "/api/v1/spend",
    role: "viewer",
    query: "SpendQuery",
    reply: "Spend",
    async handle({ daemon, history }, { query: { days: wanted = 7, workflow: workflowId, item: itemKey } }) {
      const config = daemon.config();
      const timezone = budgetZone(config);
      const days: Api.Spend["days"] = [];
      for (let within = Date.now(); days.length < wanted;) {
        const { start, end } = budgetDay(config, within);
        const spent = spentInAll(await history.spend({ from: start, to: end, workflowId, itemKey }));
        days.push({ day: iso(start + offsetAt(timezone, start)).slice(0, 10), start: iso(start), ...spent });
        within = start - 1;
      }
      // A workflow that is gone from the config has still spent what it spent.
      const capped = workflowId === undefined ? config : config.workflows[workflowId];
      const perDayUsd = itemKey === undefined ? (capped?.budget?.perDayUsd ?? null) : null;
      return { timezone, perDayUsd, total: spentInAll(days.flatMap((day) => day.workflows)), days };
    },
  }),
];
