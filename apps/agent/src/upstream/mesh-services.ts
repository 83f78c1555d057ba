import type { Discovery, Registry, StopWatching } from '@ballast/registry/registry';
import { MAX_WATCHES } from '@ballast/shared/protocol/link';
import { problem } from '../pipeline/local-reply.ts';
import type { Runtime } from '../pipeline/route.ts';
import type { MeshTls } from '../transport/tls.ts';
import { DiscoveryWait } from './discovery.ts';
import type { InstancePlan } from './instance.ts';
import { endpointPlan } from './plans.ts';
import { Upstream } from './upstream.ts';

/** Each watch is a connection to Consul, which allows 200 from one address. Mistyped names must not use them up. */
const MAX_UNKNOWN = 64;
/** Counts those that the registry has not answered for yet, as when an app calls all its dependencies at once. */
const MAX_UNCONFIRMED = 256;
const UNCONFIRMED_IDLE_MS = 10_000;
const IDLE_MS = 15 * 60_000;

interface Followed {
  upstream: Upstream;
  wait: DiscoveryWait;
  stop: StopWatching | undefined;
  found: Discovery | undefined;
}

/** The services in the registry that this agent calls, each followed from its first call until it falls out of use. */
export class MeshServices {
  private readonly followed = new Map<string, Followed>();
  /** Names that the registry has not listed yet, oldest first. */
  private readonly unconfirmed = new Set<string>();
  private registry: Registry | undefined;
  private isIdentitySettled = false;
  private local: { service: string; id: string; plan: InstancePlan | undefined } | undefined;

  constructor(
    private readonly runtime: Runtime,
    private readonly tls: MeshTls,
  ) {}

  get upstreams(): Upstream[] {
    return [...this.followed.values()].map(({ upstream }) => upstream);
  }

  get(service: string): Upstream {
    return (this.followed.get(service) ?? this.follow(service)).upstream;
  }

  /** Instances that are known stay in use until the new registry answers. */
  useRegistry(registry: Registry): void {
    this.registry = registry;
    for (const followed of this.followed.values()) this.watch(followed);
  }

  onIdentitySettled(): void {
    this.isIdentitySettled = true;
    for (const { found, wait } of this.followed.values()) if (found) wait.end();
  }

  /** The agent knows its own instance better than the registry does. Without a plan, it takes no calls. */
  setLocal(service: string, id: string, plan: InstancePlan | undefined): void {
    this.local = { service, id, plan };
    const followed = this.followed.get(service);
    if (followed) this.update(followed);
  }

  dropIdle(now: number): void {
    for (const [service, { upstream }] of this.followed) {
      // While the registry is away, what is known could not be learnt again.
      const limitMs = this.unconfirmed.has(service) ? UNCONFIRMED_IDLE_MS : this.registry?.problem ? Infinity : IDLE_MS;
      if (now - upstream.lastUsedAt > limitMs) this.drop(service);
    }
  }

  close(): void {
    for (const service of this.followed.keys()) this.drop(service);
  }

  private follow(service: string): Followed {
    for (const name of this.unconfirmed) {
      if (this.unconfirmed.size < MAX_UNKNOWN) break;
      if (this.unconfirmed.size >= MAX_UNCONFIRMED || this.followed.get(name)?.found) this.drop(name);
    }
    if (this.followed.size >= MAX_WATCHES) {
      this.drop(this.upstreams.reduce((oldest, each) => (each.lastUsedAt < oldest.lastUsedAt ? each : oldest)).service);
    }
    const upstream = new Upstream(service, 'mesh');
    const followed: Followed = {
      upstream,
      wait: new DiscoveryWait(this.runtime.clock),
      stop: undefined,
      found: undefined,
    };
    upstream.discovery = followed.wait;
    this.followed.set(service, followed);
    this.unconfirmed.add(service);
    this.update(followed);
    this.watch(followed);
    return followed;
  }

  private watch(followed: Followed): void {
    followed.stop?.();
    followed.stop = this.registry?.watch(followed.upstream.service, (found) => {
      followed.found = found;
      this.update(followed);
    });
  }

  private update({ upstream, wait, found }: Followed): void {
    const { service } = upstream;
    const local = this.local?.service === service ? this.local : undefined;
    const others = found?.endpoints.filter(({ id }) => id !== local?.id) ?? [];
    const plans = others.map((endpoint) => endpointPlan(service, endpoint, this.tls));
    upstream.setInstances(local?.plan ? [local.plan, ...plans] : plans, this.runtime.clock.now());
    if (found?.known || local) this.unconfirmed.delete(service);
    if (!this.unconfirmed.has(service))
      upstream.noInstanceReply = problem('no-endpoint', `${service} has no healthy instance.`);
    else if (found)
      upstream.noInstanceReply = problem('unknown-service', `No service named ${service} has registered.`);
    else
      upstream.noInstanceReply = problem(
        'no-endpoint',
        `The registry has not said where ${service} is. ${this.registry?.problem ?? ''}`.trim(),
      );
    // Without its certificate the agent could not connect to what it has found.
    if ((found && this.isIdentitySettled) || local?.plan) wait.end();
  }

  private drop(service: string): void {
    const followed = this.followed.get(service);
    this.followed.delete(service);
    this.unconfirmed.delete(service);
    if (!followed) return;
    followed.stop?.();
    followed.upstream.setInstances([], 0);
    followed.wait.end();
    this.runtime.state.forget(followed.upstream);
  }
}
