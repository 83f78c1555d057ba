import { ConsulCatalog } from '@ballast/registry/consul/catalog';
import { consulSettings } from '@ballast/registry/consul/settings';
import type { Health } from '@ballast/shared/protocol/endpoint';
import type { RegistryChoice } from '@ballast/shared/protocol/link';
import type { Logger } from 'pino';

/** What Consul lists, including services with no agent. It is empty where the server has no Consul to ask. */
export type Catalog = Pick<ConsulCatalog, 'services' | 'problem' | 'close'>;

export function openCatalog(registry: RegistryChoice, env: NodeJS.ProcessEnv, log: Logger): Catalog {
  if (registry.type === 'consul') {
    const named = { CONSUL_HTTP_ADDR: registry.address, CONSUL_HTTP_TOKEN: registry.token };
    return new ConsulCatalog(consulSettings(named), log);
  }
  if (registry.type === 'own' && env.CONSUL_HTTP_ADDR) return new ConsulCatalog(consulSettings(env), log);
  return { services: new Map(), problem: undefined, close() {} };
}

/** By instance ID. An instance with a warning still gets calls, so it counts as passing. */
export function listedInstances(catalog: Catalog, service: string) {
  const instances = catalog.services.get(service) ?? [];
  return new Map(
    instances.map(({ endpoint, status, detail }) => {
      const health: Health = { status: status === 'critical' ? 'critical' : 'passing', detail };
      return [endpoint.id, { endpoint, health }];
    }),
  );
}
