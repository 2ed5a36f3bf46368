import type { Clock } from "../../../src/domain/ports/clock.ts";
import type { World } from "./world.ts";

interface CallOptions {
  /** The longest that each way takes. */
  latencyMs?: number;
  signal?: AbortSignal | undefined;
  /** The request is on the wire, so it arrives even if the daemon dies. */
  outlivesSender?: boolean;
}

export const never = <T>() => new Promise<T>(() => {});

/** One daemon process. Once it is over, its timers never ring and its calls never answer, which is all a crash is. */
export class Life {
  alive = true;
  readonly clock: Clock;
  private readonly world: World;

  constructor(world: World) {
    this.world = world;
    const { timeline, random } = world;
    this.clock = {
      now: () => timeline.wall,
      at: (instant, callback) => timeline.at(instant, () => this.alive && callback()),
      // A busy event loop lets other things happen before the next turn.
      defer: (callback) => {
        const delay = random.chance(world.faults.slowTurn) ? random.between(1, 40) : 0;
        timeline.after(delay, () => this.alive && callback());
      },
    };
  }

  /** A point at which the daemon may crash. */
  survives(moment: string): boolean {
    const { world } = this;
    if (this.alive && (world.crashesAt(moment) || world.random.chance(world.faults.crash))) world.crash(moment);
    return this.alive;
  }

  /** An effect on the outside, with a possible crash on either side of it. */
  call<T>(name: string, work: () => T, { latencyMs = 2, signal, outlivesSender }: CallOptions = {}): Promise<T> {
    const { timeline, random } = this.world;
    if (!this.survives(`before ${name}`)) return never();
    return new Promise((resolve, reject) => {
      timeline.after(random.span(latencyMs), () => {
        if (!this.alive && !outlivesSender) return;
        let answer: () => void;
        try {
          const value = work();
          answer = () => resolve(value);
          this.world.trace(() => name);
        } catch (error) {
          answer = () => reject(error);
          this.world.trace(() => `${name} fails: ${error.message}`);
        }
        if (!this.survives(`after ${name}`)) return;
        timeline.after(random.span(latencyMs), () => {
          if (!this.alive) return;
          if (signal?.aborted) reject(signal.reason);
          else answer();
        });
      });
    });
  }
}
