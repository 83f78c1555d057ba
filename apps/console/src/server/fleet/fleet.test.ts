import { expect, test } from 'vitest';
import type { AgentRecord } from './agent-record.ts';
import { Fleet } from './fleet.ts';

function record(serverId: string, connectedAt: number, more: Partial<AgentRecord> = {}): AgentRecord {
  const identity = { key: 'cart/1', service: 'cart', instance: '1', run: 'r', version: '1', kinds: [] };
  return { ...identity, serverId, connectedAt, presence: 'connected', acks: {}, circuits: [], ejected: [], ...more };
}

test('the later link wins, whichever news comes last', () => {
  const fleet = new Fleet('a');
  fleet.merge(record('b', 2));
  fleet.update(record('a', 1, { presence: 'lost' }));
  fleet.merge(record('c', 1));
  expect(fleet.connected()).toMatchObject([{ serverId: 'b' }]);
});

test('a dead server’s agent shows as lost at once, is given up after 30 s and forgotten after 15 minutes', () => {
  const fleet = new Fleet('a');
  const alone = new Set(['a']);
  fleet.merge(record('b', 1));
  fleet.review(alone, 1000);
  expect(fleet.connected()).toEqual([]);
  fleet.review(alone, 30_000);
  expect(fleet.all()).toMatchObject([{ presence: 'connected' }]);
  fleet.review(alone, 32_000);
  expect(fleet.all()).toMatchObject([{ presence: 'lost' }]);
  fleet.review(alone, 16 * 60_000);
  expect(fleet.get('cart/1')).toBeUndefined();
});

test('a server that was taken for dead writes its links again, also after a failed write', async () => {
  const fleet = new Fleet('a');
  fleet.update(record('a', 1));
  await fleet.save(async () => {});
  fleet.merge(record('b', 1, { presence: 'lost' }));
  await expect(fleet.save(() => Promise.reject(new Error('away')))).rejects.toThrow('away');
  const written: AgentRecord[] = [];
  await fleet.save(async (agents) => void written.push(...agents));
  expect(written).toMatchObject([{ serverId: 'a', presence: 'connected' }]);
});
