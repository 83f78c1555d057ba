import { startHaproxy } from '../peers/haproxy.ts';
import { plainUrl, startTraefik, TRAEFIK_BREAKER, TRAEFIK_RETRY } from '../peers/traefik.ts';
import type { Scenario } from '../scenario.ts';
import { compareCost, SERVICE, TIMEOUT_MS } from './cost.ts';

/** Limits that every call is counted against, and none reaches. */
const PER_SECOND = 1_000_000;
const CONCURRENCY = 1000;

export const proxy: Scenario = {
  title: 'One hop: 1 KB replies, 64 connections; timeout, retry, breaker, rate limit, bulkhead and metrics on',
  run(setting) {
    const { lab, mesh } = setting;
    const traefik = (fastProxy: boolean) => (appPort: number) =>
      startTraefik(lab, {
        urls: [plainUrl(appPort)],
        middlewares: {
          rate: {
            rateLimit: {
              average: PER_SECOND,
              burst: PER_SECOND,
              sourceCriterion: { requestHeaderName: 'x-tenant-id' },
            },
          },
          bulkhead: { inFlightReq: { amount: CONCURRENCY } },
          retry: TRAEFIK_RETRY,
          breaker: TRAEFIK_BREAKER,
        },
        timeoutMs: TIMEOUT_MS,
        fastProxy,
      });
    return compareCost(setting, {
      async Ballast(appPort) {
        // With one hop there is no serving agent. An external service's limits run in the caller's.
        await mesh.apply([
          { kind: 'external-service', name: SERVICE, spec: { urls: [plainUrl(appPort)] } },
          { kind: 'rate-limit', name: 'bench', service: SERVICE, spec: { rate: `${PER_SECOND}/s`, per: 'tenant' } },
          { kind: 'bulkhead', name: 'bench', service: SERVICE, spec: { concurrency: CONCURRENCY } },
        ]);
        const { outbound, pid } = await mesh.agent('caller');
        return { port: outbound, pids: [pid] };
      },
      Traefik: traefik(false),
      'Traefik, fast proxy': traefik(true),
      HAProxy: (appPort) =>
        startHaproxy(lab, {
          upstreams: [appPort],
          healthPort: appPort,
          timeoutMs: TIMEOUT_MS,
          concurrency: CONCURRENCY,
          perSecond: PER_SECOND,
        }),
    });
  },
};
