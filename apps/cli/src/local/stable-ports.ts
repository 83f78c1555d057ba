import { randomInt } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';

/** Below the range that systems give to outgoing connections, which could take a port before its owner binds it. */
const FIRST_PORT = 10_000;
const LAST_PORT = 32_000;

/** After kill -9 of an earlier run, its programs need a moment to notice and let go of their ports. */
const RELEASE_LIMIT_MS = 6000;

const savedPorts = z.record(z.string(), z.int().min(1).max(65_535));

function isFree(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const server = createServer().once('error', () => resolve(false));
    server.listen(port, '127.0.0.1', () => server.close(() => resolve(true)));
  });
}

export async function unusedPort(avoid: number[] = []): Promise<number> {
  for (let tries = 0; tries < 1000; tries++) {
    const port = randomInt(FIRST_PORT, LAST_PORT);
    if (!avoid.includes(port) && (await isFree(port))) return port;
  }
  throw new Error(`Found no free port on 127.0.0.1 between ${FIRST_PORT} and ${LAST_PORT}.`);
}

/** A free loopback port for each name: the one that `file` recorded last time, unless something else has taken it. */
export async function stablePorts<Name extends string>(
  file: string,
  names: readonly Name[],
): Promise<Record<Name, number>> {
  const saved = await readFile(file, 'utf8')
    .then((text) => savedPorts.parse(JSON.parse(text)))
    .catch((): Record<string, number> => ({}));
  const deadline = performance.now() + RELEASE_LIMIT_MS;
  const ports: Record<string, number> = {};
  for (const name of names) {
    const wanted = saved[name];
    while (wanted && !(await isFree(wanted)) && performance.now() < deadline) await sleep(100);
    ports[name] =
      wanted && (await isFree(wanted)) ? wanted : await unusedPort([...Object.values(saved), ...Object.values(ports)]);
  }
  await writeFile(file, JSON.stringify(ports, null, 2));
  return ports as Record<Name, number>;
}
