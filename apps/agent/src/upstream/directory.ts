import { isName } from '@ballast/shared/policies/fields';
import { fitsPieces } from '@ballast/shared/policies/path-rule';
import type { Policy } from '@ballast/shared/policies/policy';
import type { Runtime } from '../pipeline/route.ts';
import type { MeshServices } from './mesh-services.ts';
import { externalPlans, hostPort, plainPlan } from './plans.ts';
import { Upstream } from './upstream.ts';

const MAX_PASSTHROUGH_HOSTS = 1000;
const MAX_REMEMBERED_NAMES = 2000;
const AUTHORITY = /^(?:\[([0-9a-f:.]+)\]|([a-z0-9_.-]{1,253}?))\.?(?::(\d{1,5}))?$/;
const MESH_NAME = /^([^.]+)(?:\.localhost|\.service\.consul)?$/;

/** What a `Host` stands for. */
type Meaning = { service: string } | { host: string; port: number } | undefined;

/** Finds the upstream that a name stands for: an external service, a service in the registry, or a host to pass through. */
export class Directory {
  private externals = new Map<string, Upstream>();
  private externalHosts = new Map<string, string>();
  private readonly passedThrough = new Map<string, Upstream>();
  private readonly meanings = new Map<string, Meaning>();

  constructor(
    private readonly runtime: Runtime,
    private readonly mesh: MeshServices,
    private readonly passthrough: string[],
  ) {}

  get upstreams(): Upstream[] {
    return [...this.mesh.upstreams, ...this.externals.values()];
  }

  byService(service: string): Upstream {
    return this.externals.get(service) ?? this.mesh.get(service);
  }

  /** The service that a `Host` names, if it names one. */
  serviceOf(authority: string): string | undefined {
    const meaning = this.meaningOf(authority);
    return meaning && 'service' in meaning ? meaning.service : undefined;
  }

  byAuthority(authority: string): Upstream | undefined {
    const meaning = this.meaningOf(authority);
    if (!meaning || 'service' in meaning) return meaning && this.byService(meaning.service);
    const name = hostPort(meaning);
    let upstream = this.passedThrough.get(name);
    if (!upstream) {
      const [oldest] = this.passedThrough.values();
      if (oldest && this.passedThrough.size >= MAX_PASSTHROUGH_HOSTS) {
        this.passedThrough.delete(oldest.service);
        oldest.setInstances([], 0);
      }
      upstream = new Upstream(name, 'passthrough');
      upstream.setInstances([plainPlan('outside', meaning)], 0);
      this.passedThrough.set(name, upstream);
    }
    return upstream;
  }

  setExternals(policies: readonly Policy[]): void {
    const earlier = this.externals;
    this.externals = new Map();
    this.externalHosts = new Map();
    this.meanings.clear();
    for (const policy of policies) {
      if (policy.kind !== 'external-service') continue;
      const upstream = earlier.get(policy.name) ?? new Upstream(policy.name, 'external');
      earlier.delete(policy.name);
      upstream.setInstances(externalPlans(policy), this.runtime.clock.now());
      this.externals.set(policy.name, upstream);
      for (const url of policy.spec.urls) {
        const { host, hostname } = new URL(url);
        for (const name of [host, hostname]) this.externalHosts.set(name, policy.name);
      }
    }
    for (const gone of earlier.values()) {
      gone.setInstances([], 0);
      this.runtime.state.forget(gone);
    }
  }

  close(): void {
    this.mesh.close();
    this.setExternals([]);
    for (const upstream of this.passedThrough.values()) upstream.setInstances([], 0);
  }

  private meaningOf(authority: string): Meaning {
    const known = this.meanings.get(authority);
    if (known) return known;
    const meaning = this.interpret(authority.toLowerCase());
    if (this.meanings.size >= MAX_REMEMBERED_NAMES) this.meanings.clear();
    if (meaning) this.meanings.set(authority, meaning);
    return meaning;
  }

  private interpret(authority: string): Meaning {
    const [, ipv6, name, digits] = AUTHORITY.exec(authority) ?? [];
    const host = ipv6 ?? name;
    const port = Number(digits ?? 80);
    if (host === undefined || port < 1 || port > 65_535) return undefined;
    // An address or localhost says nothing without its port: it may as well be this agent's own.
    const isNamed = name !== undefined && name !== 'localhost' && !/^[\d.]+$/.test(name);
    const external = this.externalHosts.get(authority) ?? (isNamed ? this.externalHosts.get(host) : undefined);
    if (external) return { service: external };
    const fitting = this.passthrough.filter((pattern) =>
      [host, hostPort({ host, port })].some((text) => fitsPieces(text, pattern.split('*'))),
    );
    const service = isNamed ? MESH_NAME.exec(host)?.[1] : undefined;
    // A lone * means every host that is not a service.
    if (service && isName(service) && fitting.every((pattern) => pattern === '*')) return { service };
    return fitting.length > 0 ? { host, port } : undefined;
  }
}
