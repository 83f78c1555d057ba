import { type Lab, listens, START_LIMIT_MS } from '../lab/lab.ts';
import type { Proxy } from '../scenario.ts';

export interface HaproxyOptions {
  upstreams: number[];
  /** Where the health checks go. HAProxy needs them to bring back an instance that it has marked down. */
  healthPort: number;
  timeoutMs: number;
  /** The most calls that an instance gets at once. The rest wait up to `queueMs`. */
  concurrency?: number | undefined;
  queueMs?: number;
  /** For each value of `x-tenant-id`. */
  perSecond?: number;
}

function rateLimit(perSecond: number): string {
  return `
  stick-table type string size 50k expire 1m store http_req_rate(1s)
  http-request track-sc0 req.hdr(x-tenant-id)
  http-request deny deny_status 429 if { sc_http_req_rate(0) gt ${perSecond} }`;
}

/** Least connections, shared upstream connections, retries on another instance, and ejection as its breaker. */
export async function startHaproxy(lab: Lab, options: HaproxyOptions): Promise<Proxy> {
  const { upstreams, healthPort, timeoutMs, concurrency = 0, queueMs = 1000, perSecond } = options;
  const port = await lab.port();
  const config = `
global
  nbthread 1
  maxconn 4000
defaults
  mode http
  timeout connect 2s
  timeout client 1m
  timeout server ${timeoutMs}ms
  timeout queue ${queueMs}ms
listen proxy
  bind 127.0.0.1:${port}
  option forwardfor${perSecond ? rateLimit(perSecond) : ''}
  balance leastconn
  http-reuse always
  retries 2
  retry-on conn-failure empty-response response-timeout 502 503 504
  option redispatch 1
  default-server maxconn ${concurrency} check port ${healthPort} inter 2s rise 3 observe layer7 error-limit 5 on-error mark-down
${upstreams.map((upstream) => `  server app-${upstream} 127.0.0.1:${upstream}`).join('\n')}
`;
  const haproxy = lab.start('haproxy', 'proxy', [lab.tools.haproxy, '-db', '-f', lab.file('haproxy.cfg', config)]);
  await haproxy.waitUntil(() => listens(port), START_LIMIT_MS);
  return { port, pids: [haproxy.pid] };
}
