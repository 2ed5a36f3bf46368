// A run's checkout, and the pull request that comes of it.
import { commentMarker } from "../../domain/comment.ts";
import type { Action } from "../../domain/config/types.ts";
import { messageOf, SourceError } from "../../domain/errors.ts";
import type { GitPlace } from "../../domain/ports/checkouts.ts";
import type { Forge } from "../../domain/ports/forge.ts";
import type { ActionEffect } from "../../domain/records.ts";
import type { TemplateValues } from "../../domain/template-values.ts";
import { renderTemplate } from "../../domain/template.ts";
import { aboutRun } from "../books/outbox.ts";
import type { RunEntry } from "../books/run-book.ts";
import type { Core } from "../core.ts";
import type { EventOf } from "../durable/binding.ts";
import { headShaOf, isSourceTrouble, openSource, subjectOf, valuesOf } from "./subject.ts";

export function forgeOf(core: Core, run: RunEntry): Forge {
  const { forge } = openSource(core, run);
  if (!forge) throw new SourceError("invalid", `Source ${run.record.sourceId} has no git repository.`);
  return forge;
}

export async function checkOut(core: Core, run: RunEntry, signal: AbortSignal): Promise<EventOf<"run">> {
  const { id: runId, workspacePath: path, continues } = run.record;
  const { identity, execute } = run.definition.workflow;
  try {
    if (path === null) throw new Error("it has no workspace");
    if (run.document("checkout")) return { type: "checkout.made" };
    const forge = forgeOf(core, run);
    const options = { identity, signal, urgent: true };
    const [place, remote, author] = await Promise.all([
      placeOf(core, run, forge, signal),
      forge.remote(options),
      forge.commitAuthor(options),
    ]);
    const request = {
      ...place,
      runId,
      path,
      remote,
      author,
      continues: continues !== null,
      baseAgentSettings: !!execute.agent,
    };
    signal.throwIfAborted();
    const checkout = await core.checkouts.checkOut(request, signal);
    signal.throwIfAborted();
    run.attach("checkout", checkout);
    run.note("run.checkout", { branch: checkout.branch, base: checkout.base, commit: checkout.startSha });
    return { type: "checkout.made" };
  } catch (error) {
    return { type: "checkout.failed", problem: messageOf(error), outage: isSourceTrouble(error) };
  }
}

export async function deliverWork(
  core: Core,
  run: RunEntry,
  action: Extract<Action, { type: "source.pull_request" }>,
  values: TemplateValues,
  signal: AbortSignal,
): Promise<ActionEffect> {
  const { id: runId, workspacePath: path } = run.record;
  const checkout = run.document("checkout");
  if (!checkout || path === null) return { unchanged: true };
  const forge = forgeOf(core, run);
  const options = { identity: action.identity ?? run.definition.workflow.identity, signal };
  const title = renderTemplate(action.title, values).replace(/\s+/g, " ").trim() || checkout.branch;
  const [remote, author] = await Promise.all([forge.remote(options), forge.commitAuthor(options)]);
  const { headSha, differsFromBase, addedCommits } = await core.checkouts.deliver(
    { runId, path, remote, author, checkout, message: title },
    signal,
  );
  if (!differsFromBase) return { unchanged: true };

  const item = subjectOf(run)?.item;
  // A pull request that is itself the item is someone else's to describe.
  const pullRequest =
    item?.type === "pull_request"
      ? { number: Number(item.id), url: item.url, created: false }
      : await forge.upsertPullRequest(
          {
            ...action,
            title,
            body: renderTemplate(action.body, values),
            branch: checkout.branch,
            base: checkout.base,
            closes: item?.id ?? null,
            marker: commentMarker(runId, 0),
          },
          options,
        );
  return { pullRequest: { ...pullRequest, headSha }, unchanged: !pullRequest.created && !addedCommits };
}

export function recordPullRequest(core: Core, run: RunEntry, { pullRequest, unchanged }: ActionEffect): void {
  if (!pullRequest) return;
  // A second delivery by the same run finds its own marker again.
  if (run.record.pullRequest?.status === "opened" && run.record.pullRequest.number === pullRequest.number) return;
  const { number, url, created } = pullRequest;
  run.patch({ pullRequest: { number, url, status: created ? "opened" : unchanged ? "unchanged" : "updated" } });
  if (!created) return;
  const { workflowId, sourceItemKey: itemKey } = run.record;
  const text = `${workflowId} opened ${url}${itemKey ? ` for ${itemKey}` : ""}`;
  core.notify("pull_request_opened", text, { ...aboutRun(run.record), pullRequest: { number, url } });
}

async function placeOf(core: Core, run: RunEntry, forge: Forge, signal: AbortSignal): Promise<GitPlace> {
  const item = subjectOf(run)?.item;
  if (item?.type === "pull_request") {
    const headSha = headShaOf(item);
    if (headSha === null) throw new SourceError("outage", `The head commit of ${item.key} could not be read.`);
    const { branch, base, isFork } = await forge.pullRequestHead(item.id, { signal, urgent: true });
    return { branch, base, pullRequest: { number: Number(item.id), headSha, isFork } };
  }
  const { ref = null, branch = "" } = run.definition.workflow.execute.checkout ?? {};
  const values = valuesOf(core, run);
  // A follow-up stays on its branch, even if what the name was made of has changed.
  const earlier = run.record.continues === null ? null : core.runs.find(run.record.continues)?.document("checkout");
  const base = earlier?.base ?? ((ref && renderTemplate(ref, values)) || null);
  return { branch: earlier?.branch ?? renderTemplate(branch, values), base, pullRequest: null };
}
