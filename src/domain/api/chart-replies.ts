import { type } from "arktype";
import { details, text } from "./shared-shapes.ts";

export const ChartState = type({
  /** Dotted, from the top of the chart. The chart itself has the path "". */
  path: "string",
  name: "string",
  parent: text,
  kind: "'atomic' | 'compound' | 'parallel' | 'final' | 'history'",
  initial: "boolean",
  description: text,
  /** What runs while the state is active. */
  effects: "string[]",
});
export type ChartState = typeof ChartState.infer;

export const ChartTransition = type({
  from: "string",
  /** `null`: the event is handled without leaving the state. */
  to: text,
  /** `always` needs no event. */
  event: "string",
  /** Such as `hasItem and not endedAs(completed)`. */
  guard: text,
  actions: "string[]",
});
export type ChartTransition = typeof ChartTransition.infer;

/** Parents come before their children, and transitions in the order in which they are tried. */
export const Chart = type({ name: "string", states: ChartState.array(), transitions: ChartTransition.array() });
export type Chart = typeof Chart.infer;

export const ChartList = type({ machines: Chart.array() });
export type ChartList = typeof ChartList.infer;

export const Transition = type({
  id: "number",
  actorId: "string",
  machine: "string",
  runId: text,
  event: "string",
  from: "string[]",
  to: "string[]",
  at: "string",
});
export type Transition = typeof Transition.infer;

export const TransitionList = type({ transitions: Transition.array() });
export type TransitionList = typeof TransitionList.infer;

export const Actor = type({
  id: "string",
  machine: "string",
  parent: text,
  runId: text,
  /** XState's state value: a name, or an object for nested states. */
  state: "string | object",
  /** The active leaf states, as dotted paths. */
  leaves: "string[]",
});
export type Actor = typeof Actor.infer;

export const ActorList = type({ actors: Actor.array() });
export type ActorList = typeof ActorList.infer;

export const ActorDetail = Actor.merge({
  context: details,
  /** The timers that are set, and the event that each will send. */
  deadlines: type({ event: "string", at: "string" }).array(),
  /** The newest, oldest first. */
  transitions: Transition.array(),
});
export type ActorDetail = typeof ActorDetail.infer;
