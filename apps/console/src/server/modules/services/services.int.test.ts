import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { toMeta } from '@ballast/registry/consul/entries';
import { LINK_VERSION } from '@ballast/shared/protocol/link';
import { expect, onTestFinished, test } from 'vitest';
import { consulIsMissing, startTestConsul } from '../../../../../cli/src/local/testing/test-consul.ts';
import { calls, TestAgent } from '../../testing/agent.ts';
import { eventually, serve, usePostgres } from '../../testing/mesh.ts';

const postgres = usePostgres();

test('the map tells services, externals, the ingress and unknown names apart', async () => {
  const { api, agent } = await serve(await postgres.create());
  const [one, two] = [await agent('cart'), await agent('cart', 'cart-2')];
  const carrier = { kind: 'external-service', name: 'carrier', spec: { urls: ['https://carrier.example'] } };
  await api.policies.apply.mutate({ policies: [carrier] });
  two.status('cart-2', 'critical');
  one.report({ series: [calls('ingress', 'cart', { ok: 1 }), calls('cart', 'typo', { 'unknown-service': 1 })] });
  await eventually(async () =>
    expect((await api.map.get.query()).nodes).toMatchObject([
      { name: 'carrier', kind: 'external', health: 'unknown' },
      { name: 'cart', kind: 'meshed', health: 'degraded', instances: { total: 2, healthy: 1 } },
      { name: 'ingress', kind: 'ingress' },
      { name: 'typo', kind: 'unknown', health: 'unknown' },
    ]),
  );
  await expect(api.services.get.query({ name: 'carts' })).rejects.toThrow('did you mean cart?');

  one.socket.terminate();
  two.socket.terminate();
  await eventually(async () => expect((await api.services.get.query({ name: 'cart' })).service.health).toBe('unknown'));
});

test('an agent that only makes calls is neither an unhealthy instance, nor a spare for a drain', async () => {
  const { api, agent, url } = await serve(await postgres.create());
  const { token } = await agent('cart');
  const worker = new TestAgent(url, token);
  await once(worker.socket, 'open');
  const identity = { service: 'cart', instance: 'worker', run: randomUUID(), version: '0.1.0', kinds: [] };
  worker.send({ type: 'hello', link: LINK_VERSION, ...identity });
  await eventually(async () =>
    expect(await api.services.list.query()).toMatchObject([
      { health: 'healthy', instances: { total: 2, serving: 1, healthy: 1 } },
    ]),
  );
  const { summary } = await api.instances.drain.mutate({ service: 'cart', instance: 'cart-1', reason: 'cut \ud83d' });
  expect(summary).toContain('no other instance');
});

test.skipIf(consulIsMissing)(
  'services that only Consul knows show with their health, and each app counts once',
  async () => {
    const consul = await startTestConsul({ connect: false });
    onTestFinished(() => consul.stop());
    const register = (Name: string, ID: string, Status: string, Meta = {}) =>
      consul.api('PUT', 'agent/service/register', { Name, ID, Meta, Port: 8080, Check: { TTL: '10m', Status } });
    await register('legacy', 'legacy-1', 'passing');
    await register('legacy', 'legacy-2', 'critical');
    await register(
      'cart',
      'cart-1',
      'passing',
      toMeta({ id: 'cart-1', host: '127.0.0.1', port: 8080, mesh: { port: 8081, tls: true }, weight: 1 }),
    );

    const { api, agent } = await serve(await postgres.create(), {
      registry: { type: 'consul', address: consul.address },
    });
    expect((await agent('cart')).latest('welcome')?.registry).toEqual({ type: 'consul', address: consul.address });
    await api.policies.apply.mutate({
      policies: [{ kind: 'access', name: 'a', service: 'legacy', spec: { allow: [] } }],
    });
    await eventually(async () =>
      expect(await api.services.list.query()).toMatchObject([
        { name: 'cart', kind: 'meshed', health: 'healthy', instances: { total: 1 } },
        { name: 'legacy', kind: 'plain', health: 'degraded', instances: { total: 2, healthy: 1, meshed: 0 } },
      ]),
    );
    expect((await api.policies.list.query())[0].notes).toEqual(['legacy has no agent to enforce it']);
  },
);
