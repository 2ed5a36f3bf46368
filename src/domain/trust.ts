// Whether an item may start a run by itself. A worker obeys the item's text while it holds a write token, so an
// outsider's text needs an approval: a label, put on by someone with rights after the outsider's last change.
import type { Workflow } from "./config/types.ts";
import { evaluateFilter } from "./filter/evaluate.ts";
import { type Item, labelsOf } from "./item.ts";

/** Sources give times in whole seconds. A change in the same second as an approval may have come after it. */
const TIME_GRAIN_MS = 1_000;
/** How far the source's time of a label may be from ours for the hook that added it. */
const HOOK_TOLERANCE_MS = 120_000;
const CLOCK_SLACK_MS = 5_000;

export interface Person {
  /** `null`: a deleted account, or someone the source cannot name. */
  login: string | null;
  /** `ours` is one of the configured identities, whatever rights it has. */
  standing: "ours" | "write" | "triage" | "outsider";
}

/** The last time that a label was put on. */
export interface Labeling {
  label: string;
  by: Person;
  at: number;
}

export interface Edit {
  what: "title" | "body" | "head";
  by: Person;
  at: number;
}

/** The lists may be left empty when the author is trusted. `unknown` says why the facts cannot be had. */
export type TrustFacts = { author: Person; labelings: Labeling[]; edits: Edit[] } | { unknown: string };

/** A label that a hook added. */
export interface HookLabel {
  label: string;
  addedAt: number;
  /** When its run read the item: its approval covers the text as it was then. `null` if the run had no approval. */
  itemReadAt: number | null;
}

/** What the daemon and its workers may have done to an item under one of our identities. */
export interface OwnDoings {
  hookLabels: HookLabel[];
  /** When a worker held a token, if it worked on this item or on text that nobody had approved. */
  tokenSpans: [from: number, to: number][];
}

export type TrustDecision = { trusted: true } | { trusted: false; reason: string };

export function isTrustedAuthor({ login, standing }: Person, trustedAuthors: string[]): boolean {
  return standing === "ours" || standing === "write" || trustedAuthors.some((name) => same(name, login));
}

/** For an item that matches the workflow's filter, with the costly fields that the match needed. */
export function decideTrust(
  workflow: Pick<Workflow, "trust" | "filter">,
  item: Item,
  facts: TrustFacts,
  own: OwnDoings,
  now: number,
): TrustDecision {
  if (workflow.trust === "anyone") return { trusted: true };
  if ("unknown" in facts) {
    return untrusted(
      `It cannot be told who stands behind this item. ${facts.unknown} To run it now, start it by hand.`,
    );
  }
  const { authors } = workflow.trust;
  if (isTrustedAuthor(facts.author, authors)) return { trusted: true };

  const labels = labelsOf(item);
  const matchWith = (kept: string[]) =>
    evaluateFilter(workflow.filter, { ...item, fields: { ...item.fields, labels: kept } }, now);
  const outsider = `Its author, ${nameOf(facts.author)}, has no write access`;
  if (matchWith([]) !== false) {
    return untrusted(
      `${outsider}, and the filter needs no label by which a maintainer could approve it. ` +
        `Start it by hand, make the filter require a label, or name the author under the workflow's "trust".`,
    );
  }

  const outsiderEdits = editsByOutsiders(facts.edits, authors);
  const flaws = new Map(labels.map((label) => [label, flawOf(label, facts.labelings, outsiderEdits, own)]));
  const match = matchWith(labels);
  const matchesWith = (kept: string[]) => match !== false && matchWith(kept) === match;
  if (matchesWith(labels.filter((label) => flaws.get(label) === null))) return { trusted: true };

  // Leaves out each unapproved label that the match can do without, so as to name one that it cannot.
  let needed = labels;
  for (const label of labels.filter((name) => flaws.get(name) !== null)) {
    const without = needed.filter((name) => name !== label);
    if (matchesWith(without)) needed = without;
  }
  const label = needed.find((name) => flaws.get(name) !== null);
  if (label === undefined) return untrusted(`${outsider}, and it has no label that approves it. Start it by hand.`);
  return untrusted(
    `${outsider}, and ${flaws.get(label)}. To approve it, someone with triage rights or more reads it, ` +
      `then removes "${label}" and adds it again, or starts it by hand.`,
  );
}

/** A follow-up needs no label. It rests on the approval of the run before it, given at `approvedAt`. */
export function decideFollowUpTrust(authors: string[], facts: TrustFacts, approvedAt: number): TrustDecision {
  if ("unknown" in facts) return untrusted(`It cannot be told who stands behind this item. ${facts.unknown}`);
  if (isTrustedAuthor(facts.author, authors)) return { trusted: true };
  const edit = editsByOutsiders(facts.edits, authors).find(({ at }) => at + TIME_GRAIN_MS > approvedAt);
  if (!edit) return { trusted: true };
  return untrusted(
    `${changeOf(edit)} since it was approved, so feedback starts nothing. Read it, then start it by hand.`,
  );
}

function editsByOutsiders(edits: Edit[], authors: string[]): Edit[] {
  return edits.filter(({ by }) => by.standing === "outsider" && !isTrustedAuthor(by, authors));
}

function changeOf({ what, by }: Edit): string {
  const part = what === "head" ? "head commit" : what;
  return by.login === null ? `its ${part} may have changed` : `${by.login} changed its ${part}`;
}

/** Why a label is no approval of the item as it is now; `null` if it is one. */
function flawOf(label: string, labelings: Labeling[], outsiderEdits: Edit[], own: OwnDoings): string | null {
  const labeling = labelings.find((candidate) => same(candidate.label, label));
  if (!labeling) return `there is no record of who added the label "${label}"`;
  const { by, at } = labeling;
  const added = `the label "${label}" was added by ${nameOf(by)}`;
  if (by.standing === "outsider") return `${added}, who has no triage rights`;

  const approvedAt = by.standing === "ours" ? approvalByOurs(labeling, own) : at;
  if (approvedAt === null) return `${added}, one of the daemon's identities, but not in a hook of an approved run`;
  const edit = outsiderEdits.find((candidate) => candidate.at + TIME_GRAIN_MS > approvedAt);
  if (!edit) return null;
  return `${changeOf(edit)} after the approval that the label "${label}" stands for`;
}

/** The owner of a personal token also labels by hand, which shows in that the daemon cannot have done it. */
function approvalByOurs({ label, by, at }: Labeling, { hookLabels, tokenSpans }: OwnDoings): number | null {
  const hooks = hookLabels.filter(
    (hook) => same(hook.label, label) && Math.abs(hook.addedAt - at) <= HOOK_TOLERANCE_MS,
  );
  const approvals = hooks.flatMap((hook) => hook.itemReadAt ?? []);
  if (approvals.length > 0) return Math.max(...approvals);
  const mayBeAWorker = tokenSpans.some(([from, to]) => at >= from - CLOCK_SLACK_MS && at <= to + CLOCK_SLACK_MS);
  return by.login?.endsWith("[bot]") || hooks.length > 0 || mayBeAWorker ? null : at;
}

function untrusted(reason: string): TrustDecision {
  return { trusted: false, reason };
}

function nameOf(person: Person): string {
  return person.login ?? "a deleted account";
}

function same(a: string, b: string | null): boolean {
  return a.toLowerCase() === b?.toLowerCase();
}
