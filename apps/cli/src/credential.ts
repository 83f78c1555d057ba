import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { isRunning } from './local/is-running.ts';

/** What `up` leaves for the same user's other commands: one file per port, whatever the data folder. */
export interface Credential {
  url: string;
  token: string;
  pid: number;
}

function fileFor(port: string): string {
  return join(process.env.XDG_STATE_HOME || join(homedir(), '.local/state'), 'ballast', `credential-${port}.json`);
}

/** Returns a function that takes it away again. */
export function leaveCredential(url: string, token: string): () => void {
  const file = fileFor(new URL(url).port);
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  const draft = `${file}.${process.pid}`;
  writeFileSync(draft, JSON.stringify({ url, token, pid: process.pid } satisfies Credential), { mode: 0o600 });
  renameSync(draft, file);
  return () => rmSync(file, { force: true });
}

/**
 * Send it only to its own `url`: `localhost` may resolve to ::1, where another program can hold the same port. For the
 * same reason, the credential of an `up` that was killed does not count.
 */
export function findCredential(server: URL): Credential | undefined {
  if (server.protocol !== 'http:' || !['127.0.0.1', 'localhost'].includes(server.hostname)) return undefined;
  try {
    const credential: Credential = JSON.parse(readFileSync(fileFor(server.port), 'utf8'));
    return isRunning(credential.pid) ? credential : undefined;
  } catch {
    return undefined;
  }
}
