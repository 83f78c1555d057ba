import { expect, test } from 'vitest';
import { rolloutToast } from './rollout-toast.ts';

const toastFor = (rollout) =>
  rolloutToast({ summary: 'Done', rollout: { elapsedMs: 9, refused: [], silent: [], lost: [], ...rollout } });

test('a change that every agent took is good news', () => {
  expect(toastFor({ applied: 2, total: 2 })).toEqual({
    tone: 'good',
    title: 'Done',
    lines: ['Saved, and applied on 2 of 2 agents in 9 ms.'],
  });
});

test('a change that reached nobody is not', () => {
  expect(toastFor({ applied: 0, total: 0 }).tone).toBe('warn');
});

test('agents that refused, stayed silent or were lost are named', () => {
  const refused = ['a', 'b'].map((instance) => ({ instance, reason: 'unknown kind' }));
  const { tone, lines } = toastFor({ applied: 1, total: 5, refused, silent: ['c'], lost: ['d'] });
  expect(tone).toBe('bad');
  expect(lines.slice(1)).toEqual([
    'Refused by a, b: unknown kind',
    'No answer yet from c.',
    'Lost, and will get it on return: d.',
  ]);
});
