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
  const byEnds = Map.groupBy(transitions, ({ from, to }) => `${from} ${to}`);
  return [...byEnds.values()].flatMap((group) => {
    const { from, to } = group[0]!;
    if (to === null) return [];
    const inward = from === "" || to.startsWith(`${from}.`);
    return { from, to, inward, events: group.map(({ event }) => event), labels: labelsOf(group, transitions) };
  });
}

/** One label for each event. As in UML, a transition that needs no event shows only its guard. */
export function labelsOf(group: ChartTransition[], all: ChartTransition[]): string[] {
  return [...Map.groupBy(group, ({ event }) => event).values()].map((choices) => {
    const { from, event } = choices[0]!;
    const rivals = all.filter((it) => it.from === from && it.event === event).length - choices.length;
    if (rivals === 0 && choices.some(({ guard }) => guard === null)) return event;
    const condition = choices.map(({ guard }) => guard ?? "else").join(" or ");
    return event === "always" ? `[${condition}]` : `${event} [${condition}]`;
  });
}
