// A chart with its places worked out. scripts/web/chart-layout.ts makes one for each machine during the build.
import type { Chart, ChartState } from "../../domain/api/replies.ts";

/** The room that text needs, in pixels. The sizes in chart.css go with these. */
export const TYPE = { nameWidth: 8.6, smallWidth: 6.65, lineHeight: 14, headHeight: 30, inset: 10 };

export interface Point {
  x: number;
  y: number;
}

export interface Box extends Point {
  width: number;
  height: number;
}

export type DrawnState = ChartState & Box & { notes: string[] };

export interface DrawnArrow {
  from: string;
  to: string;
  events: string[];
  points: Point[];
  label: Box & { lines: string[] };
}

export interface Drawing {
  width: number;
  height: number;
  states: DrawnState[];
  anyStates: Box[];
  arrows: DrawnArrow[];
}

export type DrawnChart = Chart & { drawing: Drawing };

export const widthOf = (lines: string[]) => Math.max(0, ...lines.map((line) => line.length)) * TYPE.smallWidth;

/** The room for a state's name and notes. */
export function headingOf({ name, initial, notes }: Pick<DrawnState, "name" | "initial" | "notes">) {
  return {
    width: Math.max(name.length * TYPE.nameWidth + (initial ? 14 : 0), widthOf(notes)) + 2 * TYPE.inset,
    height: TYPE.headHeight + notes.length * TYPE.lineHeight + (notes.length > 0 ? 2 : 0),
  };
}
