import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { scratchFolder } from '../../apps/cli/src/local/testing/scratch-folder.ts';
import { ROOT } from '../harness/ballast.ts';
import { consulIsMissing, startMesh } from '../harness/mesh.ts';

const npm = async (cwd, ...args) => (await promisify(execFile)('npm', args, { cwd })).stdout.trim();

test('the packed package runs the demo outside the checkout', { timeout: 400_000 }, async () => {
  const folder = scratchFolder();
  onTestFinished(folder.remove);
  // Without scripts, so that the build which other tests are running is not touched.
  const tarball = await npm(ROOT, 'pack', '--ignore-scripts', '--silent', '--pack-destination', folder.path);
  await npm(folder.path, 'install', '--prefix', folder.path, '--prefer-offline', '--no-audit', `./${tarball}`);

  const mesh = await startMesh({
    demo: true,
    registry: consulIsMissing ? 'embedded' : 'consul',
    program: [join(folder.path, 'node_modules/.bin/ballast')],
  });
  onTestFinished(mesh.stop);
  expect((await fetch(mesh.demoUrl)).status).toBe(200);
  expect((await mesh.status()).services.map(({ name }) => name)).toContain('payments');

  const page = await (await fetch(`${mesh.url}/sign-in`)).text();
  const assets = [...new Set(page.match(/\/_next\/static\/[\w./~-]+\.(js|css)/g))];
  expect(assets).not.toEqual([]);
  for (const asset of assets) expect((await fetch(mesh.url + asset)).status, asset).toBe(200);
});
