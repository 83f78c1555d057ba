import { LeaseBook } from '@ballast/shared/algorithms/limits/lease-book';
import { demandSchema } from '@ballast/shared/protocol/limits';
import { expect, test } from 'vitest';
import { FleetQuotas } from '../../link/fleet-quotas.ts';
import { Telemetry } from '../../telemetry/telemetry.ts';
import { Buckets } from './buckets.ts';

function instance(quota, instances) {
  const runtime = { telemetry: new Telemetry({ info() {} }), fleet: Object.assign(new FleetQuotas(), { instances }) };
  const terms = { algorithm: 'token-bucket', quota, per: 'tenant', isFleet: true };
  const buckets = new Buckets(runtime, { service: 'app', kind: 'app' }, { kind: 'rate-limit', name: 'limit' }, terms);
  const admits = (key, now) => {
    const bucket = buckets.offer(key, now);
    return bucket.take(quota, now, false, bucket.share) === 'admit';
  };
  return { ...runtime, buckets, admits };
}

test('a fleet’s quota holds within a tenth, with nine tenths of the load on one of five instances', () => {
  const book = new LeaseBook();
  const agents = Array.from({ length: 5 }, () => instance({ rate: { count: 100, periodMs: 1000 } }, 5));
  let admitted = 0;
  for (let call = 0; call < 10_000; call++) {
    const now = call * 2;
    const agent = agents[call % 10 === 0 ? 1 + ((call / 10) % 4) : 0];
    if (agent.admits('acme', now) && now >= 5000) admitted++;
    // The server goes away after 12 s.
    if (now % 200 !== 0 || now === 0 || now > 12_000) continue;
    const turn = (now / 200) % 5;
    const { fleet } = agents[turn];
    fleet.useLeases(
      5,
      book.lease(`agent-${turn}`, fleet.takeDemands(now), () => 5, now),
    );
  }
  expect(Math.abs(admitted / 1500 - 1)).toBeLessThan(0.1);
});

test('a flood of keys leaves buckets and demand bounded, and an active tenant’s bucket spent', () => {
  const { admits, buckets, fleet } = instance({ rate: { count: 5, periodMs: 3_600_000 } }, 1);
  let admitted = 0;
  for (let i = 0; i < 200_000; i++) {
    admits(`key-${i}`, i / 20);
    if (i % 1000 === 0 && admits('acme', i / 20)) admitted++;
  }
  expect(admitted).toBe(5);
  expect(buckets.store.size).toBe(50_000);
  expect(demandSchema.parse(fleet.takeDemands(10_000)[0]).keys.length).toBeLessThanOrEqual(5000);
});

test('limiting ends after ten calm seconds, with what it refused', () => {
  const { buckets, telemetry } = instance({ rate: { count: 1, periodMs: 1000 } }, 1);
  for (const now of [0, 2000]) buckets.meter.refuse('over 1/s', now);
  for (const now of [11_000, 12_000]) buckets.meter.takeRecent(now);
  expect(telemetry.events.map(({ state, why }) => `${state}: ${why}`)).toEqual([
    'began: over 1/s',
    'ended: refused 2 calls in 2s',
  ]);
});
