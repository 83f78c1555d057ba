/**
 * Latency counts in buckets that each grow by a tenth: bucket i ends at 0.05 ms × 1.1^i. Histograms merge by adding
 * counts, so a percentile over any set of agents and seconds is within 5% of the true value.
 */
const FIRST_BOUND_MS = 0.05;
const LOG_GROWTH = Math.log(1.1);

/** The last bucket holds everything above about an hour. */
export const BUCKET_COUNT = 192;

/** Count by bucket number, without the empty buckets. */
export type Histogram = Record<number, number>;

export function bucketOf(latencyMs: number): number {
  if (latencyMs <= FIRST_BOUND_MS) return 0;
  return Math.min(BUCKET_COUNT - 1, Math.ceil(Math.log(latencyMs / FIRST_BOUND_MS) / LOG_GROWTH));
}

export function upperBoundMs(bucket: number): number {
  return FIRST_BOUND_MS * Math.exp(bucket * LOG_GROWTH);
}

/** Adds one set of counts, such as a histogram or counts by outcome, into another. */
export function addCounts<Counts extends Partial<Record<string, number>>>(into: Counts, from: Counts): Counts {
  const sums: Partial<Record<string, number>> = into;
  for (const key in from) sums[key] = (sums[key] ?? 0) + (from[key] ?? 0);
  return into;
}

/** The middle of the bucket that holds the given quantile (0 to 1); undefined for an empty histogram. */
export function percentileMs(histogram: Histogram, quantile: number): number | undefined {
  // Integer keys come in ascending order.
  const buckets = Object.entries(histogram);
  let remaining = quantile * buckets.reduce((sum, [, count]) => sum + count, 0);
  for (const [bucket, count] of buckets) {
    remaining -= count;
    if (count > 0 && remaining <= 0) return upperBoundMs(Number(bucket) - 0.5);
  }
  return undefined;
}
