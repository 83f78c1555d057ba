/**
 * The keys with the most calls, in bounded memory. When the table fills, its lighter half moves to the overflow count,
 * so a call costs one lookup and, spread over many calls, a little sorting.
 *
 *   counts + overflow = every call;  a count is never too high, and is exact while there are at most `capacity` keys
 */
export class HeavyHitters {
  private readonly counts = new Map<string, { key: string; calls: number }>();
  private readonly capacity: number;
  private overflow = 0;

  constructor(capacity = 2000) {
    this.capacity = capacity;
  }

  add(key: string, calls = 1): void {
    const known = this.counts.get(key);
    if (known) {
      known.calls += calls;
      return;
    }
    if (this.counts.size >= this.capacity) this.keepHeaviest(Math.floor(this.capacity / 2));
    this.counts.set(key, { key, calls });
  }

  /** The heaviest keys, heaviest first, and the calls of all the others. Counting then starts again. */
  drain(most: number): { top: { key: string; calls: number }[]; overflow: number } {
    const result = { top: this.keepHeaviest(most), overflow: this.overflow };
    this.counts.clear();
    this.overflow = 0;
    return result;
  }

  private keepHeaviest(most: number): { key: string; calls: number }[] {
    const ranked = [...this.counts.values()].sort((a, b) => b.calls - a.calls);
    for (const { key, calls } of ranked.splice(most)) {
      this.overflow += calls;
      this.counts.delete(key);
    }
    return ranked;
  }
}
