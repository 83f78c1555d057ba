import { LATENCY_FLOOR_MS } from '@ballast/shared/algorithms/latency-estimate';
import { expect, test } from 'vitest';
import { Instance } from './instance.ts';

test('a long poll makes an instance look hung only until a later call is answered', () => {
  const instance = new Instance({ id: 'a', connect() {} }, 0);
  const [poll, quick, next] = [0, 10, 20].map((startedAt) => ({ startedAt }));
  for (const attempt of [poll, quick, next]) instance.addPending(attempt);
  expect(instance.latencyMs(1000)).toBe(1000);
  instance.removePending(quick, true);
  expect(instance.latencyMs(1000)).toBe(980);
  instance.removePending(next, false);
  expect([instance.latencyMs(30_000), instance.pendingCount]).toEqual([LATENCY_FLOOR_MS, 1]);
  instance.addPending({ startedAt: 30_000 });
  instance.removePending(poll, true);
  expect(instance.latencyMs(30_500)).toBe(500);
});
