import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';

const RUN = fileURLToPath(new URL('../bench/run.mjs', import.meta.url));
const EXIT_MISSING_TOOLS = 3;

test('the benchmarks still run', { timeout: 400_000 }, async ({ skip }) => {
  const args = [RUN, '--quick', '--json', '--no-build', '--no-install'];
  const { stdout } = await promisify(execFile)(process.execPath, args).catch((error) => {
    if (error.code !== EXIT_MISSING_TOOLS) throw error;
    console.warn(`\n*** SKIPPING the check of the benchmarks. ${error.stderr.trim()} ***\n`);
    return skip();
  });

  const { proxy, mesh, faults, keyed, overload, untuned, sagas, messages } = JSON.parse(stdout);
  const names = ({ rows }) => rows.map((row) => row.Proxy);
  expect(names(proxy)).toEqual(['Ballast', 'Traefik', 'Traefik, fast proxy', 'HAProxy', 'No proxy']);
  expect(names(mesh)).toEqual(['Two Ballast agents', 'Two Traefiks', 'No proxy']);
  expect(names(faults)).toEqual(['Ballast', 'HAProxy', 'Traefik, two choices', 'Traefik, least time']);
  expect([overload.rows.length, untuned.rows.length]).toEqual([5, 8]);
  expect(sagas.rows.map((row) => row['Sagas/s'] > 0)).toEqual([true, true]);
  expect(messages.rows.map((row) => row['Messages/s'] > 0)).toEqual([true, true]);
  expect(keyed.rows.map((row) => row.Call)).toEqual(['No policy', 'A new key', 'A repeat']);
  for (const { Proxy: _, Service: __, ...figures } of [proxy, mesh, faults, overload, untuned].flatMap(
    ({ rows }) => rows,
  )) {
    for (const figure of Object.values(figures)) expect(figure).toBeTypeOf('number');
  }
});
