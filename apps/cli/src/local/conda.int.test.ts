import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { condaCached, condaInstall } from './conda.ts';
import { scratchFolder } from './testing/scratch-folder.ts';

/** A PATH with only a stand-in for micromamba, whose fifth argument is the folder to fill. */
function useInstaller(script) {
  const folder = scratchFolder();
  const cache = join(folder.path, 'cache');
  mkdirSync(cache);
  if (script)
    writeFileSync(join(folder.path, 'micromamba'), `#!/bin/sh\nPATH=/bin:/usr/bin\n${script}`, { mode: 0o755 });
  vi.stubEnv('PATH', folder.path).stubEnv('BALLAST_CACHE_DIR', cache);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    folder.remove();
  });
  return cache;
}

test('installs that run at once leave one copy, which later runs reuse', async () => {
  const cache = useInstaller('mkdir -p "$5/bin"');
  const found = await Promise.all([condaInstall('tool=1'), condaInstall('tool=1'), condaInstall('tool=1')]);
  expect(new Set(found)).toEqual(new Set([join(cache, 'tool-1', 'bin')]));
  expect(readdirSync(cache)).toHaveLength(2);
  const onInstall = vi.fn();
  expect(await condaInstall('tool=1', onInstall)).toBe(found[0]);
  expect(onInstall).not.toHaveBeenCalled();
});

test('a failed install names its cause and leaves nothing', async () => {
  const cache = useInstaller('mkdir -p "$5/bin"; echo "no network" >&2; exit 1');
  await expect(condaInstall('tool')).rejects.toThrow(/Could not install tool .*no network$/);
  expect(condaCached('tool')).toBeUndefined();
  expect(readdirSync(cache)).toEqual([]);
});

test('without an installer there is no package', async () => {
  useInstaller();
  expect(await condaInstall('tool')).toBeUndefined();
});
