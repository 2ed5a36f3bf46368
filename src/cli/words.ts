import { DAY, HOUR, MINUTE, SECOND } from "../domain/duration.ts";

const UNITS = [
  { unit: "d", size: DAY, within: Infinity },
  { unit: "h", size: HOUR, within: DAY },
  { unit: "m", size: MINUTE, within: HOUR },
  { unit: "s", size: SECOND, within: MINUTE },
];

/** In its `parts` largest units, such as `3m 12s`. */
export function roughDuration(ms: number, parts = 2): string {
  const first = UNITS.findIndex(({ size }) => ms >= size);
  if (first === -1) return `${Math.max(0, Math.round(ms))}ms`;
  return UNITS.slice(first, first + parts)
    .map(({ unit, size, within }) => `${Math.floor((ms % within) / size)}${unit}`)
    .filter((part) => !part.startsWith("0"))
    .join(" ");
}

export function relativeTime(time: string, now = Date.now()): string {
  const ahead = Date.parse(time) - now;
  if (Math.abs(ahead) < 1000) return "now";
  return ahead > 0 ? `in ${roughDuration(ahead)}` : `${roughDuration(-ahead, 1)} ago`;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
