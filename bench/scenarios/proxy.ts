import { startHaproxy } from '../peers/haproxy.ts';
import { plainUrl, startTraefik, TRAEFIK_BREAKER, TRAEFIK_RETRY } from '../peers/traefik.ts';
import type { Scenario } from '../scenario.ts';
import { compareCost, SERVICE, TIMEOUT_MS } from './cost.ts';

export const proxy: Scenario = {
  title: 'One hop: 1 KB replies, 64 connections; timeout, retry, breaker and metrics on',
  run(setting) {
    const { lab, mesh } = setting;
    const traefik = (fastProxy: boolean) => (appPort: number) =>
      startTraefik(lab, {
        urls: [plainUrl(appPort)],
        middlewares: { retry: TRAEFIK_RETRY, breaker: TRAEFIK_BREAKER },
        timeoutMs: TIMEOUT_MS,
        fastProxy,
      });
    return compareCost(setting, {
      async Ballast(appPort) {
        await mesh.registerPlain(SERVICE, [appPort]);
        const { outbound, pid } = await mesh.agent('caller');
        return { port: outbound, pids: [pid] };
      },
      Traefik: traefik(false),
      'Traefik, fast proxy': traefik(true),
      HAProxy: (appPort) => startHaproxy(lab, { upstreams: [appPort], healthPort: appPort, timeoutMs: TIMEOUT_MS }),
    });
  },
};
