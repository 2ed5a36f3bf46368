import type { InspectColor } from "node:util";
import { safeJson, safeLine, styler, usesColour } from "../adapters/log/terminal-text.ts";

const styled = styler(usesColour(process.stdout, process.env));

/** Text from outside the program, and optionally how to colour it once it is safe. */
export type Cell = string | number | null | undefined | { text: string; style: InspectColor };

// As in `adispatch runs | head -1`: the reader has what it wants.
process.stdout.on("error", (error: NodeJS.ErrnoException) => process.exit(error.code === "EPIPE" ? 0 : 1));

export function textOf(cell: Cell): string {
  return safeLine(String((typeof cell === "object" ? cell?.text : cell) ?? "-"));
}

export function paint(cell: Cell, text = textOf(cell)): string {
  return typeof cell === "object" && cell ? styled(cell.style, text) : text;
}

/** Prints one line for each, which cannot steer the terminal. */
export function print(...lines: Cell[]): void {
  process.stdout.write(lines.map((line) => `${paint(line)}\n`).join(""));
}

/** For what is not the command's result: progress, hints and errors. */
export function tell(...lines: string[]): void {
  process.stderr.write(lines.map((line) => `${safeLine(line)}\n`).join(""));
}

export function printJson(value: unknown): void {
  process.stdout.write(`${safeJson(value, 2)}\n`);
}

/** Prints the reply as JSON if that was asked for, and else lets `describe` print it. */
export function report<Reply>({ json }: { json?: boolean }, reply: Reply, describe: (reply: Reply) => void): void {
  if (json) printJson(reply);
  else describe(reply);
}

/** Aligned labels and values. A row without a value is left out. */
export function printFacts(facts: [label: string, value: Cell][]): void {
  const known = facts.filter(([, value]) => value != null && value !== "");
  const width = Math.max(...known.map(([label]) => label.length));
  process.stdout.write(
    known.map(([label, value]) => `${styled("dim", label.padEnd(width))}  ${paint(value)}\n`).join(""),
  );
}

export const heading = (text: string): Cell => ({ text, style: "bold" });
export const good = (text: string): Cell => ({ text, style: "green" });
export const doubtful = (text: string): Cell => ({ text, style: "yellow" });
export const bad = (text: string): Cell => ({ text, style: "red" });
