// Compares what the daemon says with what the workers and hooks really did.
import { commentsOn, notes } from "../e2e/workshop.ts";
import type { Project, RunningDaemon } from "../support/project.ts";
import { ENDINGS, type Job, outputOf } from "./jobs.ts";

export type Findings = Record<"lost" | "doubled" | "wrong statuses" | "broken logs", string[]>;

export async function audit(project: Project, daemon: RunningDaemon, jobs: Job[]): Promise<Findings> {
  const found: Findings = { lost: [], doubled: [], "wrong statuses": [], "broken logs": [] };
  const exactly = (wanted: number, what: string, count: number) => {
    if (count !== wanted) found[count < wanted ? "lost" : "doubled"].push(`${what}: ${count}, not ${wanted}`);
  };
  const once = (what: string, among: string[], text: string) =>
    exactly(1, what, among.filter((each) => each === text).length);
  const [workers, scripts, ticks] = ["workers", "scripts", "ticks"].map((file) => notes(project, file));

  for (const job of jobs) {
    const name = `item ${job.number}`;
    const { status, reason, hook } = ENDINGS[job.ending];
    const runs = await daemon.runs({ item: `items:${job.number}` });
    exactly(1, `${name}, runs`, runs.length);
    once(`${name}, workers`, workers, `${job.number}`);
    once(`${name}, hook scripts`, scripts, `${job.number} ${hook}`);
    if (runs.length === 0) continue;

    const run = await daemon.get(`/runs/${runs[0].id}`);
    const comments = commentsOn(project, job.number);
    for (const each of ["on_start", hook]) once(`${name}, ${each} comments`, comments, `${each} ${run.id}`);
    exactly(2, `${name}, worker events`, run.events.filter(({ type }) => type === "half").length);
    const labels = project.read(`items/${job.number}.md`).match(/\b(ready|working|done)\b/g);
    const told = [run.status, run.finalReason, run.completionHook, run.lifecycleStatus, labels].join(" / ");
    const wanted = [status, reason, hook, "succeeded", "done"].join(" / ");
    if (told !== wanted) found["wrong statuses"].push(`${name}, ${run.id}: ${told}, not ${wanted}`);
    for (const [stream, text] of Object.entries(outputOf(job))) {
      if ((await daemon.logOf(run.id, stream)) !== text) found["broken logs"].push(`${name}, ${run.id}: ${stream}`);
    }
  }

  const cronRuns = await allRuns(daemon, "tick");
  const slots = cronRuns.map((run) => run.scheduledFor);
  for (const run of cronRuns) {
    once(`slot ${run.scheduledFor}, runs`, slots, run.scheduledFor);
    once(`slot ${run.scheduledFor}, workers`, ticks, run.id);
    if (run.outcome !== "success") found["wrong statuses"].push(`${run.id}: ${run.status}, ${run.finalReason}`);
  }
  exactly(cronRuns.length, "cron workers", ticks.length);
  return found;
}

async function allRuns(daemon: RunningDaemon, workflow: string) {
  const runs = [];
  for (;;) {
    const page = await daemon.runs({ workflow, offset: String(runs.length) });
    if (page.length === 0) return runs;
    runs.push(...page);
  }
}
