import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';

/** Listens for a moment and returns the port. Rejects as `listen` does, for instance with EADDRINUSE. */
export async function probePort(port: number, host = '127.0.0.1'): Promise<number> {
  const server = createServer().listen(port, host);
  await once(server, 'listening');
  const bound = (server.address() as AddressInfo).port;
  await once(server.close(), 'close');
  return bound;
}

/** A loopback port that is free now, for a program that cannot pick its own. */
export function freePort(): Promise<number> {
  return probePort(0);
}
