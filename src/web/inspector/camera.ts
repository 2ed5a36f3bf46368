import type { Box, Point } from "./drawing.ts";

/** Where the drawing's corner is on the screen, and how large it is drawn. */
export type Camera = Point & { scale: number };
export type Size = Pick<Box, "width" | "height">;

const MARGIN = 12;
/** A chart that would be smaller than this as a whole is shown in part. */
const LEGIBLE = 0.68;

const between = (least: number, value: number, most: number) => Math.max(least, Math.min(value, most));

/** As near to having `centre` in the middle as is possible without showing emptiness beside the drawing. */
export function lookAt(centre: Point, scale: number, drawing: Size, screen: Size): Camera {
  const along = (axis: keyof Point, side: keyof Size) => {
    const spare = screen[side] - drawing[side] * scale;
    return spare >= 0 ? spare / 2 : between(spare - MARGIN, screen[side] / 2 - centre[axis] * scale, MARGIN);
  };
  return { scale, x: along("x", "width"), y: along("y", "height") };
}

export function wholeOf(drawing: Size, screen: Size): Camera {
  const fit = Math.min((screen.width - 2 * MARGIN) / drawing.width, (screen.height - 2 * MARGIN) / drawing.height);
  return lookAt({ x: 0, y: 0 }, Math.min(fit, 1.2), drawing, screen);
}

export function restingOn(focus: Box | undefined, drawing: Size, screen: Size): Camera {
  const whole = wholeOf(drawing, screen);
  if (whole.scale >= LEGIBLE || !focus) return whole;
  const scale = between(0.75, (screen.width - 2 * MARGIN) / drawing.width, 0.9);
  return lookAt({ x: focus.x + focus.width / 2, y: focus.y + focus.height / 2 }, scale, drawing, screen);
}

/** The point `at` on the screen stays where it is. */
export function zoomed({ x, y, scale }: Camera, factor: number, at: Point): Camera {
  const by = between(0.1, scale * factor, 4) / scale;
  return { x: at.x - (at.x - x) * by, y: at.y - (at.y - y) * by, scale: scale * by };
}

/** The part of the drawing that is on the screen. */
export function viewOf({ x, y, scale }: Camera, screen: Size): Box {
  return { x: -x / scale, y: -y / scale, width: screen.width / scale, height: screen.height / scale };
}
