import { describe, expect, it } from 'vitest';
import { FleetShare, shareOfQuota } from './fleet-share.ts';
import { RateLimiter } from './rate-limiter.ts';
import { exponential, seeded } from './testing/random.ts';

function splitQuota({ count, periodMs }, demands) {
  const total = demands.reduce((sum, demand) => sum + demand, 0);
  return demands.map((demand) => shareOfQuota((count * 1000) / periodMs, demand, total, demands.length));
}

/** The share of the quota that five agents admit, after the first period's burst. Leases arrive a second late. */
function admitted(algorithm, rate, { times = 3, moveEveryMs = Infinity, serverLeavesAt = Infinity } = {}) {
  const random = seeded(1);
  const agents = Array.from({ length: 5 }, () => ({ limiter: new RateLimiter(algorithm), fleet: new FleetShare() }));
  const gapMs = rate.periodMs / rate.count;
  const quota = { rate, maxDelayMs: algorithm === 'leaky-bucket' ? Math.min(5000, rate.periodMs) : 0 };
  const from = 3 * rate.periodMs;
  const to = from + Math.max(60_000, 10 * rate.periodMs);
  let shares = [];
  let count = 0;
  for (let now = 0, reportAt = 1000; now < to; now += exponential(random, gapMs / times)) {
    for (; reportAt <= Math.min(now, serverLeavesAt); reportAt += 1000) {
      for (const [index, share] of shares.entries()) agents[index].fleet.leased = share;
      shares = splitQuota(
        rate,
        agents.map(({ fleet }) => fleet.report(1000)),
      );
    }
    const offset = random() < 0.9 ? 0 : 1 + Math.floor(4 * random());
    const { limiter, fleet } = agents[(Math.floor(now / moveEveryMs) + offset) % 5];
    if (limiter.take(quota, now, false, fleet.offer(5)) !== 'refuse' && now >= from) count++;
  }
  return (count * gapMs) / (to - from);
}

describe.each(['token-bucket', 'leaky-bucket', 'sliding-window'])('a fleet of %s limiters', (algorithm) => {
  describe.each([
    [500, 1000],
    [10, 1000],
    [60, 60_000],
  ])('at %i calls in %i ms', (count, periodMs) => {
    it.each([
      ['nine tenths of the load on one', {}],
      ['the load moving', { moveEveryMs: Math.max(30_000, 2 * periodMs) }],
      ['the server away', { serverLeavesAt: 10 * periodMs }],
    ])('holds within a tenth with %s', (_, options) => {
      const share = admitted(algorithm, { count, periodMs }, options);
      expect(share).toBeGreaterThan(0.9);
      expect(share).toBeLessThan(1.1);
    });
  });

  it('admits a skewed load that is under the quota', () => {
    expect(admitted(algorithm, { count: 500, periodMs: 1000 }, { times: 0.7 })).toBeGreaterThan(0.68);
  });
});

it('splits an unused quota evenly', () => {
  expect(splitQuota({ count: 100, periodMs: 1000 }, [0, 0, 0, 0])).toEqual([0.25, 0.25, 0.25, 0.25]);
});
