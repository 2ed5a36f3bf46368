import type { MachineName } from "./catalog.ts";

/** A persisted XState snapshot. `children` holds the invoked effects, by invoke id. */
export interface RawSnapshot {
  status: string;
  value: unknown;
  context: Record<string, unknown>;
  children: Record<string, unknown>;
}

/**
 * Step `n` of a machine turns a snapshot of its version `n + 1` into one of version `n + 2`. A step that adds an invoke
 * to a state must add it to `children` too, since XState starts only the stored ones.
 */
export const snapshotMigrations: Record<MachineName, ((snapshot: RawSnapshot) => RawSnapshot)[]> = {
  system: [],
  source: [],
  workflow: [],
  run: [],
  worker: [],
  "hook-chain": [],
  "retry-block": [],
};
