const UNITS = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["m", 60_000],
  ["s", 1000],
] as const;

/** In its `parts` largest units, such as `3m 12s`. */
export function roughDuration(ms: number, parts = 2): string {
  const first = UNITS.findIndex(([, size]) => ms >= size);
  if (first === -1) return `${Math.max(0, Math.round(ms))}ms`;
  return UNITS.slice(first, first + parts)
    .map(([unit, size], index) => `${Math.floor((index === 0 ? ms : ms % UNITS[first + index - 1]![1]) / size)}${unit}`)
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
