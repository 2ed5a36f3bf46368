import type { ConfigProblem } from "./types.ts";

/** `file:line: path: message` on one line. Control characters from a file are escaped, so they cannot steer a terminal. */
export function formatProblem({ file, line, path, message }: ConfigProblem): string {
  const text = [line === null ? file : `${file}:${line}`, path, message].filter(Boolean).join(": ");
  return text.replace(/\p{Cc}/gu, (character) => `\\x${character.charCodeAt(0).toString(16).padStart(2, "0")}`);
}

export interface Findings {
  errors: ConfigProblem[];
  warnings: ConfigProblem[];
}

/** By file, line and path, each problem once. */
export function sortProblems(problems: ConfigProblem[]): ConfigProblem[] {
  const distinct = new Map(problems.map((problem) => [formatProblem(problem), problem]));
  return [...distinct.values()].sort(
    (a, b) => compareText(a.file, b.file) || (a.line ?? 0) - (b.line ?? 0) || compareText(a.path, b.path),
  );
}

function compareText(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}
