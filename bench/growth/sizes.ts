import { absolute, figure, type Line } from "../report.ts";
import { type Daemon, using } from "../subject.ts";

type Figures = Record<string, number>;
type Target = Parameters<typeof absolute>[3];

/** `SCALE` shrinks every size, for a quick look. */
export const scaled = (size: number) => Math.ceil(size * Number(process.env.SCALE ?? 1));
export const counted = (size: number) => size.toLocaleString("en");

/** Ten times the size may cost ten times as much, and half as much again for noise. */
const LINEAR = 15;

/** Measures a fresh daemon at a tenth of the size and at the size, and gives ways to turn a figure into a line. */
export async function atBothSizes(
  size: number,
  newDaemon: () => Daemon,
  measure: (daemon: Daemon, size: number) => Promise<Figures>,
) {
  const at = (each: number) => using(newDaemon(), (daemon) => measure(daemon, each));
  const [tenth, full] = [await at(Math.ceil(size / 10)), await at(size)];
  console.error({ tenth, full });
  const line = (name: string, text: string, unit: string, target?: Target): Line => ({
    ...absolute(text, full[name], unit, target),
    floor: figure(tenth[name], unit),
  });
  const growing = (name: string, text: string, most: number): Line =>
    withGrowth(line(name, text, " ms"), full[name] / tenth[name], most);
  return {
    line,
    linear: (name: string, text: string) => growing(name, text, LINEAR),
    flat: (name: string, text: string) => growing(name, text, 1.5),
  };
}

export function withGrowth(line: Line, ratio: number, most: number): Line {
  return { ...line, ratio: `${ratio.toFixed(2)}×`, target: `≤ ${most}×`, met: ratio <= most };
}
