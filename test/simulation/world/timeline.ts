import { setImmediate } from "node:timers/promises";
import type { Clock } from "../../../src/domain/ports/clock.ts";

/** The real clock looks at the wall again after this long, and so notices a jump. */
const LONGEST_SLEEP_MS = 15_000;
const MOST_TURNS_IN_A_SECOND = 20_000;

interface Turn {
  due: number;
  run(): void;
}

/** Simulated time. `elapsed` only moves on; the wall clock can jump. Each callback is an event-loop turn of its own. */
export class Timeline {
  elapsed = 0;
  /** Latest first. */
  private turns: Turn[] = [];
  private readonly alarms = new Map<number, { callbacks: Set<() => void>; turn: Turn }>();
  private wallAtZero: number;

  constructor(wallAtZero: number) {
    this.wallAtZero = wallAtZero;
  }

  get wall(): number {
    return this.wallAtZero + this.elapsed;
  }

  after(ms: number, run: () => void): Turn {
    const turn = { due: this.elapsed + ms, run };
    this.turns.splice(this.turns.findLastIndex((other) => other.due > turn.due) + 1, 0, turn);
    return turn;
  }

  cancel(turn: Turn): void {
    const index = this.turns.indexOf(turn);
    if (index !== -1) this.turns.splice(index, 1);
  }

  /** As in the real clock, the callbacks of one instant share a turn. */
  at: Clock["at"] = (instant, callback) => {
    const alarm = this.alarms.get(instant) ?? {
      callbacks: new Set<() => void>(),
      turn: this.after(Math.max(instant - this.wall, 1), () => this.ring(instant)),
    };
    this.alarms.set(instant, alarm);
    const entry = () => callback();
    alarm.callbacks.add(entry);
    return () => {
      alarm.callbacks.delete(entry);
      if (alarm.callbacks.size > 0 || this.alarms.get(instant) !== alarm) return;
      this.cancel(alarm.turn);
      this.alarms.delete(instant);
    };
  };

  jump(ms: number): void {
    this.wallAtZero += ms;
    for (const [instant, alarm] of this.alarms) {
      const wait = Math.min(alarm.turn.due - this.elapsed, LONGEST_SLEEP_MS);
      this.cancel(alarm.turn);
      alarm.turn = this.after(wait, () => this.ring(instant));
    }
  }

  /** Runs every turn of the next `ms`, or up to the one after which `isDone`. Returns whether that came. */
  async pass(ms: number, isDone: () => unknown = () => false): Promise<boolean> {
    const end = this.elapsed + ms;
    let busy = { since: this.elapsed, turns: 0 };
    for (;;) {
      // Lets the promises of the last turn settle.
      await setImmediate();
      if (isDone()) return true;
      const turn = this.turns.at(-1);
      if (!turn || turn.due > end) break;
      this.turns.pop();
      this.elapsed = turn.due;
      if (this.elapsed - busy.since > 1000) busy = { since: this.elapsed, turns: 0 };
      if (++busy.turns > MOST_TURNS_IN_A_SECOND) throw new Error("The daemon spins.");
      turn.run();
    }
    this.elapsed = end;
    return false;
  }

  private ring(instant: number): void {
    const alarm = this.alarms.get(instant);
    if (!alarm) return;
    if (this.wall < instant) return void (alarm.turn = this.after(instant - this.wall, () => this.ring(instant)));
    this.alarms.delete(instant);
    for (const callback of alarm.callbacks) callback();
  }
}
