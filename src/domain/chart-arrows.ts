import type { Chart, ChartTransition } from "./api/replies.ts";

/** What is drawn for all the transitions between two states. */
export interface Arrow {
  from: string;
  to: string;
  /** It leads from a state into one of its own, so it is drawn from an "any state" mark inside. */
  inward: boolean;
  events: string[];
  labels: string[];
}

export function arrowsOf({ transitions }: Chart): Arrow[] {
  const arrows = new Map<string, Arrow>();
  for (const transition of transitions) {
    const { from, to } = transition;
    if (to === null) continue;
    const inward = from === "" || to.startsWith(`${from}.`);
    const arrow = arrows.get(`${from} ${to}`) ?? { from, to, inward, events: [], labels: [] };
    arrow.events.push(transition.event);
    arrow.labels.push(labelOf(transition));
    arrows.set(`${from} ${to}`, arrow);
  }
  return [...arrows.values()];
}

/** As in UML, a transition that needs no event shows only its guard. */
export function labelOf({ event, guard, fallback }: ChartTransition): string {
  const condition = fallback ? "else" : guard;
  if (condition === null) return event;
  return event === "always" ? `[${condition}]` : `${event} [${condition}]`;
}
