import { expect, test } from 'vitest';
import { stopGently } from '../../../../../agent/src/stop-gently.ts';
import { eventually, usePostgres } from '../../testing/mesh.ts';
import { meshOfTwo } from '../../testing/real-agents.ts';

const postgres = usePostgres();
const POLICY = { kind: 'idempotency', service: 'stock', spec: { wait: 'off' } };

/** Two instances, and deliveries handed to either as the link would. */
async function stock(...policies) {
  const mesh = await meshOfTwo(await postgres.create(), ...policies);
  const app = { seen: [], handle: (_, response) => response.end('held') };
  const handle = (request, response) => app.seen.push(request) && app.handle(request, response);
  const agents = [(await mesh.service('stock', handle)).agent, (await mesh.service('stock', handle)).agent];
  let turn = 0;
  const deliver = (key, { headers = [], ...rest } = {}, agent = agents[turn++ % 2]) =>
    agent.runtime.server.deliver({
      ...{
        caller: 'orders',
        method: 'POST',
        path: '/hold',
        body: Buffer.from('{}'),
        timeoutMs: 30_000,
        maxReplyBytes: 100,
      },
      ...{ headers: ['idempotency-key', key, ...headers], ...rest },
    });
  return { ...mesh, app, agents, deliver };
}

test('a delivery runs as its caller and tenant, is counted, and says whether the app may have seen it', async () => {
  const { app, agents, deliver, local } = await stock({
    kind: 'access',
    service: 'stock',
    spec: { allow: ['orders'] },
  });
  const headers = ['ballast-caller', 'admin', 'ballast-attempt', '2'];
  expect(await deliver('k', { tenant: 'acme', headers })).toMatchObject({
    type: 'delivered',
    status: 200,
    body: Buffer.from('held'),
  });
  expect(app.seen[0].headers).toMatchObject({
    'ballast-caller': 'orders',
    'x-tenant-id': 'acme',
    'ballast-attempt': '2',
  });
  expect((await agents[0].admin('/metrics')).text).toMatch(/ballast_calls_total\{.*caller="orders".*\} 1/);
  expect(await deliver('k', { maxReplyBytes: 3 })).toMatchObject({ type: 'delivered', isTooLong: true });
  expect(await deliver('k', { caller: 'web' })).toMatchObject({ type: 'undelivered', outcome: 'denied' });

  app.handle = (request) => request.socket.destroy();
  expect(await deliver('k')).toMatchObject({ type: 'unknown', outcome: 'reset' });
  app.handle = () => {};
  expect(await deliver('k', { timeoutMs: 50 })).toMatchObject({ type: 'unknown', outcome: 'timeout' });
  const gone = await local.app();
  gone.stop();
  const lonely = await local.agent('stock', ['--app', gone.port], { ready: false });
  await eventually(async () =>
    expect(await deliver('k', {}, lonely)).toMatchObject({ type: 'undelivered', outcome: 'connect-failed' }),
  );
});

test('under the policy a delivery runs again after a 5xx or an unknown outcome, says so, and stops at a success', async () => {
  const { app, deliver, caller } = await stock(POLICY);
  const orders = await caller('orders', 'stock', 2);
  const ordinary = (key) =>
    orders.call('stock', { method: 'POST', path: '/hold', body: '{}', headers: { 'idempotency-key': key } });
  app.handle = (_, response) => response.writeHead(500).end();
  expect((await deliver('k')).status).toBe(500);
  expect((await ordinary('k')).status).toBe(500);
  app.handle = (request) => request.socket.destroy();
  expect((await deliver('k')).type).toBe('unknown');
  expect((await ordinary('k')).reason).toBe('key-unknown');
  app.handle = (_, response) => response.writeHead(503).end();
  expect((await deliver('k')).status).toBe(503);
  app.handle = (_, response) => response.end('held');
  for (let i = 0; i < 2; i++) expect((await deliver('k')).body.toString()).toBe('held');
  expect(await deliver('k', { body: Buffer.from('[]') })).toMatchObject({
    type: 'undelivered',
    outcome: 'bad-request',
  });
  expect(app.seen.map(({ headers }) => headers['ballast-repeats'])).toEqual([undefined, '500', 'unknown', 'unknown']);

  // An ordinary call's unknown outcome is not the server's to overrule.
  app.handle = (request) => request.socket.destroy();
  await ordinary('own');
  expect(await deliver('own')).toMatchObject({ type: 'undelivered', outcome: 'bad-request' });
  expect(app.seen).toHaveLength(5);
});

test('a compensation waits for its step to end, and no step lands after it', async () => {
  const { app, deliver } = await stock(POLICY);
  const step = (key, options = {}) => deliver(key, { headers: ['ballast-step-key', key], ...options });
  const compensate = (key) => deliver(`undo-${key}`, { path: '/release', headers: ['ballast-step-key', key] });
  let slow;
  app.handle = (request, response) => (request.url === '/hold' ? (slow = response) : response.end());
  const running = step('slow');
  await eventually(() => expect(slow).toBeDefined());
  expect(await step('slow')).toMatchObject({ type: 'unknown', outcome: 'key-in-use' });
  expect(await compensate('slow')).toMatchObject({ type: 'undelivered', outcome: 'key-in-use' });
  slow.writeHead(500).end();
  await running;

  for (const key of ['slow', 'late']) {
    expect((await compensate(key)).status).toBe(200);
    expect(await step(key)).toMatchObject({ type: 'undelivered', outcome: 'bad-request' });
  }
  expect(app.seen.map(({ url }) => url)).toEqual(['/hold', '/release', '/release']);
});

test('a stopping agent turns new deliveries away unseen', async () => {
  const { app, agents, deliver } = await stock();
  const stopping = stopGently(agents[0], undefined);
  expect(await deliver('k')).toEqual({ type: 'undelivered', outcome: 'not-ready' });
  await stopping;
  expect(app.seen).toEqual([]);
});
