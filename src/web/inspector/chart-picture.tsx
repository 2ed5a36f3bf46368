import { type DrawnArrow, type Drawing, type DrawnState, type Point, TYPE } from "./drawing.ts";
import { holds, type Trail } from "./trail.ts";
import "./chart.css";

const CORNER = 7;

export function ChartPicture({ drawing, trail }: { drawing: Drawing; trail: Trail }) {
  const lookOf = (arrow: DrawnArrow) =>
    trail.latest.includes(arrow) ? "latest" : trail.taken.has(arrow) ? "taken" : "";
  // What was taken is painted last, so that it lies on top at a crossing.
  const arrows = drawing.arrows.toSorted((a, b) => Number(trail.taken.has(a)) - Number(trail.taken.has(b)));
  return (
    <>
      {drawing.states.map((state) => (
        <State key={state.path} state={state} trail={trail} />
      ))}
      {drawing.anyStates.map(({ x, y, width, height }) => (
        <g class="any-state">
          <rect x={x} y={y} width={width} height={height} rx={height / 2} />
          <text x={x + width / 2} y={y + 15}>
            any state
          </text>
        </g>
      ))}
      {arrows.map((arrow) => (
        <g class={`arrow ${lookOf(arrow)}`} data-from={arrow.from} data-to={arrow.to}>
          <path d={roundedLine(arrow.points)} />
          <polygon points="0,0 -7,-3.5 -7,3.5" transform={placeOfHead(arrow.points)} />
        </g>
      ))}
      {arrows.map((arrow) => (
        <Label label={arrow.label} look={lookOf(arrow)} />
      ))}
    </>
  );
}

function State({ state, trail }: { state: DrawnState; trail: Trail }) {
  const { path, name, kind, initial, description, notes, x, y, width, height } = state;
  const among = (leaves: string[]) => leaves.some((leaf) => holds(path, leaf));
  const look = among(trail.active) ? "current" : among(trail.visited) ? "visited" : "";
  return (
    <g class={`state ${kind} ${look}`} data-state={path} transform={`translate(${x} ${y})`}>
      <title>{description ? `${path}: ${description}` : path}</title>
      <rect width={width} height={height} rx={8} />
      {kind === "final" && <rect class="inner" x={3} y={3} width={width - 6} height={height - 6} rx={5} />}
      {initial && <circle cx={TYPE.inset + 4} cy={15.5} r={3.5} />}
      <text class="name" x={TYPE.inset + (initial ? 13 : 0)} y={20}>
        {name}
      </text>
      {notes.map((note, index) => (
        <text class="note" x={TYPE.inset} y={TYPE.headHeight + 7 + index * TYPE.lineHeight}>
          {note}
        </text>
      ))}
    </g>
  );
}

function Label({ label: { x, y, width, height, lines }, look }: { label: DrawnArrow["label"]; look: string }) {
  const isGuard = (index: number) => {
    const before = lines.slice(0, index).join("");
    return lines[index]!.startsWith("[") || before.lastIndexOf("[") > before.lastIndexOf("]");
  };
  return (
    <g class={`label ${look}`}>
      <rect x={x} y={y} width={width} height={height} rx={4} />
      {lines.map((line, index) => (
        <text class={isGuard(index) ? "guard" : ""} x={x + width / 2} y={y + 13 + index * TYPE.lineHeight}>
          {line}
        </text>
      ))}
    </g>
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
