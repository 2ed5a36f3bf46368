import type { ComponentChildren } from "preact";
import type { Size } from "./camera.ts";
import type { Box, Point } from "./drawing.ts";

interface Props {
  drawing: Size;
  screen: Size;
  view: Box;
  goTo(centre: Point): void;
  children: ComponentChildren;
}

/** The whole chart in small, while only a part of it is on the screen. */
export function Minimap({ drawing: { width, height }, screen, view, goTo, children }: Props) {
  if (view.x <= 0 && view.y <= 0 && view.x + view.width >= width && view.y + view.height >= height) return null;
  const scale = Math.min(Math.max(80, screen.width * 0.16) / width, (screen.height * 0.32) / height);

  function point({ buttons, clientX, clientY, currentTarget }: PointerEvent) {
    const { left, top } = (currentTarget as Element).getBoundingClientRect();
    if (buttons) goTo({ x: (clientX - left) / scale, y: (clientY - top) / scale });
  }

  return (
    <svg
      class="chart minimap"
      aria-hidden="true"
      width={width * scale}
      height={height * scale}
      viewBox={`0 0 ${width} ${height}`}
      onPointerDown={point}
      onPointerMove={point}
    >
      {children}
      <rect class="view" {...view} />
    </svg>
  );
}
