import type * as Api from "../../domain/api/replies.ts";
import { messageOf, Refusal } from "../../domain/errors.ts";
import { resolveItemRef } from "../../domain/item-ref.ts";
import { type Item, itemKey, labelsOf } from "../../domain/item.ts";
import { neededSources } from "../../domain/needed-sources.ts";
import { type Core, settingsOf } from "../core.ts";
import { followUpLimit } from "../planning/follow-ups.ts";
import type { Lane } from "../planning/lane.ts";
import { itemHold } from "../planning/obstacles.ts";
import { lanesOn, newLane } from "../planning/proposals.ts";
import { describeCandidate, describeRejects } from "./diagnosis.ts";
import { forecast } from "./forecast.ts";

const DECISIONS_SHOWN = 100;

/** Reads the item by itself, so it also answers for one that no listing holds. */
export async function why(core: Core, ref: string): Promise<Api.Why> {
  const needed = neededSources(core.config, (workflow) => settingsOf(core, workflow).enabled);
  const { sourceId, itemId } = resolveItemRef(ref, Object.values(core.config.sources), needed);
  const key = itemKey(sourceId, itemId);
  const history = await core.history.decisions(key, DECISIONS_SHOWN);
  const unanswered = { itemKey: key, item: null, workflows: [], history };
  let item: Item | null | undefined;
  try {
    item = await core.shelves.get(sourceId)?.source.get(itemId, { urgent: true });
  } catch (error) {
    return { ...unanswered, error: `Source ${sourceId} could not be read: ${messageOf(error)}` };
  }
  if (!item) {
    const error = `There is no item ${key}, or its source cannot see it.`;
    if (history.length === 0) throw new Refusal("not_found", error);
    return { ...unanswered, error };
  }

  const workflows: Api.Candidate[] = [];
  for (const lane of lanesOn(core, sourceId))
    workflows.push(withListening(core, lane, await explain(core, lane, item)));
  const state = typeof item.fields.state === "string" ? item.fields.state : null;
  return {
    ...unanswered,
    item: { title: item.title, url: item.url, state, labels: labelsOf(item) },
    error: null,
    workflows,
  };
}

/** An item that does not match, or rests, may still start on feedback. */
function withListening(core: Core, { workflow }: Lane, candidate: Api.Candidate): Api.Candidate {
  const { itemKey: key, decision, reason } = candidate;
  const listening = core.ledger.standing(workflow.id, key)?.listening;
  if (!listening || !workflow.followUp || (decision !== "filtered" && decision !== "already_handled")) return candidate;
  const { on, max } = workflow.followUp;
  const ear = `it listens for follow-ups on ${on.join(", ")} (${listening.count} of ${max} used)`;
  return { ...candidate, reason: `${reason}; ${ear}` };
}

async function explain(core: Core, live: Lane, item: Item): Promise<Api.Candidate> {
  const lane = newLane(core, live.workflow);
  if (live.followUps.has(item.key)) lane.followUps.set(item.key, item);
  lane.propose(item.key, item, core.clock.now());
  const candidate = lane.candidates.get(item.key);
  // Its own hooks have often taken the label off an item that is running or blocked, and that is not the reason.
  const hold = itemHold(core, lane.workflow, item);
  const isOwnHold = hold && (hold.decision === "blocked" || core.ledger.lockHolder(lane.workflow.id, item.key));
  const planned = live.candidates.get(item.key);
  if (!candidate) {
    const [reject] = describeRejects(core, lane, [item]) as [Api.Candidate];
    return { ...reject, ...(isOwnHold ? hold : followUpLimit(core, lane.workflow, item.key)) };
  }
  const examination = { core, lane, candidate, signal: new AbortController().signal };
  const verdict = isOwnHold ? hold : await forecast(examination, { total: 0, bySource: new Map() });
  // Only the planner runs scripts, so its answer stands for as long as the item is as it saw it.
  const scriptsSaid =
    planned?.item.updatedAt === item.updatedAt && /^(shell_filter|condition)_/.test(planned.verdict?.decision ?? "");
  if (verdict.decision === "pending_checks" && scriptsSaid && planned.verdict) {
    return describeCandidate(core, lane, planned, planned.verdict);
  }
  return describeCandidate(core, lane, candidate, verdict);
}
