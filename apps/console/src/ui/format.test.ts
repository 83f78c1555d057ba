import { expect, test } from 'vitest';
import { formatLatency, formatRate, formatShare, formatSpan, NO_DATA } from './format.ts';

test('a missing figure, zero and a trickle all read differently', () => {
  expect([undefined, 0, 0.03, 12.34, 15_300].map(formatRate)).toEqual([NO_DATA, '0/s', '<0.1/s', '12.3/s', '15.3K/s']);
});

test('only a flawless record reads 100%', () => {
  expect([1, 0.99999, 0.29, 0].map(formatShare)).toEqual(['100%', '99.9%', '29%', '0%']);
});

test('latencies and spans change unit as they grow', () => {
  expect([0.42, 9.96, 999.7].map(formatLatency)).toEqual(['0.4 ms', '10 ms', '1.0 s']);
  expect([-5, 59_600, 245_000, 7_260_000, 9e7].map(formatSpan)).toEqual(['0s', '1m 00s', '4m 05s', '2h 01m', '1d 01h']);
});
