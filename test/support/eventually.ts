import { vi } from "vitest";

/** Repeats `check` until it no longer throws, with patience enough for a busy machine. */
export const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 10 });
