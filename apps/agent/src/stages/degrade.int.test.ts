import { expect, test } from 'vitest';
import { call } from '../testing/call.ts';
import { TestMesh } from '../testing/test-mesh.ts';

const on = (name) => ({ type: 'switch', name, state: 'on' });
const respond = (name, more = {}) => ({
  kind: 'degrade',
  name,
  service: 'app',
  spec: { action: 'respond', body: name },
  ...more,
});

test('a switch does nothing until it is on, then answers even for a service that is not there', async () => {
  const mesh = await TestMesh.start();
  const spec = { action: 'respond', status: 200, headers: { 'Content-Type': 'application/json' }, body: '["é"]' };
  await mesh.server.apply(respond('empty', { spec }));
  const caller = await mesh.agent('caller');
  expect(await caller.call('app')).toMatchObject({ status: 502, reason: 'unknown-service' });
  await mesh.server.override(on('empty'));
  expect(await caller.call('app', { method: 'POST', body: Buffer.alloc(2_000_000) })).toMatchObject({
    status: 200,
    text: '["é"]',
    headers: {
      'content-type': 'application/json',
      'ballast-reason': 'degraded',
      'ballast-degraded': 'empty',
      'cache-control': 'no-store',
    },
  });
  await mesh.server.override({ ...on('empty'), state: 'off' });
  expect((await caller.call('app')).status).toBe(502);
});

test('reject says that the feature is off, at the ingress too, and trips no breaker', async () => {
  const mesh = await TestMesh.start();
  const app = await mesh.service('app', undefined, ['--ingress', 0]);
  await mesh.server.apply(
    { kind: 'degrade', name: 'off', service: 'app', spec: { body: 'Back soon.' } },
    { kind: 'breaker', service: '*', spec: { consecutiveFailures: 1 } },
  );
  await mesh.server.override(on('off'));
  const reply = await call(app.agent.ports.ingress);
  expect([reply.status, reply.reason, JSON.parse(reply.text).detail, app.requests]).toEqual([
    503,
    'degraded',
    'Back soon.',
    [],
  ]);
  await mesh.server.override();
  expect((await call(app.agent.ports.ingress)).status).toBe(200);
});

test('the most specific switch that is on answers', async () => {
  const mesh = await TestMesh.start();
  const policies = [
    respond('caller', { caller: 'caller' }),
    respond('tenant', { match: { tenants: ['acme'] } }),
    respond('header', { match: { headers: { 'X-Plan': 'free' } } }),
    respond('long-path', { match: { path: '/a/b/*' } }),
    respond('short-path', { match: { path: '/a/*' } }),
    respond('method', { match: { methods: ['get'] } }),
    respond('service'),
    respond('any', { service: '*' }),
  ];
  const misfits = [respond('off', { mode: 'off', caller: 'caller' }), respond('another', { caller: 'another' })];
  await mesh.server.apply(...policies, ...misfits);
  const caller = await mesh.agent('caller');
  for (const [i, { name }] of policies.entries()) {
    await mesh.server.override(...[...policies.slice(i), ...misfits].map((policy) => on(policy.name)));
    expect(
      (await caller.call('app', { path: '/a/b/c', headers: { 'x-plan': 'free', 'x-tenant-id': 'acme' } })).text,
    ).toBe(name);
  }
});
