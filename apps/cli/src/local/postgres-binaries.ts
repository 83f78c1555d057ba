import { execFile } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import type { Account } from './postgres-account.ts';

const run = promisify(execFile);

const OLDEST_MAJOR = 14;
const DEBIAN_VERSIONS = '/usr/lib/postgresql';

export interface Wanted {
  /** The major version that made the data folder, if there is one: no other can open it. */
  major?: number;
  account: Account;
  onProgress?: (message: string) => void;
}

/** The folder that holds `postgres` and `initdb`. */
export async function findPostgres(wanted: Wanted): Promise<string> {
  for await (const binDir of candidates()) {
    const major = await majorVersion(binDir, wanted.account);
    if (wanted.major === undefined ? major >= OLDEST_MAJOR : major === wanted.major) return binDir;
  }
  throw new Error(
    wanted.major === undefined
      ? `PostgreSQL ${OLDEST_MAJOR} or later was not found. Install it (apt install postgresql, brew install postgresql) and try again.`
      : `The data folder was made by PostgreSQL ${wanted.major}, which was not found. Install that version, or start afresh with another --data-dir.`,
  );
}

async function* candidates(): AsyncGenerator<string> {
  yield* (process.env.PATH ?? '').split(delimiter);
  yield* await run('pg_config', ['--bindir']).then(
    ({ stdout }) => [stdout.trim()],
    () => [],
  );
  // Debian keeps the server's programs off PATH, and pg_config names only the newest version.
  if (existsSync(DEBIAN_VERSIONS))
    yield* readdirSync(DEBIAN_VERSIONS).map((each) => join(DEBIAN_VERSIONS, each, 'bin'));
}

/** NaN where the account cannot run a server from this folder. */
async function majorVersion(binDir: string, account: Account): Promise<number> {
  if (!existsSync(join(binDir, 'initdb'))) return Number.NaN;
  try {
    const { stdout } = await run(join(binDir, 'postgres'), ['--version'], { ...account, cwd: '/' });
    return Number(/\d+/.exec(stdout)?.[0]);
  } catch {
    return Number.NaN;
  }
}
