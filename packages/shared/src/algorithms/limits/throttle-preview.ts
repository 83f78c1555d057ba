/**
 * What a throttle would have refused: recorded calls replayed through the agent's own limiter, spread evenly within
 * each bucket. A bucket of more than 500 calls is replayed in 500 steps, each of which stops at its first refusal.
 */
import { type Quota, type RateAlgorithm, RateLimiter } from './rate-limiter.ts';

const MAX_STEPS = 500;

export interface ThrottlePreview {
  offered: number;
  refused: number;
  refusedByBucket: number[];
}

/** `callsByBucket` is oldest first, with 0 for an idle bucket. */
export function previewThrottle(
  callsByBucket: readonly number[],
  bucketMs: number,
  quota: Quota,
  algorithm: RateAlgorithm = 'token-bucket',
): ThrottlePreview {
  const limiter = new RateLimiter(algorithm);
  const preview: ThrottlePreview = { offered: 0, refused: 0, refusedByBucket: [] };
  for (const [bucket, calls] of callsByBucket.entries()) {
    const steps = Math.min(calls, MAX_STEPS);
    let refused = 0;
    for (let step = 0; step < steps; step++) {
      const now = (bucket + step / steps) * bucketMs;
      let left = Math.floor((calls * (step + 1)) / steps) - Math.floor((calls * step) / steps);
      while (left > 0 && limiter.take(quota, now) !== 'refuse') left--;
      refused += left;
    }
    preview.offered += calls;
    preview.refused += refused;
    preview.refusedByBucket.push(refused);
  }
  return preview;
}
