import { afterAll, beforeAll, expect, test } from 'vitest';
import { type Mesh, startMesh } from './harness/mesh.ts';
import { waitFor } from './harness/wait-for.ts';

let mesh: Mesh;
beforeAll(async () => {
  mesh = await startMesh({ registry: 'embedded' });
}, 200_000);
afterAll(() => mesh?.stop());

test('an agent killed between the app’s work and the store leaves the key unknown, and its IDs go on', {
  timeout: 120_000,
}, async () => {
  await mesh.apply(
    'kind: idempotency\nname: charges-once\nservice: payments\nmatch: { methods: [POST], path: /charges }\nspec: { keep: 24h }',
  );
  const orders = await mesh.startAgent({ service: 'orders' });
  const { app, agent } = await mesh.startService('payments');
  const ids = async () => JSON.parse((await agent.get('/v1/ids?count=10000')).body).ids;
  const before = await ids();
  const charge = () =>
    orders.call('payments', '/charges', { method: 'POST', headers: { 'idempotency-key': 'k' }, body: 'pay' });

  app.handler = (_, response) => {
    process.kill(agent.process.pid, 'SIGKILL');
    response.end('charged');
  };
  expect((await charge()).headers['ballast-reason']).toBe('reset');
  await agent.restart();
  await waitFor('the key was unknown', async () => (await charge()).headers['ballast-reason'] === 'key-unknown');
  expect(JSON.parse((await orders.get('/v1/idempotency/payments/k')).body)).toMatchObject({ state: 'unknown' });
  expect(app.requests).toHaveLength(1);
  expect(new Set([...before, ...(await ids())]).size).toBe(20_000);
});
