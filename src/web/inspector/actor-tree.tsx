import { Cpu, Inbox, Link, type LucideIcon, OctagonX, Play, Terminal, Workflow } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import type { Api } from "../data/api.ts";
import { pages } from "../data/pages.ts";
import { shortId } from "../ui/format.ts";
import { toneOf } from "../ui/pill.tsx";

export type TreeActor = Pick<Api.Actor, "id" | "machine" | "parent" | "runId" | "leaves">;

const CHILDREN_AT_ONCE = 30;
/** Siblings come in this order. */
const ICONS = new Map<string, LucideIcon>([
  ["system", Cpu],
  ["source", Inbox],
  ["workflow", Workflow],
  ["run", Play],
  ["worker", Terminal],
  ["hook-chain", Link],
  ["retry-block", OctagonX],
]);
const rankOf = ({ machine }: TreeActor) => [...ICONS.keys()].indexOf(machine);

/** An actor's id without what its place in the tree already says. */
function nameOf({ id, machine, runId }: TreeActor): string {
  if (machine === "run") return `run ${shortId(runId!)}`;
  const skipped = ["source", "workflow"].includes(machine) ? 1 : 2;
  return id.split(":").slice(skipped).join(":") || machine;
}

export function ActorTree({ actors, selected }: { actors: TreeActor[]; selected: string | null }) {
  const byId = new Map(actors.map((actor) => [actor.id, actor]));
  const sorted = [...byId.values()].sort((a, b) => rankOf(a) - rankOf(b) || (a.id < b.id ? -1 : 1));
  const children = Map.groupBy(sorted, ({ parent }) => (byId.has(parent!) ? parent : null));
  const lineage = new Set<string>();
  for (let id = selected; id; id = byId.get(id)?.parent ?? null) lineage.add(id);
  useEffect(
    () => document.querySelector(".tree [aria-current]")?.scrollIntoView({ block: "nearest" }),
    [selected, lineage.size],
  );
  return <Branch parent={null} tree={{ children, lineage, selected }} />;
}

interface Tree {
  children: Map<string | null, TreeActor[]>;
  /** The selected actor and its ancestors, which are always shown. */
  lineage: Set<string>;
  selected: string | null;
}

function Branch({ parent, tree }: { parent: string | null; tree: Tree }) {
  const [most, setMost] = useState(CHILDREN_AT_ONCE);
  const actors = tree.children.get(parent) ?? [];
  if (actors.length === 0) return null;
  const shown = actors.filter(({ id }, index) => index < most || tree.lineage.has(id));
  return (
    <ul>
      {shown.map((actor) => {
        const Icon = ICONS.get(actor.machine) ?? Cpu;
        // A run's top state is its status; for the others the innermost says most.
        const state = actor.leaves[0]?.split(".").at(actor.machine === "run" ? 0 : -1) ?? "";
        return (
          <li key={actor.id}>
            <a
              href={pages.actor(actor.id)}
              title={actor.id}
              aria-current={actor.id === tree.selected ? "page" : undefined}
            >
              <Icon size={13} />
              <span class="grow clip">{nameOf(actor)}</span>
              <span class={`small toned ${toneOf(state)}`}>{state}</span>
            </a>
            <Branch parent={actor.id} tree={tree} />
          </li>
        );
      })}
      {actors.length > shown.length && (
        <li>
          <button class="button plain" onClick={() => setMost(most * 4)}>
            {actors.length - shown.length} more
          </button>
        </li>
      )}
    </ul>
  );
}
