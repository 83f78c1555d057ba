import { exportJWK, exportSPKI, generateKeyPair, SignJWT, UnsecuredJWT } from 'jose';
import { expect, test } from 'vitest';
import { answer, call, openHttp2 } from '../testing/call.ts';
import { as } from '../testing/held-app.ts';
import { eventually, TestMesh } from '../testing/test-mesh.ts';

/** The app answers with the tenant and the priority that it was told. */
async function start(spec, header = 'x-tenant-id') {
  const mesh = await TestMesh.start();
  const tell = (request, response) =>
    answer(200, `${request.headers[header] ?? 'none'}${request.headers['ballast-priority'] ?? ''}`)(request, response);
  const app = await mesh.service('app', tell, ['--ingress', '127.0.0.1:0', '--trusted-proxy', '127.0.0.2/32']);
  const caller = await mesh.agent('caller');
  await mesh.server.apply({ kind: 'tenancy', spec: typeof spec === 'function' ? await spec(mesh) : spec });
  const seen = ({ reason, text }) => reason ?? text;
  const ingress = (localAddress) => async (options) =>
    seen(await call(app.agent.ports.ingress, { ...options, localAddress }));
  const inside = async (options) => seen(await caller.call('app', options));
  return { mesh, app, outsider: ingress('127.0.0.1'), proxy: ingress('127.0.0.2'), inside };
}

test('a header names the tenant from an app or a trusted proxy, and never from an outsider', async () => {
  const { app, outsider, proxy, inside } = await start({ from: 'header:x-org' }, 'x-org');
  const options = { headers: { 'X-Org': 'acme', x_org: 'forged', 'ballast-priority': 'high' } };
  expect([await inside(options), await proxy(options), await outsider(options)]).toEqual([
    'acmehigh',
    'acmehigh',
    'none',
  ]);
  expect(app.requests.map(({ headers }) => headers.x_org)).toEqual([undefined, undefined, undefined]);
  for (const value of ['two words', ['a', 'b']])
    expect(await inside({ headers: { 'x-org': value } })).toBe('bad-request');
});

test('a tenant’s policy alone keeps an outsider’s header from the app, which would forward it', async () => {
  const { mesh, outsider, proxy } = await start({});
  await mesh.server.apply({ kind: 'tenant', name: 'acme', spec: { isolation: 'partitioned' } });
  expect([await outsider(as('acme')), await proxy(as('acme'))]).toEqual(['none', 'acme']);
});

test.for([
  [{ from: 'subdomain' }, { host: 'Acme.shop.example:8080' }, { host: 'shop.example' }],
  [{ from: 'subdomain', domain: 'shop.co.uk' }, { host: 'acme.shop.co.uk' }, { host: 'shop.co.uk' }],
  [{ from: 'path:2' }, { path: '/t/acme/orders?x=1' }, { path: '/t' }],
])('%o is believed from a trusted proxy, and crosses the next hop in x-tenant-id', async ([spec, named, unnamed]) => {
  const { outsider, proxy, inside } = await start(spec);
  expect(await proxy({ ...named, ...as('forged') })).toBe('acme');
  expect([await proxy({ ...unnamed, ...as('forged') }), await outsider(named)]).toEqual(['none', 'none']);
  expect(await inside({ path: '/products/1', ...as('acme') })).toBe('acme');
});

const bearer = (token) => as('forged', { authorization: `Bearer ${token}` });
const sign = (key, claims = {}, alg = 'ES256') =>
  new SignJWT({ org: 'acme', iss: 'login', aud: 'shop', ...claims }).setProtectedHeader({ alg }).sign(key);

test('only a token with the right key, issuer, audience and time names a tenant', async () => {
  const [ours, theirs] = [await generateKeyPair('ES256'), await generateKeyPair('ES256')];
  const publicKey = await exportSPKI(ours.publicKey);
  const jwt = { publicKey, issuer: 'login', audience: 'shop' };
  const { app, outsider, inside } = await start({ from: 'claim:org', jwt });
  const good = bearer(await sign(ours.privateKey));
  expect([await outsider({ ...good, method: 'POST', body: 'x'.repeat(200_000) }), await inside(good)]).toEqual([
    'acme',
    'acme',
  ]);
  expect(await outsider(bearer(await sign(ours.privateKey, { org: 7 })))).toBe('7');
  expect((await call(app.agent.ports.ingress, bearer(await sign(theirs.privateKey)), openHttp2)).status).toBe(401);
  const bad = [
    await sign(theirs.privateKey),
    await sign(ours.privateKey, { iss: 'other' }),
    await sign(ours.privateKey, { aud: 'other' }),
    await sign(ours.privateKey, { exp: 1 }),
    await sign(Buffer.from(publicKey), {}, 'HS256'),
    new UnsecuredJWT({ org: 'acme' }).encode(),
  ];
  for (const token of bad) expect(await outsider(bearer(token))).toBe('unauthenticated');
  expect([await outsider(as('forged')), await outsider(bearer('an-api-key'))]).toEqual(['none', 'none']);
  expect(await inside({ headers: { authorization: `Bearer ${bad[0]}` } })).toBe('none');
});

test('a key set is fetched once, and serves on while its issuer is away', async () => {
  const { privateKey, publicKey } = await generateKeyPair('ES256');
  let issuer;
  const { outsider } = await start(async (mesh) => {
    issuer = await mesh.app(answer(500));
    return { from: 'claim:org', jwt: { jwksUrl: `http://127.0.0.1:${issuer.port}/keys` } };
  });
  const asOrg = async (org) => outsider(bearer(await sign(privateKey, { org })));
  expect(await asOrg('a')).toBe('not-ready');
  issuer.handle = answer(200, JSON.stringify({ keys: [await exportJWK(publicKey)] }));
  expect(await asOrg('b')).toBe('b');
  issuer.stop();
  expect(await asOrg('c')).toBe('c');
});

test('the report counts the calls of an edge that had a tenant', async () => {
  const { mesh, inside } = await start({});
  await inside(as('acme'));
  await inside({});
  await eventually(() => {
    const edge = mesh.server.reports.flatMap(({ series }) => series).filter(({ side }) => side === 'calling');
    const sum = (read) => edge.reduce((total, each) => total + (read(each) ?? 0), 0);
    expect([sum((each) => each.outcomes.ok), sum((each) => each.withTenant)]).toEqual([2, 1]);
  });
});
