import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { findConsul, startConsul } from './consul.ts';
import { scratchFolder } from './testing/scratch-folder.ts';
import { consulIsMissing } from './testing/test-consul.ts';

async function setUp() {
  const folder = scratchFolder();
  onTestFinished(() => folder.remove());
  const options = { binary: await findConsul({ install: false }), dataDir: join(folder.path, 'consul') };
  async function start() {
    const consul = await startConsul(options);
    onTestFinished(() => consul.stop());
    return consul;
  }
  return { folder: folder.path, options, start };
}

describe.skipIf(consulIsMissing)('the private Consul', () => {
  test('ends when its parent is killed, and comes back at the same address with its state', async () => {
    const { folder, options, start } = await setUp();
    const outfile = join(folder, 'parent.mjs');
    const contents = `import { startConsul } from './consul.ts';
      console.log((await startConsul(${JSON.stringify(options)})).address);`;
    const resolveDir = fileURLToPath(new URL('.', import.meta.url));
    await build({ stdin: { contents, resolveDir }, outfile, bundle: true, platform: 'node', format: 'esm' });
    const parent = spawn(process.execPath, [outfile], { stdio: ['ignore', 'pipe', 'inherit'] });
    onTestFinished(() => void parent.kill('SIGKILL'));
    const address = String(await once(parent.stdout, 'data')).trim();
    await fetch(`${address}/v1/kv/note`, { method: 'PUT', body: 'kept' });

    parent.kill('SIGKILL');
    await vi.waitFor(() => expect(fetch(`${address}/v1/status/leader`)).rejects.toThrow(), 30_000);
    expect((await start()).address).toBe(address);
    expect(await (await fetch(`${address}/v1/kv/note?raw`)).text()).toBe('kept');
  });

  test('moves when something else has taken its port', async () => {
    const { start } = await setUp();
    const first = await start();
    await first.stop();
    const squatter = createServer().listen(Number(new URL(first.address).port), '127.0.0.1');
    onTestFinished(() => void squatter.close());
    expect((await start()).address).not.toBe(first.address);
  });
});

test('a Consul that will not start is one error that quotes its log', async () => {
  const { folder, options } = await setUp();
  const binary = join(folder, 'broken');
  writeFileSync(binary, '#!/bin/sh\n[ "$1" = version ] || { echo "disk full"; exit 1; }\n', { mode: 0o755 });
  await expect(startConsul({ ...options, binary })).rejects.toThrow(/^Consul stopped\. Its log, .* ends: disk full$/);
});
