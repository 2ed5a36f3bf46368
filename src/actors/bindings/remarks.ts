// Comments and reviews: the actions that must not be sent twice, and so carry a marker.
import { commentMarker, keyMarker } from "../../domain/comment.ts";
import { SourceError } from "../../domain/errors.ts";
import type { PostedComment } from "../../domain/ports/source.ts";
import type { ActionRecord } from "../../domain/records.ts";
import { renderTemplate } from "../../domain/template.ts";
import type { RunEntry } from "../books/run-book.ts";
import type { Core } from "../core.ts";
import { pullRequestOf } from "../planning/follow-ups.ts";
import { forgeOf } from "./checkout-and-delivery.ts";
import { actionValues, freshItem, headShaOf, openSubject } from "./subject.ts";

export async function findRemark(
  core: Core,
  run: RunEntry,
  action: ActionRecord,
  signal: AbortSignal,
): Promise<PostedComment | null> {
  const { config, marker, options } = remarkOf(run, action, signal);
  const { item, tracker } = openSubject(core, run);
  if (config.type === "source.comment") return tracker.findComment(item.id, marker, options);
  return forgeOf(core, run).findReview(await reviewedNumber(core, run, signal), marker, options);
}

/** `null` for a comment with nothing to say, such as `{result.message}` of a run that gave none. */
export async function postRemark(
  core: Core,
  run: RunEntry,
  action: ActionRecord,
  signal: AbortSignal,
): Promise<PostedComment | null> {
  const { config, marker, options } = remarkOf(run, action, signal);
  const { item, tracker } = openSubject(core, run);
  const text = renderTemplate(config.message, await actionValues(core, run, action, signal));
  if (config.type === "source.comment") {
    if (text.trim() === "") return null;
    const keyed = config.key ? { keyMarker: keyMarker(run.record.workflowId, config.key) } : {};
    signal.throwIfAborted();
    return tracker.postComment(item.id, text, marker, { ...options, ...keyed });
  }
  const number = await reviewedNumber(core, run, signal);
  const headSha = headShaOf(item);
  signal.throwIfAborted();
  return forgeOf(core, run).postReview(number, { verdict: config.verdict, text, headSha }, marker, options);
}

function remarkOf(run: RunEntry, { id, runId, name, config }: ActionRecord, signal: AbortSignal) {
  if (!("message" in config)) throw new Error(`Action ${name} is neither a comment nor a review.`);
  const identity = config.identity ?? run.definition.workflow.identity;
  return { config, marker: commentMarker(runId, id), options: { identity, signal, urgent: true } };
}

/** On an issue, the review goes to the pull request that closes it. */
async function reviewedNumber(core: Core, run: RunEntry, signal: AbortSignal): Promise<number> {
  const { item } = openSubject(core, run);
  const number =
    pullRequestOf(run.record, item) ??
    pullRequestOf(undefined, (await freshItem(core, run, ["work_pr"], signal)) ?? item);
  if (number === null) throw new SourceError("not_found", `${item.key} has no open pull request to review.`);
  return number;
}
