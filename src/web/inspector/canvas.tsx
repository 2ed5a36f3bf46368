import { LocateFixed, Maximize, Minus, Plus } from "lucide-preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { type Camera, lookAt, restingOn, viewOf, wholeOf, zoomed } from "./camera.ts";
import { ChartPicture } from "./chart-picture.tsx";
import type { DrawnChart, Point } from "./drawing.ts";
import { Minimap } from "./minimap.tsx";
import { holds, type Trail } from "./trail.ts";

const PANS = new Map([
  ["ArrowLeft", [1, 0]],
  ["ArrowRight", [-1, 0]],
  ["ArrowUp", [0, 1]],
  ["ArrowDown", [0, -1]],
]);

export function Canvas({ chart: { name, drawing }, trail }: { chart: DrawnChart; trail: Trail }) {
  const frame = useRef<HTMLDivElement>(null);
  const pointers = useRef(new Map<number, Point>());
  const [size, setSize] = useState({ width: 0, height: 0 });
  const [moved, setMoved] = useState<Camera | null>(null);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setSize(entry!.contentRect));
    observer.observe(frame.current!);
    return () => observer.disconnect();
  }, []);

  // Of several regions, the camera follows the one that moved last.
  const focus =
    trail.active.findLast((leaf) => trail.latest.some((arrow) => holds(arrow.to, leaf))) ?? trail.active.at(-1);
  const resting = restingOn(
    drawing.states.find(({ path }) => path === focus) ?? drawing.states.find(({ kind }) => kind === "atomic"),
    drawing,
    size,
  );
  const camera = moved ?? resting;
  const whole = wholeOf(drawing, size);
  const picture = useMemo(() => <ChartPicture drawing={drawing} trail={trail} />, [drawing, trail]);

  const move = (change: (camera: Camera) => Camera) => setMoved((last) => change(last ?? resting));
  const pan = (dx: number, dy: number) => move(({ x, y, scale }) => ({ x: x + dx, y: y + dy, scale }));
  const zoom = (factor: number, at = { x: size.width / 2, y: size.height / 2 }) =>
    move((last) => zoomed(last, factor, at));

  function placeOf({ clientX, clientY }: MouseEvent): Point {
    const { left, top } = frame.current!.getBoundingClientRect();
    return { x: clientX - left, y: clientY - top };
  }

  function drag(event: PointerEvent) {
    const [last, next] = [pointers.current.get(event.pointerId), placeOf(event)];
    if (!last) return;
    const other = [...pointers.current.values()].find((point) => point !== last);
    const gap = (point: Point) => Math.hypot(point.x - other!.x, point.y - other!.y) || 1;
    if (other) zoom(gap(next) / gap(last), other);
    else pan(next.x - last.x, next.y - last.y);
    pointers.current.set(event.pointerId, next);
  }

  function press(event: KeyboardEvent) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const [dx, dy] = PANS.get(event.key) ?? [];
    if (dx !== undefined) pan(dx * 60, dy! * 60);
    else if (["+", "=", "-"].includes(event.key)) zoom(event.key === "-" ? 0.8 : 1.25);
    else if (event.key === "0") setMoved(whole);
    else return;
    event.preventDefault();
  }

  return (
    <div class="canvas">
      <div
        ref={frame}
        class="frame"
        role="img"
        aria-label={`The ${name} chart. Active: ${trail.active.join(", ") || "nothing"}. Arrow keys pan, plus and minus zoom.`}
        tabIndex={0}
        onKeyDown={press}
        onWheel={(event) => {
          event.preventDefault();
          if (event.ctrlKey || event.metaKey) zoom(Math.exp(-event.deltaY / 200), placeOf(event));
          else pan(-event.deltaX, -event.deltaY);
        }}
        onPointerDown={(event) => {
          event.currentTarget.setPointerCapture(event.pointerId);
          pointers.current.set(event.pointerId, placeOf(event));
        }}
        onPointerMove={drag}
        onLostPointerCapture={(event) => pointers.current.delete(event.pointerId)}
      >
        {size.width > 0 && (
          <svg class="chart">
            <g
              class={moved ? "" : "gliding"}
              style={{ transform: `translate(${camera.x}px, ${camera.y}px) scale(${camera.scale})` }}
            >
              {picture}
            </g>
          </svg>
        )}
      </div>
      {size.width > 0 && (
        <Minimap
          drawing={drawing}
          screen={size}
          view={viewOf(camera, size)}
          goTo={(centre) => setMoved(lookAt(centre, camera.scale, drawing, size))}
        >
          {picture}
        </Minimap>
      )}
      <div class="zoom">
        <button class="button plain" aria-label="Zoom out" onClick={() => zoom(0.8)}>
          <Minus size={14} />
        </button>
        <button class="button plain" aria-label="Zoom in" onClick={() => zoom(1.25)}>
          <Plus size={14} />
        </button>
        <button class="button plain" aria-label="Show the whole chart" onClick={() => setMoved(whole)}>
          <Maximize size={14} />
        </button>
        <button
          class="button plain"
          aria-label="Follow the active state"
          aria-pressed={!moved}
          onClick={() => setMoved(null)}
        >
          <LocateFixed size={14} />
        </button>
      </div>
    </div>
  );
}
