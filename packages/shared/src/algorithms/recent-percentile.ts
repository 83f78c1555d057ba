import { addCounts, bucketOf, type Histogram, percentileMs } from './histogram.ts';

const LEAST_SAMPLES = 20;
const PERIOD_MS = 10_000;
const RECOMPUTE_MS = 250;

/** A percentile of the latencies of the last ten to twenty seconds, or of the last twenty to forty calls if that is more. */
export class RecentPercentile {
  private older: Histogram = {};
  private newer: Histogram = {};
  private samples = 0;
  private newerSamples = 0;
  private turnedAt = 0;
  private known = { quantile: 0, at: -Infinity, valueMs: undefined as number | undefined };

  add(latencyMs: number, now: number): void {
    if (now - this.turnedAt >= PERIOD_MS && this.newerSamples >= LEAST_SAMPLES) {
      this.older = this.newer;
      this.newer = {};
      this.newerSamples = 0;
      this.turnedAt = now;
    }
    const bucket = bucketOf(latencyMs);
    this.newer[bucket] = (this.newer[bucket] ?? 0) + 1;
    this.newerSamples++;
    this.samples++;
  }

  /** Undefined until there are enough calls to tell. */
  readMs(quantile: number, now: number): number | undefined {
    if (this.samples < LEAST_SAMPLES) return undefined;
    if (quantile !== this.known.quantile || now - this.known.at >= RECOMPUTE_MS) {
      this.known = { quantile, at: now, valueMs: percentileMs(addCounts({ ...this.older }, this.newer), quantile) };
    }
    return this.known.valueMs;
  }
}
