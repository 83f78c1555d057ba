import { hashText, rendezvousScore } from '../algorithms/rendezvous.ts';
import { QUARANTINE_POOL } from '../policies/kinds/tenant.ts';
import type { TenantProfile } from './tenant-book.ts';

export interface Member {
  readonly id: string;
  readonly pool?: string | undefined;
}

export interface Placement<Instance> {
  /**
   * - `shared`: all the common instances, which are those without a pool. Also for a dedicated tenant at a service
   *   that never had its pool.
   * - `sharded`: its own few of the common instances.
   * - `dedicated`: its pool. With no instances, its calls fail.
   * - `spilled`: common instances, as its pool has none and it may spill over.
   * - `quarantined`: the quarantine pool. Where that has no instances, the tenant stays where it was, at a trickle.
   */
  mode: 'shared' | 'sharded' | 'dedicated' | 'spilled' | 'quarantined';
  instances: Instance[];
}

/** Says which of one service's healthy instances a tenant may use. Agents route by it, and the console draws it. */
export class Placer<Instance extends Member> {
  /** For calls without a tenant. */
  readonly common: Instance[];
  private readonly pools = new Map<string, Instance[]>();
  private readonly hashes: number[];

  /** `rememberedPools` are those that the server has seen at this service, with or without instances now. */
  constructor(instances: readonly Instance[], rememberedPools: Iterable<string>) {
    this.common = instances.filter(({ pool }) => pool === undefined);
    this.hashes = this.common.map(({ id }) => hashText(id));
    for (const pool of rememberedPools) this.pools.set(pool, []);
    for (const instance of instances) {
      if (instance.pool === undefined) continue;
      this.pools.set(instance.pool, [...(this.pools.get(instance.pool) ?? []), instance]);
    }
  }

  place(tenant: string, profile: TenantProfile, isQuarantined: boolean): Placement<Instance> {
    const quarantine = isQuarantined ? this.pools.get(QUARANTINE_POOL) : undefined;
    if (quarantine?.length) return { mode: 'quarantined', instances: quarantine };
    const own = profile.pool === undefined ? undefined : this.pools.get(profile.pool);
    if (own && (own.length > 0 || !profile.spillOver)) return { mode: 'dedicated', instances: own };
    const instances = this.shardOf(tenant, profile.shardSize);
    if (own) return { mode: 'spilled', instances };
    return { mode: instances === this.common ? 'shared' : 'sharded', instances };
  }

  /** The instances with the tenant's highest scores, so one that comes or goes changes at most one place in a shard. */
  private shardOf(tenant: string, size = Infinity): Instance[] {
    if (size >= this.common.length) return this.common;
    const tenantHash = hashText(tenant);
    return this.common
      .map((instance, index) => ({ instance, score: rendezvousScore(tenantHash, this.hashes[index] as number, 1) }))
      .sort((a, b) => b.score - a.score)
      .slice(0, size)
      .map(({ instance }) => instance);
  }
}
