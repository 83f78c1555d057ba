import { once } from 'node:events';
import { createServer } from 'node:net';
import { codeOf } from '../errors.ts';

/** Fails before anything slow has been started. */
export async function checkPort(host: string, port: number): Promise<void> {
  const server = createServer().listen(port, host);
  try {
    await once(server, 'listening');
  } catch (cause) {
    const code = codeOf(cause);
    if (code === 'EADDRINUSE') {
      throw new Error(`Port ${port} is in use. Stop the program that holds it, or choose another with --port.`, {
        cause,
      });
    }
    const advice = code === 'EACCES' ? 'Choose a --port above 1023.' : 'Give --host an address of this machine.';
    throw new Error(`Cannot listen on ${host}:${port} (${code}). ${advice}`, { cause });
  }
  await once(server.close(), 'close');
}
