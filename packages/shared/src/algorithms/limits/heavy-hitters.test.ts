import { expect, it } from 'vitest';
import { HeavyHitters } from './heavy-hitters.ts';

it('finds heavy keys among many light ones, even a late one, and loses no call', () => {
  const counter = new HeavyHitters(() => ({ calls: 0 }), 100);
  for (let index = 0; index < 50_000; index++) {
    counter.rowOf(`light-${index}`).calls++;
    if (index % 5 === 0) counter.rowOf('steady').calls++;
    if (index >= 40_000 && index % 10 === 0) counter.rowOf('late').calls++;
  }
  const { top, overflow } = counter.drain(2);
  expect(top.map(([key]) => key)).toEqual(['steady', 'late']);
  expect(top[1][1].calls).toBeGreaterThan(990);
  expect(top[0][1].calls + top[1][1].calls + overflow.calls).toBe(61_000);
  expect(counter.drain(2)).toEqual({ top: [], overflow: { calls: 0 } });
});
