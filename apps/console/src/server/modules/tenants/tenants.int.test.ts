import { expect, test } from 'vitest';
import { calls } from '../../testing/agent.ts';
import { eventually, serve, usePostgres } from '../../testing/mesh.ts';

const postgres = usePostgres();
const start = async () => serve(await postgres.create());
const tenancy = { kind: 'tenancy', name: 'default', spec: { tiers: { gold: {}, free: {} }, defaultTier: 'free' } };
const acme = { kind: 'tenant', name: 'acme', spec: { tier: 'gold', isolation: 'dedicated' } };
const load = (tenant, calls, refused = 0, service = 'orders') => ({
  side: 'serving',
  service,
  tenant,
  calls,
  refused,
  failed: 0,
  busyMs: calls,
});

function joinPool(agent, id, pool) {
  const endpoint = { id, host: '127.0.0.1', port: 8080, weight: 1, pool };
  agent.send({ type: 'status', endpoint, health: { status: 'passing', detail: '' } });
}

test('policies are checked against each other', async () => {
  const { api } = await start();
  const apply = (...policies) => api.policies.apply.mutate({ policies });
  await expect(apply(acme)).rejects.toThrow('define it in a tenancy policy first');
  await apply(acme, tenancy);
  await expect(apply({ ...acme, spec: { tier: 'glod' } })).rejects.toThrow('did you mean gold');
  await expect(apply({ ...tenancy, name: 'another' })).rejects.toThrow('a mesh has one, which is default');
  await expect(apply({ kind: 'tenant', name: 'twin', spec: { id: 'acme' } })).rejects.toThrow('the same tenant');
  await expect(apply({ ...tenancy, spec: {} })).rejects.toThrow('tenant/acme is in the tier gold');
  await expect(api.policies.remove.mutate({ kind: 'tenancy', name: 'default' })).rejects.toThrow('tier gold');
  await api.policies.apply.mutate({ policies: [acme, { ...tenancy, name: 'renamed' }], prune: true });
});

test('a pool outlives its instances and the server, until it is removed', async () => {
  const first = await start();
  const orders = await first.agent('orders');
  joinPool(orders, 'orders-1', 'acme');
  const pool = { service: 'orders', pool: 'acme' };
  await eventually(() => expect(orders.latest('overrides').document.pools).toEqual([pool]));
  await expect(first.api.pools.remove.mutate(pool)).rejects.toThrow('still has an instance');
  orders.send({ type: 'goodbye' });
  await orders.closed;
  await first.close();

  const { api, agent } = await serve(first.databaseUrl);
  const web = await agent('web');
  expect(web.latest('overrides').document.pools).toEqual([pool]);
  expect(await api.pools.list.query()).toMatchObject([{ ...pool, instances: 0 }]);
  expect((await api.pools.remove.mutate(pool)).rollout).toMatchObject({ applied: 1, total: 1 });
  expect(web.latest('overrides').document.pools).toEqual([]);
});

test('tenants are ranked, placed, previewed and held', async () => {
  const { api, agent } = await start();
  await api.policies.apply.mutate({ policies: [tenancy, acme] });
  const [orders, own, cart] = [await agent('orders'), await agent('orders', 'orders-2'), await agent('cart')];
  joinPool(own, 'orders-2', 'acme');
  orders.report({ tenants: [load('initech', 1000), load('globex', 20, 10), load('acme', 5)] });
  cart.report({ tenants: [load('acme', 5, 0, 'cart'), load('initech', 1, 0, 'cart'), load('forged', 9999)] });
  await eventually(async () =>
    expect((await api.tenants.list.query()).items).toMatchObject([
      { tenant: 'initech', tier: 'free', isolation: 'shared', sharesWith: ['globex', 'acme'] },
      { tenant: 'globex', sharesWith: ['initech'] },
      { tenant: 'acme', tier: 'gold', pools: [{ service: 'orders', isEmpty: false }], sharesWith: ['initech'] },
    ]),
  );
  expect((await api.tenants.list.query({ by: 'refusals' })).items[0].tenant).toBe('globex');
  expect((await api.tenants.get.query({ tenant: 'acme' })).services).toMatchObject([
    { service: 'cart', mode: 'shared', instances: ['cart-1'], neighbourCount: 1 },
    { service: 'orders', mode: 'dedicated', instances: ['orders-2'], neighbourCount: 0 },
  ]);
  await eventually(async () =>
    expect((await api.tenants.preview.query({ tenant: 'initech', rate: '10/h' })).services).toEqual([
      { service: 'orders', offered: 1000, refused: 990 },
      { service: 'cart', offered: 1, refused: 0 },
    ]),
  );

  const set = async (input) => (await api.tenants.set.mutate({ tenant: 'initech', ...input })).summary;
  expect(await set({ action: 'throttle', forMs: 60_000 })).toBe('Tenant initech is throttled to 10/s for 1m');
  expect(cart.overrides).toMatchObject([{ state: 'throttled', expiresAt: expect.any(Number) }]);
  expect(await set({ action: 'quarantine' })).toContain('gets 1/s at each');
  expect(await set({ action: 'release' })).toBe('Tenant initech is released');
  expect(cart.overrides).toEqual([]);
  expect(await set({ action: 'throttle', tenant: 'inittech' })).toContain('no call from it has been seen');
});

test('an app that does not forward the tenant is pointed out', async () => {
  const { api, agent } = await start();
  const arriving = { ...calls('web', 'orders', { ok: 20 }), side: 'serving', withTenant: 20 };
  const kept = { ...calls('orders', 'cart', { ok: 20 }), withTenant: 19 };
  (await agent('orders')).report({ series: [arriving, kept, calls('orders', 'payments', { ok: 20 })] });
  (await agent('cron')).report({ series: [calls('cron', 'orders', { ok: 20 })] });
  await eventually(async () =>
    expect(await api.tenants.lostEdges.query()).toEqual([
      { caller: 'orders', service: 'payments', arriving: 1, forwarded: 0 },
    ]),
  );
});

test('among 10,000 tenants, a heavy one that comes last is still ranked first', async () => {
  const { api, agent } = await start();
  const names = Array.from({ length: 10_000 }, (_, index) => `t${index}`);
  await api.policies.apply.mutate({ policies: [tenancy, ...names.map((name) => ({ kind: 'tenant', name }))] });
  const orders = await agent('orders');
  for (let from = 0; from < names.length; from += 1000) {
    orders.report({ tenants: names.slice(from, from + 1000).map((name) => load(name, 1)) });
  }
  orders.report({ tenants: [load('latecomer', 500)] });
  await eventually(async () => {
    const { items, paging } = await api.tenants.list.query();
    expect([items[0].tenant, items.length, paging.matching]).toEqual(['latecomer', 50, 10_001]);
    expect(items[0].share).toBeCloseTo(500 / 10_500);
  });
  expect((await api.tenants.list.query({ search: 'T9999' })).items).toMatchObject([{ policy: 't9999' }]);
  expect((await api.policies.search.query()).items[0].key).toBe('tenancy/default');
});
