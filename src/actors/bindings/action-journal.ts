// What each step of a hook chain writes into its run's action journal.
import { type ActionAttempt, type ActionRecord, iso } from "../../domain/records.ts";
import type { HookChainContext } from "../../machines/hook-chain.ts";
import { aboutRun } from "../books/outbox.ts";
import type { RunEntry } from "../books/run-book.ts";
import type { Core } from "../core.ts";
import type { Binding } from "../durable/binding.ts";
import { recordPullRequest } from "./checkout-and-delivery.ts";

/** A chain that resumes through a long outage makes attempts without end. */
const MOST_ATTEMPTS_KEPT = 50;

export function currentAction(core: Core, { runId, steps }: HookChainContext): { run: RunEntry; action: ActionRecord } {
  const run = core.runs.get(runId);
  return { run, action: run.action(steps[0]?.actionId ?? 0) };
}

export function changeAction(
  run: RunEntry,
  action: ActionRecord,
  changes: Partial<ActionRecord>,
  facts: object = {},
): void {
  run.patchAction(action, changes);
  const { id: actionId, hook, ordinal, type, name, status, externalKey } = action;
  run.note("lifecycle.action", {
    actionId,
    hook,
    ordinal,
    type,
    name,
    status,
    ...(externalKey && { externalKey }),
    ...facts,
  });
}

export function notifyOfFailure(core: Core, { record }: RunEntry, action: ActionRecord): void {
  const reason = action.lastError?.message;
  const stop = reason?.endsWith(".") ? "" : ".";
  const advice = action.halted ? `${stop} Retry it with: adispatch retry ${action.id}` : "";
  const text = `Action ${action.name} (${action.hook}) of ${record.workflowId} run ${record.id} failed: ${reason}${advice}`;
  core.notify("lifecycle_action_failed", text, { actionId: action.id, ...aboutRun(record), hook: action.hook, reason });
}

export function actionJournalOrders(core: Core): Binding<"hook-chain">["orders"] {
  function finishAttempt(action: ActionRecord, outcome: Partial<ActionAttempt>): void {
    Object.assign(action.attemptsDetail.at(-1) ?? {}, { finishedAt: iso(core.clock.now()) }, outcome);
  }

  return {
    recordAttempt({ context }) {
      const { run, action } = currentAction(core, context);
      // A chain that was rebuilt from the journal takes over the attempt that is under way.
      if (action.attemptsDetail.at(-1)?.finishedAt === null) {
        return run.patchAction(action, { status: "running", halted: false });
      }
      const attempt = action.attempts + 1;
      const detail: ActionAttempt = {
        id: core.store.nextId("attempt"),
        actionId: action.id,
        attempt,
        startedAt: iso(core.clock.now()),
        finishedAt: null,
        outcome: null,
        error: null,
        externalKey: null,
      };
      const attemptsDetail = [...action.attemptsDetail, detail].slice(-MOST_ATTEMPTS_KEPT);
      changeAction(run, action, { status: "running", halted: false, attempts: attempt, attemptsDetail }, { attempt });
    },

    recordSuccess({ context, event }) {
      if (event.type !== "action.succeeded") return;
      const { run, action } = currentAction(core, context);
      const { effect } = event;
      const externalKey = effect.comment?.id ?? effect.pullRequest?.number.toString() ?? null;
      finishAttempt(action, { outcome: "succeeded", externalKey });
      const facts = { attempt: action.attempts, ...(effect.comment?.reconciled && { details: { reconciled: true } }) };
      changeAction(run, action, { status: "succeeded", effect, externalKey, lastError: null }, facts);
      recordPullRequest(core, run, effect);
    },

    recordFailure({ context, event }, { next }) {
      const { run, action } = currentAction(core, context);
      const { error, wakeAt, resumes } = context;
      finishAttempt(action, { outcome: "failed", error });
      const changes = { lastError: error, effect: (event.type === "action.failed" && event.effect) || null };
      const facts = { attempt: action.attempts, error };
      if (next === "retry")
        return changeAction(run, action, changes, { ...facts, retryInMs: (wakeAt ?? 0) - event.at });
      // What a cancel cut short is no failure that anyone has to look into.
      const status = context.aborted ? "skipped" : "failed";
      changeAction(run, action, { ...changes, status, halted: next === "halt" }, facts);
      // An outage is told of once, not at each resumption that it defeats.
      if (next !== "go_on" && (resumes === 0 || error?.kind !== "outage")) notifyOfFailure(core, run, action);
    },

    recordRateLimit({ context, event }) {
      const { run, action } = currentAction(core, context);
      const facts = { attempt: action.attempts, error: context.error, retryInMs: (context.wakeAt ?? 0) - event.at };
      changeAction(run, action, { lastError: context.error }, facts);
    },

    recordSkip({ context }) {
      const { run, action } = currentAction(core, context);
      changeAction(run, action, { status: "skipped", halted: false });
    },

    skipTheRest({ context }) {
      const run = core.runs.get(context.runId);
      for (const action of context.steps.map((step) => run.action(step.actionId))) {
        if (["pending", "running"].includes(action.status)) changeAction(run, action, { status: "skipped" });
      }
    },
  };
}
