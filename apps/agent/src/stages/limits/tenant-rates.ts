import { QUARANTINE_POOL } from '@ballast/shared/policies/kinds/tenant';
import type { OverrideOf } from '@ballast/shared/protocol/overrides';
import { parseRate, type Rate } from '@ballast/shared/time/rate';
import type { Call } from '../../pipeline/call.ts';
import { problem } from '../../pipeline/local-reply.ts';
import type { RouteContext } from '../../pipeline/route.ts';
import type { StageState } from '../../pipeline/state-store.ts';
import { Buckets, type RateTerms } from './buckets.ts';
import { RateRule } from './rate-rule.ts';
import { overrideOf } from './terms.ts';

/** Buckets by the name of a tier or a throttled tenant. */
class NamedBuckets extends Map<string, Buckets> implements StageState {
  keepOnly(isKept: (name: string) => boolean): this {
    for (const [name, buckets] of this) {
      if (isKept(name)) continue;
      buckets.close();
      this.delete(name);
    }
    return this;
  }

  close(): void {
    this.keepOnly(() => false);
  }
}

/** The rates that follow from who the tenant is: its throttle, and its tier's quota. Both are across the fleet. */
export class TenantRates {
  private readonly quotas = new Map<string | undefined, RateRule>();
  private readonly throttles = new Map<string, RateRule>();
  private readonly throttled: NamedBuckets;

  constructor(private readonly context: RouteContext) {
    const { runtime, snapshot, upstream } = context;
    const { tenancy } = snapshot.tenants;
    const stateOf = (key: string) => runtime.state.get(upstream, undefined, key, () => new NamedBuckets());
    this.throttled = stateOf('throttles').keepOnly((tenant) => snapshot.restraints.has(tenant));
    const tiers = stateOf('quotas').keepOnly((tier) => tenancy?.spec.tiers[tier]?.quota !== undefined);
    for (const [name, { quota }] of Object.entries(tenancy?.spec.tiers ?? {})) {
      const override = overrideOf(context, { kind: 'quota', name });
      if (quota === undefined || override?.state === 'off') continue;
      const rate = override?.rate ?? quota;
      const detail = `The ${name} tier may make ${rate} calls to ${upstream.service}.`;
      this.quotas.set(name, this.ruleFor(tiers, 'quota', name, rate, detail, tenancy?.name));
    }
  }

  get isEmpty(): boolean {
    return this.quotas.size === 0 && this.context.snapshot.restraints.size === 0;
  }

  /** The route's own rules, behind those of the call's tenant. */
  before(rules: RateRule[], { tenant, profile }: Call): RateRule[] {
    if (tenant === undefined) return rules;
    const restraint = this.context.snapshot.restraints.get(tenant);
    const throttle = restraint && this.throttleFor(restraint);
    const quota = this.quotas.get(profile?.tier);
    const withQuota = quota ? [quota, ...rules] : rules;
    return throttle ? [throttle, ...withQuota] : withQuota;
  }

  private throttleFor({ tenant, state, rate }: OverrideOf<'tenant'>): RateRule | undefined {
    if (state === 'quarantined' && this.context.upstream.pool === QUARANTINE_POOL) return undefined;
    let rule = this.throttles.get(tenant);
    if (!rule) {
      const detail = `An operator has ${state} the tenant ${tenant}, which may make ${rate} calls.`;
      this.throttles.set(tenant, (rule = this.ruleFor(this.throttled, 'throttle', tenant, rate, detail, undefined)));
    }
    return rule;
  }

  private ruleFor(
    known: NamedBuckets,
    kind: 'quota' | 'throttle',
    name: string,
    rate: string,
    detail: string,
    policy: string | undefined,
  ): RateRule {
    const { runtime, upstream } = this.context;
    const quota = { rate: parseRate(rate) as Rate };
    const terms: RateTerms = { algorithm: 'token-bucket', quota, per: 'tenant', isFleet: true };
    const buckets = known.get(name) ?? new Buckets(runtime, upstream, { kind, name }, terms);
    known.set(name, buckets);
    return new RateRule(buckets, { terms, rate, refusal: problem('rate-limited', detail, { policy }) });
  }
}
