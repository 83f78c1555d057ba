import { expect, test } from 'vitest';
import { LeaseBook } from './lease-book.ts';

const demand = (perSecond) => [{ kind: 'quota', name: 'free', service: 'app', quota: 100, keys: [['', perSecond]] }];
const shareOfCold = (book, now) => book.lease('cold', demand(100), () => 2, now)[0].shares[0][1];

test('a silent agent’s share is held while it takes calls, and handed on once it does not', () => {
  let takesCalls = true;
  const book = new LeaseBook(() => takesCalls);
  book.record('hot', demand(900), 0);
  expect(shareOfCold(book, 60_000)).toBeCloseTo(0.11);
  takesCalls = false;
  expect(shareOfCold(book, 61_000)).toBeCloseTo(0.99);
});

test('an agent that reports no more demand gives its share up', () => {
  const book = new LeaseBook(() => true);
  book.record('hot', demand(900), 0);
  book.record('hot', [], 1000);
  expect(shareOfCold(book, 7000)).toBeCloseTo(0.99);
});
