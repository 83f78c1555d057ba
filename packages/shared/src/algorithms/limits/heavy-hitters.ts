import { addCounts } from '../histogram.ts';

/**
 * Counts for the keys with the most calls, in bounded memory. When the table fills, its lighter half moves to the
 * overflow row, so a call costs one lookup and, spread over many calls, a little sorting.
 *
 *   rows + overflow = every call;  a count is never too high, and is exact while there are at most `capacity` keys
 */
export class HeavyHitters<Row extends Record<string, number> & { calls: number }> {
  private readonly rows = new Map<string, Row>();
  private readonly emptyRow: () => Row;
  private readonly capacity: number;
  private overflow: Row;

  constructor(emptyRow: () => Row, capacity = 2000) {
    this.emptyRow = emptyRow;
    this.capacity = capacity;
    this.overflow = emptyRow();
  }

  /** The row to add to. */
  rowOf(key: string): Row {
    let row = this.rows.get(key);
    if (row) return row;
    if (this.rows.size >= this.capacity) this.keepHeaviest(Math.floor(this.capacity / 2));
    this.rows.set(key, (row = this.emptyRow()));
    return row;
  }

  /** The heaviest keys, heaviest first, and the sum of all the others. Counting then starts again. */
  drain(most: number): { top: [string, Row][]; overflow: Row } {
    const result = { top: this.keepHeaviest(most), overflow: this.overflow };
    this.rows.clear();
    this.overflow = this.emptyRow();
    return result;
  }

  private keepHeaviest(most: number): [string, Row][] {
    const ranked = [...this.rows].sort((a, b) => b[1].calls - a[1].calls);
    for (const [key, row] of ranked.splice(most)) {
      addCounts(this.overflow, row);
      this.rows.delete(key);
    }
    return ranked;
  }
}
