import { createHash } from "node:crypto";

/** The only source of chance in a simulation (xorshift128), so that a seed replays exactly. */
export class Random {
  private readonly state: Uint32Array;

  constructor(seed: number) {
    const digest = createHash("sha256").update(String(seed)).digest();
    this.state = Uint32Array.from([0, 4, 8, 12], (at) => digest.readUInt32LE(at));
  }

  fraction(): number {
    const { state } = this;
    const mixed = state[0] ^ (state[0] << 11);
    state.copyWithin(0, 1);
    state[3] ^= (state[3] >>> 19) ^ mixed ^ (mixed >>> 8);
    return state[3] / 2 ** 32;
  }

  /** Both ends included. */
  between(least: number, most: number): number {
    return least + Math.floor(this.fraction() * (most - least + 1));
  }

  chance(probability: number): boolean {
    return probability > 0 && this.fraction() < probability;
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.between(0, choices.length - 1)];
  }

  /** Mostly short, now and then long: races need the first, deadlines the second. */
  span(mostMs: number): number {
    return Math.floor(mostMs ** this.fraction());
  }
}
