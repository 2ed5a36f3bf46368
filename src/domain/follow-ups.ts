// Which of the things said on an item or its pull request call for another run.
import { lastOf } from "./clip.ts";
import type { Workflow } from "./config/types.ts";
import type { Item } from "./item.ts";
import type { Activity } from "./ports/forge.ts";
import { isTrustedAuthor } from "./trust.ts";

const MOST_IDS_KEPT = 200;
const LONGEST_TEXT = 100_000;

/** What a run has been told of. Ids, not times, since the source's clock is not ours. */
export interface ActivityCursor {
  seen: string[];
  /** Anything older is seen too. */
  floor: number;
}

/** A workflow's ear on an item that it has worked on. */
export interface Listening extends ActivityCursor {
  /** The run that a follow-up continues. */
  runId: string;
  /** Follow-ups since the last ordinary run. */
  count: number;
  /** When that run's worker began and ended. */
  worked: [number, number];
  exhausted: boolean;
}

export function cursorAfter(entries: Activity[]): ActivityCursor {
  const kept = entries.slice(-MOST_IDS_KEPT);
  return { seen: kept.map(({ id }) => id), floor: entries.length > kept.length ? (kept[0]?.at ?? 0) : 0 };
}

export function callsForFollowUp(
  workflow: Workflow,
  listening: Listening,
  entries: Activity[],
  workflowOfRun: (runId: string) => string | undefined,
): Activity[] {
  return entries.filter(({ id, kind, at, by, verdict, runId }) => {
    if (at < listening.floor || listening.seen.includes(id) || !workflow.followUp?.on.includes(kind)) return false;
    if (!by) return true;
    if (verdict === "approve") return false;
    if (runId) return kind === "review" && ![undefined, workflow.id].includes(workflowOfRun(runId));
    // Under a personal token, the worker's own `gh` comments bear its owner's name.
    const mayBeTheWorker =
      by.standing === "ours" && at >= listening.worked[0] - 1_000 && at < listening.worked[1] - 1_000;
    return !mayBeTheWorker && isTrustedSpeaker(workflow, by, false);
  });
}

/** A bot counts only if the workflow names it, or if it is ours and `includingOurs`. */
function isTrustedSpeaker({ trust }: Workflow, by: NonNullable<Activity["by"]>, includingOurs: boolean): boolean {
  const named = trust === "anyone" ? [] : trust.authors;
  if (by.standing === "ours" && by.isBot) return includingOurs;
  return isTrustedAuthor(by.isBot ? { ...by, standing: "outsider" } : by, named);
}

/** The value of `{item.comments}`. An item file has its comments in it, and only trusted people can write there. */
export function commentsText(workflow: Workflow, item: Item, entries: Activity[]): string {
  const inFile = (item.fields.comments ?? []) as { author: string; text: string }[];
  if (inFile.length > 0) return newestOf(inFile.map(({ author, text }) => `### ${author} wrote\n\n${text}`));
  return activityText(
    entries.filter(({ kind, by }) => kind === "comment" && by && isTrustedSpeaker(workflow, by, true)),
  );
}

/** For a prompt. */
export function activityText(entries: Activity[]): string {
  const parts = entries.map(({ kind, by, verdict, url, text }) => {
    const what = kind === "review" && verdict === "request_changes" ? "asked for changes" : `wrote a ${kind}`;
    return `### ${by ? `${by.login ?? "A deleted account"} ${what}` : "A check failed"} (${url})\n\n${text}`;
  });
  return newestOf(parts);
}

function newestOf(parts: string[]): string {
  return lastOf(parts.join("\n\n"), LONGEST_TEXT);
}
