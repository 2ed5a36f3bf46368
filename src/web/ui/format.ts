const UNITS: [unit: string, ms: number][] = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["m", 60_000],
  ["s", 1000],
];

/** The two largest units, such as `2h 5m`. */
export function duration(ms: number): string {
  const index = UNITS.findIndex(([, size]) => ms >= size);
  if (index < 0) return `${Math.max(0, Math.round(ms))}ms`;
  const [[unit, size], smaller] = [UNITS[index]!, UNITS[index + 1]];
  const rest = smaller ? Math.floor((ms % size) / smaller[1]) : 0;
  return `${Math.floor(ms / size)}${unit}${rest > 0 ? ` ${rest}${smaller![0]}` : ""}`;
}

export function relative(at: number, now: number): string {
  if (Math.abs(at - now) < 1000) return "now";
  const span = duration(Math.abs(at - now));
  return at > now ? `in ${span}` : `${span.split(" ")[0]} ago`;
}

const TIME = { hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23" } as const;
const STYLES = {
  minute: { ...TIME, second: undefined },
  second: TIME,
  exact: { ...TIME, fractionalSecondDigits: 3 },
  full: { ...TIME, weekday: "short", day: "numeric", month: "short" },
} as const;
const formats = new Map<string, Intl.DateTimeFormat>();

/** In the browser's zone, unless one is given. */
export function clock(at: string | number, style: keyof typeof STYLES, timeZone?: string): string {
  const zone = timeZone && ({ timeZone, timeZoneName: "short" } as const);
  const format = formats.getOrInsertComputed(
    `${style} ${timeZone}`,
    () => new Intl.DateTimeFormat(undefined, { ...STYLES[style], ...zone }),
  );
  return format.format(new Date(at));
}

export function bytes(size: number): string {
  if (size < 1024) return `${size} B`;
  return size < 2 ** 20 ? `${(size / 1024).toFixed(1)} KiB` : `${(size / 2 ** 20).toFixed(1)} MiB`;
}

export function cost(usd: number | null): string {
  if (usd === null) return "Unknown";
  return usd > 0 && usd < 0.005 ? "<$0.01" : `$${usd.toFixed(2)}`;
}

export const plural = (count: number, noun: string) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;

/** `start_error` and `backingOff` become `Start error` and `Backing off`. */
export function words(name: string): string {
  const text = name
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .replaceAll("_", " ")
    .toLowerCase();
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** The random part of a run's id, which the CLI accepts too. */
export const shortId = (runId: string) => runId.slice(-8);

export const asText = (value: unknown) => (typeof value === "string" ? value : JSON.stringify(value));
