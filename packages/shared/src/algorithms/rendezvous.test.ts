import { expect, test } from 'vitest';
import { hashText, rendezvousScore } from './rendezvous.ts';

const KEYS = Array.from({ length: 20_000 }, (_, i) => hashText(`session-${i}`));

function owners(weights) {
  const members = weights.map((_, i) => hashText(`cart-10.0.0.${i}-7403`));
  return KEYS.map((key) => {
    const scores = members.map((member, i) => rendezvousScore(key, member, weights[i]));
    return scores.indexOf(Math.max(...scores));
  });
}

test.for([1, 3, 9])('adding one member to %i moves about 1/(n + 1) of the keys, all to it', (n) => {
  const before = owners(Array(n).fill(1));
  const moved = owners(Array(n + 1).fill(1)).filter((owner, i) => owner !== before[i]);
  expect(new Set(moved)).toEqual(new Set([n]));
  expect(Math.abs(moved.length / KEYS.length - 1 / (n + 1))).toBeLessThan(0.01);
});

test('keys follow the weights', () => {
  expect(owners([3, 1]).filter((owner) => owner === 0).length / KEYS.length).toBeCloseTo(0.75, 1);
});
