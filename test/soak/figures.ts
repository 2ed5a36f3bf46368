/** Such as "median 3 ms, p99 12 ms, max 40 ms". */
export function spread(milliseconds: number[]): string {
  const sorted = milliseconds.toSorted((a, b) => a - b);
  const at = (share: number) => `${Math.round(sorted[Math.ceil(share * sorted.length) - 1])} ms`;
  return sorted.length === 0 ? "not measured" : `median ${at(0.5)}, p99 ${at(0.99)}, max ${at(1)}`;
}

export function printFigures(figures: Record<string, string | number>): void {
  for (const [name, value] of Object.entries(figures)) console.log(`  ${name.padEnd(24)}${value}`);
}
