import type { ContextFrom, EventFromLogic, InputFrom, SnapshotFrom, AnyActorLogic } from "xstate";
import type { MachineName, machines } from "../../machines/catalog.ts";

type Machine<Name extends MachineName> = (typeof machines)[Name];
type Implementations<Name extends MachineName> = Parameters<Machine<Name>["provide"]>[0];
type Effects<Name extends MachineName> = Required<NonNullable<Implementations<Name>["actors"]>>;
type Unstamped<Event> = Event extends unknown ? Omit<Event, "at"> : never;

export type EventOf<Name extends MachineName> = Unstamped<EventFromLogic<Machine<Name>>>;
export type InputOf<Name extends MachineName> = InputFrom<Machine<Name>>;
export type ContextOf<Name extends MachineName> = ContextFrom<Machine<Name>>;
export type SnapshotOf<Name extends MachineName> = SnapshotFrom<Machine<Name>>;

export interface Task<Name extends MachineName> {
  /** Aborted when the state that invoked the effect is left. */
  signal: AbortSignal;
  /** The owner's context as it is now. The input is as it was when the state was entered. */
  context(): ContextOf<Name>;
  /** Tells the owner something at once, in the caller's turn. */
  send(event: EventOf<Name>): void;
}

export type Work<Name extends MachineName, Input> = (
  input: Input,
  task: Task<Name>,
) => Promise<EventOf<Name> | undefined | void>;

/** What a chart's effects and orders really do. */
export interface Binding<Name extends MachineName> {
  effects: {
    [Key in Exclude<keyof Effects<Name>, "timer">]: Work<Name, InputFrom<Effects<Name>[Key] & AnyActorLogic>>;
  };
  /** The effects that go ahead when their commit fails, because holding them back would do more harm. */
  urgent?: (keyof Effects<Name>)[];
  /** They run in order, right after the transition that gave them and in the same commit. */
  orders: NonNullable<Implementations<Name>["actions"]>;
  /** Keeps in-memory indexes in step. Called before the orders, and after a restore. */
  onChange?(snapshot: SnapshotOf<Name>): void;
  /** Whether it has nothing to do until it is sent an event. It then leaves memory, as a finished actor does. */
  sleeps?(snapshot: SnapshotOf<Name>): boolean;
  /** When a sleeping actor has nothing left to remember. */
  expiresAt?(snapshot: SnapshotOf<Name>): number | null;
}

export type Bindings = { [Name in MachineName]: Binding<Name> };
