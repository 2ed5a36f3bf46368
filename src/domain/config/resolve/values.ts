import { resolve } from "node:path";
import { parseDuration } from "../../duration.ts";
import type { Place } from "../place.ts";
import type { NameRule } from "../schema/values.ts";
import { parseSize } from "../size.ts";

// The schema has accepted these texts already.
export const milliseconds = (duration: string): number => parseDuration(duration) as number;
export const bytes = (size: string): number => parseSize(size) as number;

export function optionalMilliseconds(duration: string | undefined): number | null {
  return duration === undefined || duration === "never" ? null : milliseconds(duration);
}

export function pathFrom(configDir: string, path: string): string {
  return resolve(configDir, path.trim());
}

/** A bare name stays as it is, to be looked up on PATH when it runs. */
export function commandFrom(configDir: string, command: string): string {
  return command.includes("/") ? pathFrom(configDir, command) : command.trim();
}

/** Resolves each value of a mapping whose keys are the user's own names. */
export function mapEntries<Written, Resolved>(
  written: Record<string, Written> | null | undefined,
  at: Place,
  keys: NameRule,
  resolveEntry: (value: Written, at: Place, key: string) => Resolved,
): Record<string, Resolved> {
  if (Array.isArray(written) && written.length > 0) {
    at.error("must be a mapping of keys to values, not a list.");
    return {};
  }
  const entries = Object.entries(written ?? {}).map(([key, value]) => {
    if (!keys.pattern.test(key)) at.key(key).error(`this key must be ${keys.expected}.`);
    return [key, resolveEntry(value, at.key(key), key)] as const;
  });
  return Object.fromEntries(entries);
}

export function requireExactlyOne<Written extends object>(
  written: Written,
  keys: (keyof Written & string)[],
  at: Place,
): void {
  const given = keys.filter((key) => written[key] !== undefined);
  if (given.length === 0) at.error(`needs one of: ${keys.join(", ")}.`);
  if (given.length > 1) at.error(`takes only one of: ${given.join(", ")}.`);
}

export function refuseKeys<Written extends object>(
  written: Written,
  keys: (keyof Written & string)[],
  at: Place,
  message: string,
): void {
  for (const key of keys) if (written[key] !== undefined) at.key(key).error(message);
}

export function refuseEmpty(written: object | undefined, at: Place): void {
  if (written && Object.keys(written).length === 0) at.error("must not be empty.");
}

export function refuseRepeats(values: string[], placeOf: (index: number) => Place): void {
  const seen = new Set<string>();
  values.forEach((value, index) => {
    if (seen.has(value)) placeOf(index).error(`"${value}" is used twice.`);
    seen.add(value);
  });
}
