import { type AnyActorRef, type AnyEventObject, type AnyStateMachine, fromCallback } from "xstate";
import { messageOf } from "../../domain/errors.ts";
import type { Clock } from "../../domain/ports/clock.ts";
import { type MachineName, machines } from "../../machines/catalog.ts";
import type { Binding, Task, Work } from "./binding.ts";
import type { Journal } from "./journal.ts";

/** What the wrappers need from whoever holds the actors. */
export interface Holder {
  clock: Clock;
  journal: Journal;
  markDirty(actorId: string): void;
  /** Runs `order` once the actor's current step is over. */
  queueOrder(actorId: string, order: () => void): void;
  fail(actorId: string, problem: string): void;
}

// Made once: the default reason captures a stack trace at every abort.
const STATE_LEFT = new Error("The state that began this work was left.");

export function bindMachine(name: MachineName, binding: Binding<MachineName>, holder: Holder): AnyStateMachine {
  const urgent: PropertyKey[] = binding.urgent ?? [];
  const effects = Object.entries(binding.effects as Record<string, Work<MachineName, unknown>>);
  const orders = Object.entries(binding.orders) as [string, (args: unknown, params: unknown) => void][];
  return (machines[name] as AnyStateMachine).provide({
    actors: {
      timer: timer(holder.clock),
      ...Object.fromEntries(effects.map(([key, work]) => [key, afterCommit(work, urgent.includes(key), holder)])),
    },
    actions: Object.fromEntries(
      orders.map(([key, order]) => [
        key,
        (args: { self: AnyActorRef }, params: unknown) => holder.queueOrder(args.self.id, () => order(args, params)),
      ]),
    ),
  });
}

function timer(clock: Clock) {
  return fromCallback<AnyEventObject, { until: number | null; send: string }>(({ input, sendBack }) => {
    if (input.until === null) return undefined;
    return clock.at(input.until, () => sendBack({ type: input.send, at: clock.now() }));
  });
}

/** Commit, then act. Every effect of every chart goes through here. */
function afterCommit(work: Work<MachineName, unknown>, urgent: boolean, holder: Holder) {
  return fromCallback<AnyEventObject, unknown>(({ input, self, sendBack }) => {
    const owner = self._parent as AnyActorRef;
    const abort = new AbortController();
    const task: Task<MachineName> = {
      signal: abort.signal,
      context: () => owner.getSnapshot().context,
      send: (event) => {
        if (!abort.signal.aborted) sendBack({ ...event, at: holder.clock.now() });
      },
    };

    async function run(committed: Promise<unknown>): Promise<void> {
      await committed;
      if (abort.signal.aborted) return;
      try {
        const outcome = await work(input, task);
        if (outcome) task.send(outcome);
      } catch (error) {
        if (abort.signal.aborted) return;
        const failure = { type: "effect.failed", problem: messageOf(error) } as const;
        if (owner.getSnapshot().can(failure)) task.send(failure);
        else holder.fail(owner.id, failure.problem);
      }
    }

    // XState starts an effect before subscribers hear of the transition, so the owner may not be marked yet.
    holder.markDirty(owner.id);
    void run(urgent ? holder.journal.attempted() : holder.journal.stored());
    return () => abort.abort(STATE_LEFT);
  });
}
