import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { consulIsMissing, startMesh } from '../harness/mesh.ts';
import { waitFor } from '../harness/wait-for.ts';

const POLICIES = `
- { kind: tenant, name: acme, spec: { isolation: dedicated } }
- { kind: rate-limit, name: exports, service: orders, match: { path: /exports }, spec: { rate: 1/h } }`;

describe.skipIf(consulIsMissing)('tenants, limits and pools from the command line', () => {
  let mesh, web, pools;
  const start = (name, args = ['--pool', name]) =>
    mesh.startService('orders', (_, response) => response.end(name), { args });
  async function answer(tenant, path = '/') {
    const { status, headers, body } = await web.call('orders', path, { headers: { 'x-tenant-id': tenant } });
    return status === 200 ? body : `${status} ${headers['ballast-reason']}`;
  }
  const until = (tenant, wanted) =>
    waitFor(`${tenant} to get ${wanted}`, async () => (await answer(tenant)) === wanted);

  beforeAll(async () => {
    mesh = await startMesh();
    await mesh.apply(POLICIES);
    await start('common', []);
    pools = { acme: await start('acme') };
    web = await mesh.startAgent({ service: 'web' });
    await until('acme', 'acme');
    await until('initech', 'common');
  }, 240_000);
  afterAll(() => mesh?.stop());

  test('a throttle refuses one tenant until it is released', async () => {
    const said = await mesh.cli(['tenant', 'throttle', 'initech', '--rate', '1/h', '--for', '1h']);
    expect(said).toMatch(/^Tenant initech is throttled to 1\/h for 1h.*\napplied on 3 of 3 agents/);
    await until('initech', '429 rate-limited');
    expect(await answer('globex')).toBe('common');
    await mesh.cli(['tenant', 'release', 'initech']);
    expect(await answer('initech')).toBe('common');
  });

  test('quarantine is a trickle, or the quarantine pool once there is one', async () => {
    expect(await mesh.cli(['tenant', 'quarantine', 'initech', '--rate', '1/h'])).toContain(
      'no service has a quarantine pool',
    );
    await until('initech', '429 rate-limited');
    await start('quarantine');
    await until('initech', 'quarantine');
    for (let n = 0; n < 5; n++)
      expect([await answer('initech'), await answer('globex')]).toEqual(['quarantine', 'common']);
    await mesh.cli(['tenant', 'release', 'initech']);
    expect(await answer('initech')).toBe('common');
  });

  test('a limiter can be switched off, changed and reset', async () => {
    const exports = async () => [await answer('globex', '/exports'), await answer('globex', '/exports')];
    expect(await exports()).toEqual(['common', '429 rate-limited']);
    await mesh.cli(['limit', 'off', 'exports']);
    expect(await exports()).toEqual(['common', 'common']);
    expect(await mesh.cli(['limit', 'set', 'exports', '--rate', '1000/s'])).toContain('is set to 1000/s');
    await waitFor('the new rate', async () => (await exports()).every((each) => each === 'common'));
    await mesh.cli(['limit', 'reset', 'exports']);
    expect((await exports())[1]).toBe('429 rate-limited');
  });

  test('a pool whose instances are gone fails its tenant until it is removed', async () => {
    expect((await mesh.run(['pool', 'remove', 'orders', 'acme'])).stderr).toContain('still has an instance');
    await pools.acme.agent.stop();
    await until('acme', '503 no-endpoint');
    await waitFor('the pool to be empty', async () =>
      /orders +acme +0\/0 +acme/.test(await mesh.cli(['pool', 'list'])),
    );
    expect(await mesh.cli(['pool', 'remove', 'orders', 'acme'])).toContain('now serve tenant acme');
    expect(await answer('acme')).toBe('common');
  });

  test.each(['0/s', '-5/s', '10'])('the rate %s is refused with an example', async (rate) => {
    const { code, stderr } = await mesh.run(['tenant', 'throttle', 'initech', `--rate=${rate}`]);
    expect([code, stderr]).toEqual([2, expect.stringContaining('such as 10/s')]);
  });
});
