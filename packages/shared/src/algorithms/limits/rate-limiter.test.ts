import { describe, expect, it } from 'vitest';
import { RateLimiter } from './rate-limiter.ts';
import { previewThrottle } from './throttle-preview.ts';

const perSecond = (count) => ({ count, periodMs: 1000 });

function passed(limiter, quota, from, to, { privileged = false, share = 1 } = {}) {
  let count = 0;
  for (let now = from; now < to; now++) if (limiter.take(quota, now, privileged, share) !== 'refuse') count++;
  return count;
}

describe.each(['token-bucket', 'leaky-bucket', 'sliding-window'])('%s', (algorithm) => {
  it.each([0, 300])('holds the rate through edits and small shares, delaying up to %i ms', (maxDelayMs) => {
    const limiter = new RateLimiter(algorithm);
    let now = 0;
    for (const [count, share] of [
      [100, 1],
      [10, 1],
      [10, 0.02],
      [50, 0.5],
    ]) {
      const quota = { rate: perSecond(count), maxDelayMs };
      const served = passed(limiter, quota, now, (now += 100_000), { share });
      // An edit may gain or lose a burst, and the few calls that were already delayed.
      expect(Math.abs(served - 100 * count * share)).toBeLessThanOrEqual(4 + 3 * count * share);
    }
  });

  it('names the moment when a retry passes', () => {
    const limiter = new RateLimiter(algorithm);
    const quota = { rate: perSecond(5) };
    for (let now = 0, round = 0; round < 20; round++) {
      while (limiter.take(quota, now) === 'admit');
      expect(limiter).toMatchObject({ remaining: 0, pressure: 1 });
      const { waitMs } = limiter;
      expect(limiter.take(quota, now + waitMs / 2)).toBe('refuse');
      expect(limiter.take(quota, (now += waitMs + 0.001))).toBe('admit');
    }
  });

  it('keeps the reserved share for privileged calls', () => {
    const limiter = new RateLimiter(algorithm);
    const quota = { rate: perSecond(100), reserved: 0.2, maxDelayMs: 100 };
    let ordinary = 0;
    for (let now = 0; now < 60_000; now += 100) {
      ordinary += passed(limiter, quota, now, now + 100);
      expect(limiter.take(quota, now + 100, true)).not.toBe('refuse');
    }
    expect(ordinary / 60).toBeGreaterThan(78);
    expect(ordinary / 60).toBeLessThan(82);
  });

  it('takes a refund, and is as new after its reset time', () => {
    const limiter = new RateLimiter(algorithm);
    const quota = { rate: perSecond(1) };
    limiter.take(quota, 0);
    limiter.refund();
    expect([limiter.take(quota, 0), limiter.take(quota, 0)]).toEqual(['admit', 'refuse']);
    expect(limiter.usage(quota, limiter.resetMs)).toBe(0);
  });
});

it('lets a burst through a token bucket, counting down', () => {
  const limiter = new RateLimiter('token-bucket');
  const take = () => [limiter.take({ rate: perSecond(1), burst: 2 }, 0), limiter.remaining, limiter.pressure];
  expect([take(), take(), take()]).toEqual([
    ['admit', 1, 0.5],
    ['admit', 0, 1],
    ['refuse', 0, 1],
  ]);
});

it('spaces a burst out through a leaky bucket', () => {
  const limiter = new RateLimiter('leaky-bucket');
  const take = () => [limiter.take({ rate: perSecond(10), maxDelayMs: 200 }, 0), limiter.waitMs];
  expect([take(), take(), take(), take()]).toEqual([
    ['admit', 0],
    ['delay', 100],
    ['delay', 200],
    ['refuse', 300],
  ]);
});

it('previews what a throttle would have refused', () => {
  const { offered, refusedByBucket } = previewThrottle([50, 0, 1_000_000, 300], 10_000, { rate: perSecond(10) });
  expect(offered).toBe(1_000_350);
  expect(refusedByBucket).toEqual([0, 0, 999_891, 200]);
});
