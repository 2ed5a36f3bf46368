import { useState } from "preact/hooks";
import { type DrawnArrow, type Drawing, type DrawnState, headingOf, type Point, TYPE } from "./drawing.ts";
import { holds, type Trail } from "./trail.ts";
import "./chart.css";

const CORNER = 7;

/** From the least prominent to the most, which is also the order in which they are painted. */
const LOOKS = ["idle", "open", "taken", "latest", "pointed"] as const;

export function ChartPicture({ drawing, trail }: { drawing: Drawing; trail: Trail }) {
  const [pointed, setPointed] = useState<DrawnArrow[]>([]);
  const pointing = (arrows: DrawnArrow[]) => ({
    onPointerEnter: () => setPointed(arrows),
    onPointerLeave: () => setPointed([]),
  });

  function lookOf(arrow: DrawnArrow): (typeof LOOKS)[number] {
    if (pointed.includes(arrow)) return "pointed";
    if (trail.taken.has(arrow)) return trail.latest.includes(arrow) ? "latest" : "taken";
    return trail.active.length === 0 || trail.active.some((leaf) => holds(arrow.from, leaf)) ? "open" : "idle";
  }

  const stateOf = (state: DrawnState) => {
    const among = (leaves: string[]) => leaves.some((leaf) => holds(state.path, leaf));
    const look = among(trail.active) ? "current" : among(trail.visited) ? "visited" : "";
    const shade = state.path.split(".").length % 2 === 0 ? "inner" : "";
    return { class: `state ${state.kind} ${look} ${shade}`, transform: `translate(${state.x} ${state.y})` };
  };

  return (
    <>
      {drawing.states.filter(isGroup).map((state) => (
        <g {...stateOf(state)}>
          <rect class="body" width={state.width} height={state.height} rx={8} />
        </g>
      ))}
      {drawing.anyStates.map(({ x, y, width, height }) => (
        <g class="any-state">
          <rect x={x} y={y} width={width} height={height} rx={height / 2} />
          <text x={x + width / 2} y={y + 15}>
            any state
          </text>
        </g>
      ))}
      {drawing.arrows
        .toSorted((a, b) => LOOKS.indexOf(lookOf(a)) - LOOKS.indexOf(lookOf(b)))
        .map((arrow) => (
          <g class={`arrow ${lookOf(arrow)}`} data-from={arrow.from} data-to={arrow.to}>
            <path d={roundedLine(arrow.points)} />
            <polygon points="0,0 -7,-3.5 -7,3.5" transform={placeOfHead(arrow.points)} />
          </g>
        ))}
      {drawing.states.map((state) => (
        <g
          {...stateOf(state)}
          data-state={state.path}
          {...pointing(drawing.arrows.filter(({ from }) => from === state.path))}
        >
          <State state={state} />
        </g>
      ))}
      {drawing.arrows.map((arrow) => (
        <g class={`label ${lookOf(arrow)}`} {...pointing([arrow])}>
          <Label arrow={arrow} />
        </g>
      ))}
    </>
  );
}

const isGroup = ({ kind }: DrawnState) => kind === "compound" || kind === "parallel";

function State({ state }: { state: DrawnState }) {
  const { path, name, kind, initial, description, notes, width, height } = state;
  return (
    <>
      <title>{description ? `${path}: ${description}` : path}</title>
      {/* A group's body lies below the arrows, and its plate keeps them out of its heading. */}
      {isGroup(state) ? (
        <rect class="plate" x={6} y={5} width={headingOf(state).width - 12} height={headingOf(state).height - 9} />
      ) : (
        <rect class="body" width={width} height={height} rx={8} />
      )}
      {kind === "final" && <rect class="body ring" x={3} y={3} width={width - 6} height={height - 6} rx={5} />}
      {initial && <circle cx={TYPE.inset + 4} cy={15.5} r={3.5} />}
      <text class="name" x={TYPE.inset + (initial ? 13 : 0)} y={20}>
        {name}
      </text>
      {notes.map((note, index) => (
        <text class="note" x={TYPE.inset} y={TYPE.headHeight + 7 + index * TYPE.lineHeight}>
          {note}
        </text>
      ))}
    </>
  );
}

function Label({ arrow: { from, to, label } }: { arrow: DrawnArrow }) {
  const { x, y, width, height, lines } = label;
  const isGuard = (index: number) => {
    const before = lines.slice(0, index).join("");
    return lines[index]!.startsWith("[") || before.lastIndexOf("[") > before.lastIndexOf("]");
  };
  return (
    <>
      <title>{`${from || "any state"} → ${to}`}</title>
      <rect x={x} y={y} width={width} height={height} rx={4} />
      {lines.map((line, index) => (
        <text class={isGuard(index) ? "guard" : ""} x={x + width / 2} y={y + 13 + index * TYPE.lineHeight}>
          {line}
        </text>
      ))}
    </>
  );
}

function roundedLine(points: Point[]): string {
  const towards = (corner: Point, other: Point) => {
    const share = Math.min(0.5, CORNER / Math.hypot(other.x - corner.x, other.y - corner.y));
    return `${corner.x + (other.x - corner.x) * share} ${corner.y + (other.y - corner.y) * share}`;
  };
  return points
    .map((point, index) => {
      const [before, after] = [points[index - 1], points[index + 1]];
      if (!before || !after) return `${before ? "L" : "M"}${point.x} ${point.y}`;
      return `L${towards(point, before)}Q${point.x} ${point.y} ${towards(point, after)}`;
    })
    .join("");
}

function placeOfHead(points: Point[]): string {
  const [before, end] = points.slice(-2) as [Point, Point];
  return `translate(${end.x} ${end.y}) rotate(${(Math.atan2(end.y - before.y, end.x - before.x) * 180) / Math.PI})`;
}
