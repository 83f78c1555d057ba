import { type Lab, listens, START_LIMIT_MS } from '../lab/lab.ts';
import type { Proxy } from '../scenario.ts';

export const TRAEFIK_RETRY = { retry: { attempts: 3, status: ['502-504'] } };
export const TRAEFIK_BREAKER = { circuitBreaker: { expression: 'ResponseCodeRatio(500, 600, 0, 600) > 0.5' } };

/** The objects are pieces of Traefik's own dynamic configuration. */
export interface TraefikOptions {
  urls: string[];
  middlewares?: Record<string, object>;
  loadBalancer?: object;
  transport?: object;
  /** Makes its port speak TLS. */
  tls?: object;
  timeoutMs?: number;
  fastProxy?: boolean;
}

/** With Prometheus metrics, no access log, and enough idle connections that none is ever closed under load. */
export async function startTraefik(lab: Lab, options: TraefikOptions): Promise<Proxy> {
  const { urls, middlewares, tls, timeoutMs } = options;
  const [port, metricsPort] = [await lab.port(), await lab.port()];
  const router = { rule: 'PathPrefix(`/`)', entryPoints: ['web'], service: 'app', tls: tls && {} };
  const dynamic = {
    tls,
    http: {
      routers: { app: { ...router, middlewares: middlewares && Object.keys(middlewares) } },
      middlewares,
      services: {
        app: {
          loadBalancer: { servers: urls.map((url) => ({ url })), serversTransport: 'app', ...options.loadBalancer },
        },
      },
      serversTransports: {
        app: {
          maxIdleConnsPerHost: 1024,
          forwardingTimeouts: { dialTimeout: '2s', responseHeaderTimeout: `${timeoutMs ?? 0}ms` },
          ...options.transport,
        },
      },
    },
  };
  const transport = { lifeCycle: { graceTimeOut: '1ms' } };
  const config = {
    global: { checkNewVersion: false, sendAnonymousUsage: false },
    entryPoints: { web: { address: `127.0.0.1:${port}`, transport }, metrics: { address: `127.0.0.1:${metricsPort}` } },
    metrics: { prometheus: { entryPoint: 'metrics' } },
    providers: {
      providersThrottleDuration: '10ms',
      file: { filename: lab.file('routes.yaml', JSON.stringify(dynamic)) },
    },
    experimental: options.fastProxy ? { fastProxy: {} } : undefined,
  };
  const command = [lab.tools.traefik, `--configFile=${lab.file('traefik.yaml', JSON.stringify(config))}`];
  const traefik = lab.start('traefik', 'proxy', command);
  await traefik.waitUntil(() => listens(port), START_LIMIT_MS);
  return { port, pids: [traefik.pid], ignoresTimeout: options.fastProxy };
}

export const plainUrl = (port: number): string => `http://127.0.0.1:${port}`;
