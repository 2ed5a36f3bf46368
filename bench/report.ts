// Picks rows by the command line, measures them, and prints a Markdown table. Progress goes to stderr.
import { availableParallelism, cpus, loadavg, totalmem } from "node:os";
import { parseArgs } from "node:util";

export interface Line {
  measure: string;
  floor?: string;
  daemon: string;
  ratio?: string;
  target?: string;
  met?: boolean;
}

export type Row = (rounds: number) => Promise<Line[]>;
type Target = { atLeast: number } | { atMost: number };

export const figure = (value: number, unit = "") => `${Number(value.toPrecision(3))}${unit}`;

function judged(value: number, unit: string, target?: Target) {
  if (!target) return {};
  return "atLeast" in target
    ? { target: `≥ ${target.atLeast}${unit}`, met: value >= target.atLeast }
    : { target: `≤ ${target.atMost}${unit}`, met: value <= target.atMost };
}

/** A line whose target is a multiple of the floor. */
export function relative(measure: string, floor: number, daemon: number, unit: string, target?: Target): Line {
  const [ratio, figures] = [daemon / floor, { floor: figure(floor, unit), daemon: figure(daemon, unit) }];
  return { measure, ...figures, ratio: `${ratio.toFixed(2)}×`, ...judged(ratio, "×", target) };
}

export function absolute(measure: string, daemon: number, unit: string, target?: Target): Line {
  return { measure, daemon: figure(daemon, unit), ...judged(daemon, unit, target) };
}

export async function report(rows: Record<string, Row>, columns = ["Floor", "adispatchd"]) {
  const options = { rounds: { type: "string", default: "5" } } as const;
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  const rounds = Number(values.rounds);
  if (!(rounds >= 1) || positionals.some((name) => !Object.hasOwn(rows, name))) {
    console.error(`Arguments: [--rounds N] [ROW...]. The rows are: ${Object.keys(rows).join(", ")}.`);
    process.exit(2);
  }
  const machine = `${availableParallelism()} cores (${cpus()[0].model}), ${Math.round(totalmem() / 2 ** 30)} GiB`;
  const setting = `Node ${process.versions.node}, ${machine}, load ${loadavg()[0].toFixed(1)} at the start`;

  const lines: Line[] = [];
  for (const name of positionals.length > 0 ? positionals : Object.keys(rows)) {
    console.error(name);
    lines.push(...(await rows[name](rounds)));
  }
  console.log(`\n${setting}; medians of ${rounds} round(s).\n`);
  console.log(`| Measure | ${columns.join(" | ")} | Ratio | Target | Met |\n|---|---|---|---|---|---|`);
  for (const { measure, floor = "", daemon, ratio = "", target = "", met } of lines) {
    const verdict = met === undefined ? "" : met ? "yes" : "**no**";
    console.log(`| ${[measure, floor, daemon, ratio, target, verdict].join(" | ")} |`);
  }
}
