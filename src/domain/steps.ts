import { MAIN_STEP } from "./ports/executor.ts";

/** One of the jobs that make up a run. */
export interface Step {
  kind: "setup" | "work" | "verify";
  /** Counts the worker's goes, from 1. Setup is round 0. */
  round: number;
  /** It picks up after a usage limit. */
  afterLimit?: boolean;
}

export function jobStepOf({ kind, round }: Step): string {
  if (kind === "setup") return "steps/setup";
  return kind === "work" && round === 1 ? MAIN_STEP : `steps/${kind}-${round}`;
}
