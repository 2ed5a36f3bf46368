/** Up to this many arrivals are put in their places one by one; more are sorted in. */
const FEW = 16;

/**
 * Entries in order. One leaves by losing its `queued` mark. A look at the front costs the same however long the queue
 * is, so the end of a run does not pay for the backlog behind it.
 */
export class Queue<Entry extends { queued: boolean }> {
  /** Replaced, never changed, since a walk may be under way. */
  private sorted: Entry[] = [];
  private arrivals: Entry[] = [];
  /** How often walks have stepped over an entry that has left. */
  private wastedSteps = 0;
  private readonly compare: (a: Entry, b: Entry) => number;

  constructor(compare: (a: Entry, b: Entry) => number) {
    this.compare = compare;
  }

  get isEmpty(): boolean {
    return this.arrivals.length === 0 && !!this.walk().next().done;
  }

  add(entry: Entry): void {
    this.arrivals.push(entry);
  }

  /** For when the entries' ranks have changed. */
  reorder(): void {
    if (this.sorted.length > 0) this.arrivals = this.sorted.concat(this.arrivals);
    this.sorted = [];
  }

  compact(): void {
    this.sorted = this.sorted.filter(isQueued);
    this.arrivals = this.arrivals.filter(isQueued);
    this.wastedSteps = 0;
  }

  /** Entries that arrive during a walk are not part of it. */
  *walk(): Generator<Entry, undefined> {
    if (this.wastedSteps > 0 && this.wastedSteps >= this.sorted.length) this.compact();
    if (this.arrivals.length > 0) this.takeInArrivals();
    for (const entry of this.sorted) {
      if (entry.queued) yield entry;
      else this.wastedSteps++;
    }
  }

  private takeInArrivals(): void {
    const arrivals = this.arrivals.splice(0).filter(isQueued);
    if (arrivals.length > FEW) {
      this.sorted = this.sorted.filter(isQueued).concat(arrivals).sort(this.compare);
      return;
    }
    for (const entry of arrivals) this.sorted = this.sorted.toSpliced(this.placeOf(entry), 0, entry);
    // Each may have replaced an entry that no walk gets to. Counted twice, to outgrow the length that it adds.
    this.wastedSteps += 2 * arrivals.length;
  }

  private placeOf(entry: Entry): number {
    let [low, high] = [0, this.sorted.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.compare(this.sorted[middle] as Entry, entry) <= 0) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

const isQueued = (entry: { queued: boolean }) => entry.queued;
