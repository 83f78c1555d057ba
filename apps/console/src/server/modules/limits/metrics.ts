import { Gauge, Registry } from 'prom-client';
import type { Parts } from '../../context.ts';
import { busiestRoutes, listLimiters, saturationByService } from './queries.ts';

/** Short enough for an autoscaler to act on, and long enough not to flap. */
const WINDOW_MS = 20_000;

/** The load of the whole mesh, in Prometheus's text format. Every server gives the same figures. */
export async function loadMetrics(parts: Parts): Promise<string> {
  const [limiters, routes] = await Promise.all([listLimiters(parts, WINDOW_MS), busiestRoutes(parts, WINDOW_MS)]);
  const registry = new Registry();
  const gauge = (name: string, help: string, labelNames: string[]) =>
    new Gauge({ name: `ballast_server_${name}`, help, labelNames, registers: [registry] });

  const full = gauge('service_saturation', 'Offered load as a share of the service’s capacity limit.', ['service']);
  for (const { service, saturation } of saturationByService(limiters)) full.set({ service }, saturation);

  const busy = gauge('route_calls_per_second', 'Calls to the busiest routes.', ['service', 'route']);
  for (const { service, route, rate } of routes) busy.set({ service, route }, rate);

  const labels = ['kind', 'name', 'service'];
  const offered = gauge('limiter_offered_per_second', 'Calls that reach a limiter.', labels);
  const refused = gauge('limiter_refused_per_second', 'Calls that a limiter refuses.', labels);
  for (const { kind, name, services } of limiters) {
    for (const load of services) {
      offered.set({ kind, name, service: load.service }, load.offered);
      refused.set({ kind, name, service: load.service }, load.refused);
    }
  }
  return registry.metrics();
}
