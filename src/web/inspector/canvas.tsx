import { Maximize, Minus, Plus } from "lucide-preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { ChartPicture } from "./chart-picture.tsx";
import type { DrawnChart, Point } from "./drawing.ts";
import type { Trail } from "./trail.ts";

type Camera = Point & { scale: number };

const MARGIN = 10;
/** Below this the labels cannot be read, so a small screen shows the part around the active state. */
const LEGIBLE = 0.6;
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

  const centredOn = (box: Point & typeof size, scale: number): Camera => ({
    scale,
    x: size.width / 2 - (box.x + box.width / 2) * scale,
    y: size.height / 2 - (box.y + box.height / 2) * scale,
  });
  const fit = Math.min(1.25, (size.width - 2 * MARGIN) / drawing.width, (size.height - 2 * MARGIN) / drawing.height);
  const whole = centredOn({ x: 0, y: 0, ...drawing }, fit);
  const focus = drawing.states.find(({ path }) => path === trail.active[0]);
  const resting = fit < LEGIBLE && focus ? centredOn(focus, 0.85) : whole;
  const camera = moved ?? resting;

  const move = (change: (camera: Camera) => Camera) => setMoved((last) => change(last ?? resting));
  const pan = (dx: number, dy: number) => move(({ x, y, scale }) => ({ x: x + dx, y: y + dy, scale }));
  const zoom = (factor: number, at: Point = { x: size.width / 2, y: size.height / 2 }) =>
    move(({ x, y, scale }) => {
      const by = Math.min(4, Math.max(0.15, scale * factor)) / scale;
      return { x: at.x - (at.x - x) * by, y: at.y - (at.y - y) * by, scale: scale * by };
    });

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
          zoom(Math.exp(-event.deltaY / (event.ctrlKey ? 100 : 600)), placeOf(event));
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
            <g transform={`translate(${camera.x} ${camera.y}) scale(${camera.scale})`}>
              <ChartPicture drawing={drawing} trail={trail} />
            </g>
          </svg>
        )}
      </div>
      <div class="zoom">
        <button class="button plain" aria-label="Zoom out" onClick={() => zoom(0.8)}>
          <Minus size={14} />
        </button>
        <button class="button plain" aria-label="Zoom in" onClick={() => zoom(1.25)}>
          <Plus size={14} />
        </button>
        <button
          class="button plain"
          aria-label="Show the whole chart"
          onClick={() => setMoved(fit < LEGIBLE ? whole : null)}
        >
          <Maximize size={14} />
        </button>
      </div>
    </div>
  );
}
