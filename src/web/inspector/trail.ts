// Finds on a chart the way that stored transitions describe.
import type { Api } from "../data/api.ts";
import type { DrawnArrow, DrawnChart } from "./drawing.ts";

export interface Trail {
  /** Leaf states. */
  active: string[];
  visited: string[];
  taken: Set<DrawnArrow>;
  /** The arrows of the last step. */
  latest: DrawnArrow[];
}

type Step = Pick<Api.Transition, "event" | "from" | "to">;

export const holds = (state: string, leaf: string) => state === "" || `${leaf}.`.startsWith(`${state}.`);

export function trailOf(chart: DrawnChart, steps: Step[], active = steps.at(-1)?.to ?? []): Trail {
  const arrows = steps.map((step) => arrowsOf(chart, step));
  return {
    active,
    visited: [...new Set(steps.flatMap(({ to }) => to))],
    taken: new Set(arrows.flat()),
    latest: arrows.at(-1) ?? [],
  };
}

/** For each state that was entered, the innermost arrow that leads there. A step that enters none is a loop. */
function arrowsOf({ drawing }: DrawnChart, { event, from, to }: Step): DrawnArrow[] {
  const possible = drawing.arrows
    .filter((arrow) => arrow.events.includes(event) && from.some((leaf) => holds(arrow.from, leaf)))
    .sort((a, b) => b.from.length - a.from.length || b.to.length - a.to.length);
  const entered = to.filter((leaf) => !from.includes(leaf));
  return (entered.length > 0 ? entered : to).flatMap((leaf) => possible.find((arrow) => holds(arrow.to, leaf)) ?? []);
}

/** A workflow's transitions are soon deleted, but a slot's decision is kept, and the chart's guards name its branch. */
export function stepOfSlot({ transitions }: Api.Chart, decision: string): Step | undefined {
  const branch = transitions.find(
    ({ event, guard }) => event === "slot.decided" && (guard?.split(/\W+/).includes(decision) ?? true),
  );
  return branch?.to ? { event: branch.event, from: [branch.from], to: [branch.to] } : undefined;
}
