// The building blocks that the charts share. A chart only declares its effects and orders; src/actors binds them.
import { type CallbackActorLogic, type EventObject, fromCallback } from "xstate";

/** Every event carries the time at which it was sent, so that no chart reads a clock. */
export type Stamped<Event extends EventObject> = (Event | Restored | EffectFailed) & { at: number };

/** Sent right after a snapshot was restored, before any of its effects has run again. */
type Restored = { type: "restored" };

/** An effect threw. A chart that does not expect it fails, and its supervisor steps in. */
type EffectFailed = { type: "effect.failed"; problem: string };

export type Effect<Input> = CallbackActorLogic<EventObject, Input>;

function unbound(): never {
  throw new Error("This chart is used without its binding.");
}

/** I/O that starts once the state that invokes it is committed, answers with an event, and is safe to repeat. */
export function effect<Input = undefined>(): Effect<Input> {
  return fromCallback<EventObject, Input>(unbound);
}

/** Sends `send` once the wall clock reaches `until`; never, if that is `null`. Unlike `after`, it survives a restart. */
export const timer = effect<{ until: number | null; send: string }>();

/** Bookkeeping and messages to other actors. It does no I/O and is committed with the transition that gave it. */
export function order<Params = undefined>(): (args: unknown, params: Params) => void {
  return unbound;
}
