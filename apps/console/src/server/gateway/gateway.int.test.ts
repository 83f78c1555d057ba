import { once } from 'node:events';
import { describe, expect, test } from 'vitest';
import { calls, TestAgent } from '../testing/agent.ts';
import { ADMIN_TOKEN, eventually, serve, usePostgres } from '../testing/mesh.ts';

const postgres = usePostgres();
const start = async () => serve(await postgres.create());
const reviewsOff = { kind: 'degrade', name: 'reviews-off', service: 'reviews' };

describe('opening a link', () => {
  test('gets the welcome, then overrides, then policies', async () => {
    const cart = await (await start()).agent('cart');
    await eventually(() => expect(cart.received.map(({ type }) => type)).toEqual(['welcome', 'overrides', 'policies']));
  });

  test('needs an agent token for that service, and this version of the link', async () => {
    const { url, api } = await start();
    const role = await api.tokens.create.mutate({ role: 'admin' });
    for (const wrong of ['nonsense', ADMIN_TOKEN, role.token]) {
      await expect(TestAgent.join(url, wrong, 'cart', 'cart-1')).rejects.toThrow('401');
    }
    const { token } = await api.tokens.create.mutate({ agent: 'cart' });
    const impostor = await TestAgent.join(url, token, 'payments', 'payments-1');
    expect(await impostor.closed).toMatchObject({
      code: 4403,
      reason: expect.stringContaining('for cart, not payments'),
    });
    expect(impostor.received).toEqual([]);
    const future = await TestAgent.join(url, token, 'cart', 'cart-1', { link: 99 });
    expect((await future.closed).reason).toContain('link version 99');
    const mumbler = new TestAgent(url, token);
    await once(mumbler.socket, 'open');
    mumbler.socket.send('{');
    expect((await mumbler.closed).reason).toContain('valid hello');
    expect(await api.agents.list.query()).toEqual([]);
  });

  test('a twin is refused while the first lives, and takes over once it is dead', async () => {
    const { url, agent, api } = await start();
    const first = await agent('cart');
    const twin = await TestAgent.join(url, first.token, 'cart', 'cart-1');
    expect((await twin.closed).reason).toContain('Another running agent has this ID');
    first.socket.pause();
    await TestAgent.join(url, first.token, 'cart', 'cart-1', { version: '0.2.0' });
    await eventually(async () =>
      expect(await api.agents.list.query()).toMatchObject([{ version: '0.2.0', health: { status: 'passing' } }]),
    );
  });
});

test('a rollout names who refused, stayed silent or dropped off, and leaves out who said goodbye', async () => {
  const { api, agent, logged } = await start();
  const [, refusing, silent, lost, left] = await Promise.all(
    ['good', 'refusing', 'silent', 'lost', 'left'].map((instance) => agent('cart', instance)),
  );
  refusing.answer = 'refuse';
  silent.answer = 'ignore';
  lost.socket.terminate();
  left.send({ type: 'goodbye' });
  await eventually(async () => expect((await api.status.get.query()).agents).toMatchObject({ connected: 3, total: 4 }));

  const { rollout, revision } = await api.policies.apply.mutate({ policies: [reviewsOff] });
  const refused = [{ instance: 'refusing', reason: 'it knows no such kind' }];
  expect(rollout).toMatchObject({ applied: 1, total: 4, refused, silent: ['silent'], lost: ['lost'] });

  silent.send({ type: 'ack', document: 'policies', revision });
  await eventually(async () => expect((await api.rollouts.get.query({ revision })).rollout.applied).toBe(2));
  expect((await api.policies.apply.mutate({ policies: [reviewsOff] })).rollout.refused).toEqual(refused);
  expect((await api.events.list.query()).items).toMatchObject([{ type: 'refused', instance: 'refusing' }]);
  expect(logged.join()).toContain('refused the policies of revision 1: it knows no such kind');
});

test('a change is sent to, and counts, only the agents that it concerns', async () => {
  const { api, agent } = await start();
  const [orders, cart] = [await agent('orders'), await agent('cart')];
  const policies = [{ kind: 'retry', name: 'pay', service: 'payments', caller: 'orders' }];
  expect((await api.policies.apply.mutate({ policies })).rollout).toMatchObject({ applied: 1, total: 1 });
  expect(orders.policies).toMatchObject(policies);
  expect(cart.received).toHaveLength(3);
  expect(await api.agents.list.query()).toMatchObject([{ revision: 1 }, { revision: 1 }]);
});

test('an agent that stops reading is dropped, the others go on, and it catches up when it returns', async () => {
  const { api, agent, url } = await start();
  const [stuck, well] = [await agent('cart', 'stuck'), await agent('cart', 'well')];
  stuck.socket.pause();
  expect((await api.policies.apply.mutate({ policies: [reviewsOff] })).rollout.silent).toEqual(['stuck']);
  expect(well.policies).toMatchObject([reviewsOff]);
  await eventually(async () => {
    stuck.report({});
    expect((await api.status.get.query()).agents.lost).toEqual(['stuck']);
  });
  const back = await TestAgent.join(url, stuck.token, 'cart', 'stuck');
  await eventually(() => expect(back.policies).toMatchObject([reviewsOff]));
});

test('a report speaks only for its own service, and a bad message costs nothing else', async () => {
  const { api, agent } = await start();
  const cart = await agent('cart');
  cart.socket.send('{"type":"from-the-future"}');
  const forged = { caller: 'orders', service: 'payments', state: 'open', why: 'forged', shadow: false } as const;
  cart.report({
    series: [
      calls('cart', 'catalog', { ok: 1 }),
      calls('cart', 'nul\0', { 'unknown-service': 1 }),
      calls('ingress', 'cart', { ok: 2 }),
      calls('orders', 'payments', { timeout: 9 }),
      calls('ingress', 'payments', { timeout: 9 }),
    ],
    circuits: [forged],
  });
  await eventually(async () => {
    const { edges } = await api.map.get.query();
    expect(edges.map(({ caller, service }) => `${caller}>${service}`)).toEqual([
      'cart>catalog',
      'cart>nul\ufffd',
      'ingress>cart',
    ]);
  });
  expect((await api.breakers.list.query()).map((card) => card.service)).toEqual(['cart']);
});

test('the embedded registry lists the connected, healthy instances', async () => {
  const { agent } = await start();
  const caller = await agent('storefront');
  const expectListed = (known: boolean, ids: string[]) =>
    eventually(() => expect(caller.latest('endpoints')).toMatchObject({ known, endpoints: ids.map((id) => ({ id })) }));
  caller.send({ type: 'watch', service: 'cart' });
  await expectListed(false, []);
  const [a, b, c] = [await agent('cart', 'a'), await agent('cart', 'b'), await agent('cart', 'c')];
  await expectListed(true, ['a', 'b', 'c']);
  c.socket.terminate();
  await expectListed(true, ['a', 'b']);
  a.status('a', 'critical');
  await expectListed(true, ['b']);
  b.send({ type: 'goodbye' });
  // Only its link is known to be broken, so it is a better bet than nothing.
  await expectListed(true, ['c']);
});
