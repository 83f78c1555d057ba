import { expect, test } from 'vitest';
import { backoffMs, retryAfterMs } from './backoff.ts';
import { RetryBudget } from './retry-budget.ts';

test.for([
  ['none', [0, 0, 0], [0, 0, 0]],
  ['fixed', [100, 100, 100], [100, 100, 100]],
  ['random', [100, 100, 100], [300, 300, 300]],
  ['exponential', [50, 100, 150], [100, 200, 300]],
])('%s backoff lies between %j and %j', ([strategy, least, most]) => {
  const pauses = (draw) =>
    [1, 2, 3].map((failures) => backoffMs({ strategy, baseMs: 100, maxMs: 300 }, failures, draw));
  expect([pauses(0), pauses(1)]).toEqual([least, most]);
});

test('Retry-After is seconds or a date', () => {
  const now = Date.parse('2030-01-01T00:00:00Z');
  const values = ['2', 'Tue, 01 Jan 2030 00:00:05 GMT', 'Mon, 31 Dec 2029 00:00:00 GMT', 'soon', ''];
  expect(values.map((value) => retryAfterMs(value, now))).toEqual([2000, 5000, 0, 0, 0]);
});

test('the budget is a floor, a share of the calls, and no more however long the calm', () => {
  const budget = new RetryBudget();
  const spendAll = (now) => {
    let count = 0;
    for (; budget.canSpend(1, now); count++) budget.spend(1);
    return count;
  };
  const earn = (calls) => Array.from({ length: calls }, () => budget.earn(0.25));
  expect([spendAll(0), spendAll(3000), earn(40) && spendAll(3000), earn(100_000) && spendAll(3000)]).toEqual([
    10, 3, 10, 100,
  ]);
});
