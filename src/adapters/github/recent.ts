import { HOUR } from "../../domain/duration.ts";
import type { Clock } from "../../domain/ports/clock.ts";

const GENERATION_MS = HOUR;

/** A map that forgets what has not been used for an hour or two, so that memory follows the items still in play. */
export class Recent<V> {
  private young = new Map<string, V>();
  private old = new Map<string, V>();
  private agedAt: number;
  private readonly clock: Clock;

  constructor(clock: Clock) {
    this.clock = clock;
    this.agedAt = clock.now();
  }

  get(key: string): V | undefined {
    const value = this.young.get(key) ?? this.old.get(key);
    if (value !== undefined) this.set(key, value);
    return value;
  }

  set(key: string, value: V): V {
    if (this.clock.now() - this.agedAt > GENERATION_MS) {
      [this.old, this.young, this.agedAt] = [this.young, new Map(), this.clock.now()];
    }
    this.old.delete(key);
    this.young.set(key, value);
    return value;
  }

  delete(key: string): void {
    this.old.delete(key);
    this.young.delete(key);
  }

  entries(): [string, V][] {
    return [...this.old, ...this.young];
  }
}
