import { DURABLE_OPERATIONS } from '@ballast/shared/protocol/durable-operations';
import { expect, test } from 'vitest';
import { eventually, usePostgres } from '../testing/mesh.ts';
import { joinWorker, twoServers } from '../testing/worker.ts';

const postgres = usePostgres();
const subscription = { kind: 'subscription', name: 'email', spec: { topic: 'orders', service: 'email', path: '/' } };
const acme = { kind: 'tenant', name: 'acme', spec: { isolation: 'dedicated' } };

async function start() {
  const { one, two } = await twoServers(postgres, subscription, acme);
  const shop = await joinWorker(one, 'shop');
  const join = (server, pool?) => joinWorker(server, 'email', () => 204, { pool });
  async function publish(...tenants) {
    for (const tenant of tenants) {
      await shop.ask(DURABLE_OPERATIONS.publish, { topic: 'orders', body: Buffer.from(''), tenant });
    }
  }
  const poolsHave = (...healthy) =>
    eventually(async () => {
      for (const { api } of [one, two]) {
        expect((await api.pools.list.query()).map((pool) => pool.healthy)).toEqual(healthy);
      }
    });
  return { one, two, join, publish, poolsHave };
}

const gets = (worker, ...tenants) => eventually(() => expect(worker.seen.map(({ tenant }) => tenant)).toEqual(tenants));

test('deliveries keep to a tenant’s pool or quarantine, and wait while its pool is gone', async () => {
  const { one, join, publish, poolsHave } = await start();
  const [common, own, quarantine] = [await join(one), await join(one, 'acme'), await join(one, 'quarantine')];
  await poolsHave(1, 1);
  await one.api.tenants.set.mutate({ tenant: 'bad', action: 'quarantine' });
  await publish('acme', 'acme', 'bad', 'bad', 'other', 'other');
  await Promise.all([gets(own, 'acme', 'acme'), gets(quarantine, 'bad', 'bad'), gets(common, 'other', 'other')]);
  await eventually(async () => {
    const { topics } = await one.api.messages.topics.query();
    expect(topics[0].subscriptions[0].delivered).toBe(6);
  });

  own.socket.terminate();
  await publish('acme', undefined);
  await gets(common, 'other', 'other', undefined);
  await gets(await join(one, 'acme'), 'acme');
});

test('a pool that is linked to another server than the common instances gets its deliveries', async () => {
  const { one, two, join, publish, poolsHave } = await start();
  const [common, own] = [await join(one), await join(two, 'acme')];
  await poolsHave(1);
  await publish('acme', 'other');
  await Promise.all([gets(own, 'acme'), gets(common, 'other')]);
});

test('a drained instance gets deliveries only when there is no other', async () => {
  const { one, join, publish } = await start();
  const drained = await join(one);
  const instance = await eventually(async () => (await one.api.services.get.query({ name: 'email' })).instances[0].id);
  await eventually(() => one.api.instances.drain.mutate({ service: 'email', instance }));
  await publish('a');
  await gets(drained, 'a');
  const other = await join(one);
  await eventually(async () => {
    await publish('b');
    expect(other.seen).not.toEqual([]);
  });
  await publish('c', 'c', 'c', 'c');
  await eventually(() => expect(other.seen.filter(({ tenant }) => tenant === 'c')).toHaveLength(4));
});
