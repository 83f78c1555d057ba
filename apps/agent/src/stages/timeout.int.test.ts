import { once } from 'node:events';
import { connect } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { expect, test } from 'vitest';
import { answer, hang, open, whole } from '../testing/call.ts';
import { TestMesh } from '../testing/test-mesh.ts';

const timeout = (spec, service = 'app') => ({ kind: 'timeout', name: 'limit', service, spec });

async function meshWith(spec, handle) {
  const mesh = await TestMesh.start();
  const app = await mesh.service('app', handle);
  await mesh.server.apply(timeout(spec));
  return { mesh, app, caller: await mesh.agent('caller') };
}

test('each attempt has its time, and a timeout is a 504 that names its policy', async () => {
  const { app, caller } = await meshWith({ attempt: '300ms' }, hang);
  const reply = await caller.call('app');
  expect([reply.status, reply.reason, reply.headers['ballast-policy']]).toEqual([504, 'timeout', 'limit']);
  expect(reply.headers['content-type']).toBe('application/problem+json');
  expect(JSON.parse(reply.text)).toMatchObject({ status: 504, title: 'Timed out' });
  expect(app.requests).toHaveLength(3);
});

test('the total ends the attempts', async () => {
  const { app, caller } = await meshWith({ attempt: '500ms', total: '500ms' }, hang);
  expect([(await caller.call('app')).status, app.requests.length]).toEqual([504, 1]);
});

test('the time to connect is its own limit', async () => {
  // A listener whose thread is blocked and whose backlog is full leaves further connections unanswered.
  const listener = new Worker(
    `const server = require('node:net').createServer().listen({ host: '127.0.0.1', port: 0, backlog: 1 }, () => {
       require('node:worker_threads').parentPort.postMessage(server.address().port);
       Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 30000);
     });`,
    { eval: true },
  );
  const [port] = await once(listener, 'message');
  const fillers = Array.from({ length: 4 }, () => connect(port, '127.0.0.1').on('error', () => {}));
  const mesh = await TestMesh.start();
  mesh.closers.push(
    () => listener.terminate(),
    () => fillers.forEach((socket) => socket.destroy()),
  );
  await mesh.server.list('app', port);
  await mesh.server.apply(timeout({ connect: '100ms' }));
  const reply = await (await mesh.agent('caller')).call('app', { method: 'POST' });
  expect([reply.status, reply.reason]).toEqual([502, 'connect-failed']);
  expect(reply.text).toContain('no connection within 100 ms');
});

test('a live download and a slow upload outlast the attempt and total times', async () => {
  const { mesh, caller } = await meshWith({ attempt: '400ms', total: '400ms' }, async (request, response) => {
    await buffer(request);
    for (let i = 0; i < (request.method === 'GET' ? 8 : 0); i++) await sleep(response.write('.') && 100);
    response.end('done');
  });
  expect((await caller.call('app')).text).toBe('........done');
  await mesh.server.apply(timeout({ attempt: '400ms' }));
  const upload = open(caller.ports.outbound, { host: 'app', method: 'POST' });
  for (let i = 0; i < 8; i++) await sleep(upload.request.write('.') && 100);
  upload.end();
  expect((await whole(upload)).text).toBe('done');
});

test('a reply that falls silent is cut by the idle time', async () => {
  const { caller } = await meshWith({ idle: '300ms' }, (_, response) => response.write('part'));
  await expect(caller.call('app')).rejects.toThrow('aborted');
  expect((await caller.admin('/metrics')).text).toContain('outcome="timeout"} 1');
});

test('the time left reaches the app, and bounds the calls below without blaming them', async () => {
  const mesh = await TestMesh.start();
  const deep = await mesh.service('deep', hang);
  const below = {};
  const app = await mesh.service('app', (request) => {
    below.reply = app.agent.call('deep', {
      headers: { 'ballast-deadline-ms': request.headers['ballast-deadline-ms'] },
    });
  });
  await mesh.server.apply(timeout({ total: '1s' }), {
    kind: 'breaker',
    service: 'deep',
    spec: { consecutiveFailures: 1 },
  });
  await (await mesh.agent('caller')).call('app');
  const [atApp, atDeep] = [app, deep].map(({ requests }) => Number(requests[0].headers['ballast-deadline-ms']));
  expect(atApp).toBeLessThanOrEqual(1000);
  expect(atDeep).toBeLessThanOrEqual(atApp);
  expect(await below.reply).toMatchObject({ status: 504, reason: 'timeout' });
  expect((await app.agent.status()).circuits).toEqual([]);
});

test('with no policy there is no deadline; a spent one is refused unsent, and a garbled one is ignored', async () => {
  const mesh = await TestMesh.start();
  const app = await mesh.service('app', answer(200));
  const caller = await mesh.agent('caller');
  expect((await caller.call('app', { headers: { 'ballast-deadline-ms': 0 } })).status).toBe(504);
  expect((await caller.call('app', { headers: { 'ballast-deadline-ms': 'soon' } })).status).toBe(200);
  expect(app.requests.map(({ headers }) => headers['ballast-deadline-ms'])).toEqual([undefined]);
});

test('a timeout can give a switch’s answer', async () => {
  const { mesh, caller } = await meshWith({}, hang);
  const standIn = { kind: 'degrade', name: 'stand-in', service: 'app', spec: { action: 'respond', body: '[]' } };
  await mesh.server.apply(timeout({ total: '50ms', fallback: 'stand-in' }), standIn);
  const reply = await caller.call('app');
  expect([reply.status, reply.text, reply.headers['ballast-policy'], reply.headers['ballast-degraded']]).toEqual([
    200,
    '[]',
    'limit',
    'stand-in',
  ]);
});
