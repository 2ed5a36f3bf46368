export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const QUARTER_HOUR = 15 * MINUTE;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const UNITS = [
  ["d", DAY],
  ["h", HOUR],
  ["m", MINUTE],
  ["s", SECOND],
  ["ms", 1],
] as const;

const DURATION = new RegExp(`^${UNITS.map(([unit]) => `(?:(\\d+(?:\\.\\d+)?)${unit})?`).join("")}$`);

/** About 3,000 years, so that a deadline this far off is still a date. */
const LONGEST_MS = 1e14;

/** Reads `90s`, `2.5m` or `1h30m` (largest unit first) as whole ms. */
export function parseDuration(text: string): number | null {
  const amounts = DURATION.exec(text)?.slice(1);
  if (!text || !amounts) return null;
  let total = 0;
  for (const [index, [, unitMs]] of UNITS.entries()) {
    const [whole, fraction = ""] = (amounts[index] ?? "0").split(".");
    // Dividing last keeps it exact: 1.1 * 1000 is not 1100.
    total += (Number(whole + fraction) * unitMs) / 10 ** fraction.length;
  }
  return Number.isInteger(total) && total <= LONGEST_MS ? total : null;
}

export function formatDuration(ms: number): string {
  let rest = Math.max(0, Math.round(ms));
  let text = "";
  for (const [unit, unitMs] of UNITS) {
    if (rest >= unitMs) text += `${Math.floor(rest / unitMs)}${unit}`;
    rest %= unitMs;
  }
  return text || "0s";
}
