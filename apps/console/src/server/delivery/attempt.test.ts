import { expect, test } from 'vitest';
import { judge } from './attempt.ts';

const rule = { attempts: 3, backoff: { base: '1s', max: '1m' }, takesRefusal: true };
const reply = (status, ...headers) => ({ type: 'delivered', status, headers, body: new Uint8Array() });

test.each([
  [reply(204), 'succeeded', 1],
  [reply(302), 'refused', 1],
  [reply(409), 'refused', 1],
  [reply(408), 'again', 1],
  [reply(429), 'again', 1],
  [reply(500), 'again', 1],
  [{ type: 'unknown', outcome: 'timeout' }, 'again', 1],
  [{ type: 'unknown', outcome: 'aborted' }, 'again', 0],
  [{ type: 'undelivered', outcome: 'bulkhead-full' }, 'again', 0],
  [{ type: 'undelivered', outcome: 'denied' }, 'refused', 1],
])('a first result of %j is %s, with %i used', (result, type, attempts) => {
  expect(judge(result, 0, rule, 0, 1)).toMatchObject({ attempts, verdict: { type } });
});

test('the pause doubles, follows Retry-After up to the longest, and the last attempt has none', () => {
  const verdict = (result, used) => judge(result, used, rule, 0, 1).verdict;
  expect([0, 1].map((used) => verdict(reply(503), used).dueAtMs)).toEqual([1000, 2000]);
  expect(['9', '9999'].map((wait) => verdict(reply(503, 'Retry-After', wait), 0).dueAtMs)).toEqual([9000, 60_000]);
  expect(verdict(reply(503), 2)).toMatchObject({ type: 'exhausted', cause: 'HTTP 503' });
});
