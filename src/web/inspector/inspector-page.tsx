import type { ComponentChildren } from "preact";
import { useLocation } from "preact-iso/router";
import { useState } from "preact/hooks";
import charts from "virtual:charts";
import { type Api, path } from "../data/api.ts";
import { pages } from "../data/pages.ts";
import { topics } from "../data/topics.ts";
import { useQuery } from "../data/use-query.ts";
import { useUrlState } from "../data/use-url-state.ts";
import { Loaded, Notice, useTitle } from "../ui/layout.tsx";
import { useFirings } from "../workflows/schedule.tsx";
import { ActorFacts, SlotStrip } from "./actor-facts.tsx";
import { ActorTree, type TreeActor } from "./actor-tree.tsx";
import { Canvas } from "./canvas.tsx";
import type { DrawnChart } from "./drawing.ts";
import { Scrubber } from "./scrubber.tsx";
import { stepOfSlot, trailOf } from "./trail.ts";
import "./inspector.css";

export function InspectorPage() {
  useTitle("Inspector");
  const { machine, actor: id = "system", slot } = useUrlState().query;
  const live = useQuery<Api.ActorList>("/actors", topics.planning).data?.actors ?? [];
  const detail = useQuery<Api.ActorDetail>(machine ? null : path`/actors/${id}`, topics.anything);
  const chart = charts.find(({ name }) => name === (machine ?? detail.data?.machine));
  const family = useRunFamily(/^(?:run|worker|hook-chain):([^:]+)/.exec(id)?.[1]);
  const actors = [...family, ...(detail.data ? [detail.data] : []), ...live];
  return (
    <div class="inspector">
      <nav class="tree" aria-label="Actors">
        <h2 class="subhead">Actors</h2>
        <ActorTree actors={actors} selected={machine ? null : id} />
      </nav>
      {machine && chart ? (
        <Stage chart={chart} title={`The ${chart.name} machine`}>
          <Canvas key={chart.name} chart={chart} trail={trailOf(chart, [])} />
        </Stage>
      ) : (
        <Loaded query={machine ? { data: null } : detail}>
          {(actor) =>
            actor && chart ? (
              <ActorView key={`${actor.id} ${slot}`} actor={actor} chart={chart} slot={slot} />
            ) : (
              <div class="padded">
                <Notice tone="bad">This page has no such chart. Reload it, or pick an actor.</Notice>
              </div>
            )
          }
        </Loaded>
      )}
    </div>
  );
}

/** A run's finished actors have left memory, but their transitions still name them. */
function useRunFamily(runId: string | undefined): TreeActor[] {
  const stored = useQuery<Api.TransitionList>(
    runId ? path`/runs/${runId}/transitions` : null,
    topics.run(runId ?? ""),
  ).data;
  const run = useQuery<Api.ActorDetail>(runId ? path`/actors/${`run:${runId}`}` : null, topics.config).data;
  if (!stored || !run) return [];
  return stored.transitions.map(({ actorId: id, machine, to: leaves }) => ({
    id,
    machine,
    leaves,
    runId: run.runId,
    parent: id === run.id ? run.parent : run.id,
  }));
}

function Stage({
  chart,
  title,
  children,
}: {
  chart: DrawnChart;
  title: ComponentChildren;
  children: ComponentChildren;
}) {
  return (
    <div class="stage">
      <header>
        <h1 class="grow clip">{title}</h1>
        <nav class="row" aria-label="Charts">
          {charts.map(({ name }) => (
            <a key={name} href={pages.machine(name)} aria-current={name === chart.name ? "true" : undefined}>
              {name}
            </a>
          ))}
        </nav>
      </header>
      {children}
    </div>
  );
}

function ActorView({ actor, chart, slot }: { actor: Api.ActorDetail; chart: DrawnChart; slot?: string }) {
  const [pinned, pin] = useState<number | null>(null);
  const { route } = useLocation();
  const { transitions, runId, context } = actor;
  const schedule = actor.machine === "workflow" ? (context.schedule as { timezone: string } | null) : null;
  const firings = useFirings(schedule && String(context.workflowId)).data?.firings ?? [];
  const firing = pinned === null && firings.find(({ scheduledFor }) => scheduledFor === slot);
  const branch = firing && stepOfSlot(chart, firing.decision);

  const index =
    pinned === null
      ? transitions.length - 1
      : Math.max(
          0,
          transitions.findIndex(({ id }) => id === pinned),
        );
  const trail = branch
    ? trailOf(chart, [branch])
    : trailOf(chart, transitions.slice(0, index + 1), pinned === null ? actor.leaves : undefined);
  const hasEnded = chart.states.some(
    ({ path, kind, parent }) => kind === "final" && parent === "" && actor.leaves.includes(path),
  );
  const choose = (id: number | null) => (id === null && slot ? route(pages.actor(actor.id)) : pin(id));
  return (
    <>
      <Stage
        chart={chart}
        title={
          runId ? (
            <a href={pages.run(runId)} title="Open the run">
              {actor.id}
            </a>
          ) : (
            actor.id
          )
        }
      >
        <Canvas chart={chart} trail={trail} />
        {schedule && (
          <SlotStrip
            actorId={actor.id}
            firings={firings}
            selected={firing ? slot : undefined}
            timezone={schedule.timezone}
          />
        )}
        <Scrubber
          transitions={transitions}
          index={index}
          hasEnded={hasEnded}
          choose={choose}
          isPinned={pinned !== null || !!branch}
        />
      </Stage>
      <section class="actor-facts" aria-label="State and context" tabIndex={0}>
        <ActorFacts chart={chart} actor={actor} active={trail.active} />
      </section>
    </>
  );
}
