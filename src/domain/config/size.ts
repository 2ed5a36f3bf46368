const UNITS = ["", "k", "m", "g"];

/** Every unit counts in 1024s, so `1MB` and `1MiB` are the same. */
export function parseSize(text: string): number | null {
  const match = /^(\d+(?:\.\d+)?) ?(?:([kmg])i?)?b$/i.exec(text);
  if (!match) return null;
  const bytes = Math.floor(Number(match[1]) * 1024 ** UNITS.indexOf(match[2]?.toLowerCase() ?? ""));
  return Number.isSafeInteger(bytes) ? bytes : null;
}
