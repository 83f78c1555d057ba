import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Lab } from '../lab/lab.ts';
import { get } from '../load/get.ts';
import type { Proxy } from '../scenario.ts';

const LIMIT_MS = 30_000;

export interface PolicyProbe {
  port: number;
  /** Throws unless the proxy retries, times out and breaks. Leaves its breaker open. */
  check(proxy: Proxy, host: string): Promise<void>;
}

/** An app that misbehaves on request, to show that a proxy's policies really run. */
export async function startPolicyProbe(lab: Lab): Promise<PolicyProbe> {
  const seen = new Set<string>();
  const { port } = await lab.serve(({ url = '' }, reply) => {
    const isRepeat = seen.has(url);
    seen.add(url);
    if (url.startsWith('/probe/hang')) return;
    reply.writeHead(url.startsWith('/probe/fail') ? 500 : isRepeat ? 200 : 503).end();
  });

  async function check(proxy: Proxy, host: string) {
    async function ask(how: string) {
      const path = `/probe/${how}/${randomUUID()}`;
      const { status } = await get(proxy.port, host, path, { signal: AbortSignal.timeout(LIMIT_MS) });
      return { status, arrived: seen.has(path) };
    }
    const flaky = await ask('flaky');
    if (flaky.status !== 200) throw new Error(`The retry did not run: a call that fails once got ${flaky.status}.`);
    const hung = proxy.ignoresTimeout ? undefined : await ask('hang');
    if (hung && (hung.status < 502 || !hung.arrived))
      throw new Error(`The timeout did not run: a hung call got ${hung.status}.`);
    const deadline = performance.now() + LIMIT_MS;
    while ((await ask('fail')).arrived) {
      if (performance.now() > deadline) throw new Error('The breaker did not open.');
      await sleep(10);
    }
  }
  return { port, check };
}
