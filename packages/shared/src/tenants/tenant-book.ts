import type { Priority } from '../algorithms/limits/ticket.ts';
import type { Policy, PolicyOf } from '../policies/policy.ts';

/** What the policies say about a tenant, with every default filled in. */
export interface TenantProfile {
  tier: string | undefined;
  weight: number;
  priority: Priority;
  isolation: PolicyOf<'tenant'>['spec']['isolation'];
  partition: string | undefined;
  /** Set exactly when it is dedicated. */
  pool: string | undefined;
  spillOver: boolean;
  shardSize: number | undefined;
}

export const tenantIdOf = ({ name, spec }: PolicyOf<'tenant'>): string => spec.id ?? name;

/** Looks tenants up. A profile is worked out at its first use, so ten thousand of them load in a millisecond or two. */
export class TenantBook {
  /** Should there be several, the first by name. */
  readonly tenancy: PolicyOf<'tenancy'> | undefined;
  /** The tenants that have a policy, by ID. */
  readonly configured = new Map<string, PolicyOf<'tenant'>>();
  private readonly profiles = new Map<string, TenantProfile>();
  private readonly usual: TenantProfile;

  constructor(policies: Iterable<Policy>) {
    for (const policy of policies) {
      if (policy.kind === 'tenant') this.configured.set(tenantIdOf(policy), policy);
      if (policy.kind === 'tenancy' && !(this.tenancy && this.tenancy.name < policy.name)) this.tenancy = policy;
    }
    this.usual = this.sharedIn(undefined);
  }

  profileOf(tenant: string): TenantProfile {
    const policy = this.configured.get(tenant);
    if (!policy) return this.usual;
    let profile = this.profiles.get(tenant);
    if (!profile) this.profiles.set(tenantIdOf(policy), (profile = this.describe(policy)));
    return profile;
  }

  private describe(policy: PolicyOf<'tenant'>): TenantProfile {
    const { tier, isolation, partition, pool, spillOver, shardSize } = policy.spec;
    const ofTier = this.sharedIn(tier);
    return {
      ...ofTier,
      isolation,
      partition: partition ?? (isolation === 'partitioned' ? tenantIdOf(policy) : undefined),
      pool: isolation === 'dedicated' ? (pool ?? policy.name) : undefined,
      spillOver,
      shardSize: shardSize ?? ofTier.shardSize,
    };
  }

  /** A tier that is not defined counts as the default one. */
  private sharedIn(wanted: string | undefined): TenantProfile {
    const { tiers = {}, defaultTier, shardSize } = this.tenancy?.spec ?? {};
    const tier = wanted !== undefined && Object.hasOwn(tiers, wanted) ? wanted : defaultTier;
    const terms = tier === undefined ? undefined : tiers[tier];
    return {
      tier,
      weight: terms?.weight ?? 1,
      priority: terms?.priority ?? 'normal',
      isolation: 'shared',
      partition: undefined,
      pool: undefined,
      spillOver: false,
      shardSize: terms?.shardSize ?? shardSize,
    };
  }
}
