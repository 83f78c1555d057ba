import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { Lab } from '../lab/lab.ts';
import { HEADERS } from './get.ts';

const CONNECTIONS = 64;

/** Only `done` is scripted: a `response` function would slow wrk down. */
const SUMMARY = `
function done(summary)
  local e = summary.errors
  print(string.format("RESULT %d %d %d %d", summary.requests, summary.duration, summary.bytes,
    e.connect + e.read + e.write + e.status))
end`;

/**
 * Calls per second at saturation. Throws if a call fails, or if the replies are shorter than `bodyBytes`. A Lua `script`
 * may make the requests.
 */
export async function saturate(lab: Lab, port: number, host: string, forMs: number, bodyBytes: number, script = '') {
  const args = [
    ['--threads', '1', '--connections', `${CONNECTIONS}`, '--duration', `${Math.ceil(forMs / 1000)}s`],
    Object.entries({ Host: host, ...HEADERS }).flatMap(([name, value]) => ['--header', `${name}: ${value}`]),
    ['--script', lab.file('summary.lua', script + SUMMARY), `http://127.0.0.1:${port}/`],
  ].flat();
  const { stdout } = await promisify(execFile)(lab.tools.wrk, args);
  const [calls = 0, microseconds = 1, bytes = 0, errors] =
    /RESULT (.*)/.exec(stdout)?.[1]?.split(' ').map(Number) ?? [];
  if (errors !== 0 || calls === 0 || bytes < calls * bodyBytes) throw new Error(`Calls failed under load:\n${stdout}`);
  return (calls * 1e6) / microseconds;
}
