const PROBE = 6;
const STRIDE = 19;
/** Wherever a string this long occurs, one probe falls wholly within it. */
const WINDOW = STRIDE + PROBE - 1;
const TABLE_SIZE = 2 ** 14;

/** Gives those of its needles that may occur in a text. */
export type Sieve = (text: string) => string[];

/** A few secrets have dozens of spellings. One pass that samples the text costs less than a search for each. */
export function createSieve(needles: string[]): Sieve {
  const short = needles.filter((needle) => needle.length < WINDOW);
  const byProbe = new Map<number, string[]>();
  // Rules out nearly every probe for a fraction of a look into the map.
  const known = new Uint8Array(TABLE_SIZE);
  for (const needle of needles.filter((each) => each.length >= WINDOW)) {
    for (let at = 0; at < STRIDE; at++) {
      byProbe.getOrInsert(probeAt(needle, at), []).push(needle);
    }
  }
  for (const probe of byProbe.keys()) known[probe % TABLE_SIZE] = 1;
  return (text) => {
    if (byProbe.size === 0) return short;
    const possible = new Set(short);
    for (let at = 0; at + PROBE <= text.length; at += STRIDE) {
      const probe = probeAt(text, at);
      if (known[probe % TABLE_SIZE]) byProbe.get(probe)?.forEach((needle) => possible.add(needle));
    }
    return [...possible];
  };
}

function probeAt(text: string, at: number): number {
  let hash = 0;
  for (let index = at; index < at + PROBE; index++) hash = (Math.imul(hash, 131) + text.charCodeAt(index)) & 0x3fffffff;
  return hash;
}
