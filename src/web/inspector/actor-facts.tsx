import type { Api } from "../data/api.ts";
import { pages } from "../data/pages.ts";
import { asText, clock } from "../ui/format.ts";
import { Facts } from "../ui/layout.tsx";
import { StatePill } from "../ui/pill.tsx";
import { When } from "../ui/time.tsx";
import { holds } from "./trail.ts";

/** Contexts keep instants as epoch ms, and no count or duration is this large. */
const isInstant = (value: unknown): value is number => typeof value === "number" && value > 1e12 && value < 1e14;

function flatten(values: object, prefix = ""): [name: string, value: unknown][] {
  return Object.entries(values).flatMap(([name, value]) =>
    typeof value === "object" && value && Object.keys(value).length > 0
      ? flatten(value, `${prefix}${name}.`)
      : [[prefix + name, value]],
  );
}

export function ActorFacts({ chart, actor, active }: { chart: Api.Chart; actor: Api.ActorDetail; active: string[] }) {
  const descriptionOf = (leaf: string) =>
    chart.states.findLast((state) => state.description && holds(state.path, leaf))?.description;
  const shown = (value: unknown) => (
    <code class={value === null ? "muted" : ""}>{isInstant(value) ? clock(value, "full") : asText(value)}</code>
  );
  return (
    <>
      <h2 class="subhead">State</h2>
      <ul class="active-states">
        {active.map((leaf) => (
          <li key={leaf}>
            <span class="title">{leaf}</span>
            <p class="small muted">{descriptionOf(leaf)}</p>
          </li>
        ))}
      </ul>
      {actor.deadlines.length > 0 && (
        <>
          <h2 class="subhead">Deadlines</h2>
          <Facts facts={actor.deadlines.map(({ event, at }) => [event, <When at={at} />])} />
        </>
      )}
      <h2 class="subhead">Context now</h2>
      <Facts facts={flatten(actor.context).map(([name, value]) => [name, shown(value)])} />
    </>
  );
}

export function SlotStrip({
  actorId,
  firings,
  selected,
  timezone,
}: {
  actorId: string;
  firings: Api.Firing[];
  selected?: string;
  timezone: string;
}) {
  return (
    <nav class="slots" aria-label="Cron slots">
      <strong>Slots</strong>
      {firings.length === 0 && <span class="muted">None has come yet.</span>}
      {firings.map(({ scheduledFor, decision, reason }) => (
        <a
          key={scheduledFor}
          href={pages.actor(actorId, scheduledFor)}
          title={reason ?? undefined}
          aria-current={scheduledFor === selected ? "true" : undefined}
        >
          <span class="small">{clock(scheduledFor, "full", timezone)}</span>
          <StatePill state={decision} />
        </a>
      ))}
    </nav>
  );
}
