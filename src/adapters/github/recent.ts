import { HOUR } from "../../domain/duration.ts";
import type { Clock } from "../../domain/ports/clock.ts";

const GENERATION_MS = HOUR;

/** The entries of each `Recent` that were last used within one span of time. */
type Generation = WeakMap<object, Map<string, unknown>>;

/** All maps on one clock age together, so that one which nothing uses any more is emptied too. */
const generations = new WeakMap<Clock, { young: Generation; old: Generation; agedAt: number }>();

/** A map that forgets what has not been used for an hour or two, so that memory follows the items still in play. */
export class Recent<V> {
  private readonly clock: Clock;

  constructor(clock: Clock) {
    this.clock = clock;
  }

  get(key: string): V | undefined {
    const { young, old } = this.maps();
    if (old?.has(key)) return this.set(key, old.get(key)!);
    return young.get(key);
  }

  set(key: string, value: V): V {
    const { young, old } = this.maps();
    old?.delete(key);
    young.set(key, value);
    return value;
  }

  delete(key: string): void {
    const { young, old } = this.maps();
    old?.delete(key);
    young.delete(key);
  }

  /** Does not count as a use. */
  entries(): [string, V][] {
    const { young, old = [] } = this.maps();
    return [...old, ...young];
  }

  private maps() {
    const now = this.clock.now();
    let all = generations.get(this.clock);
    if (!all || now - all.agedAt > GENERATION_MS) {
      all = { young: new WeakMap(), old: all?.young ?? new WeakMap(), agedAt: now };
      generations.set(this.clock, all);
    }
    return {
      young: all.young.getOrInsertComputed(this, () => new Map()) as Map<string, V>,
      old: all.old.get(this) as Map<string, V> | undefined,
    };
  }
}
