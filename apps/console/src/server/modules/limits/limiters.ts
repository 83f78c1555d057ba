import { type Policy, type PolicyOf, summarize } from '@ballast/shared/policies/policy';
import type { LimiterKind } from '@ballast/shared/protocol/limits';

/** Something that can refuse calls for load, as the policies define it. */
export interface Limiter {
  /** `kind/name` */
  key: string;
  kind: LimiterKind;
  name: string;
  /** `*` for one that applies at each service. */
  service: string;
  caller?: string;
  mode: 'enforce' | 'shadow' | 'off';
  summary: string;
  /** The number that the policy gives. An adaptive limit has none. */
  rate?: string;
  concurrency?: number;
  /** Whether it bounds an instance as a whole, so that more instances would relieve it. */
  isCapacity: boolean;
}

/** By tier, for the tiers that have one. */
export function tierQuotas(policies: readonly Policy[]): Map<string, string> {
  const tiers = policies.find((policy) => policy.kind === 'tenancy')?.spec.tiers ?? {};
  return new Map(Object.entries(tiers).flatMap(([tier, { quota }]) => (quota ? [[tier, quota]] : [])));
}

export function limitersOf(policies: readonly Policy[]): Limiter[] {
  const quotas = Array.from(tierQuotas(policies), ([tier, rate]) =>
    tenantLimiter('quota', tier, rate, `${rate} for each tenant of this tier, at each service`),
  );
  return [...policies.filter(isLimiterPolicy).map(describe), ...quotas];
}

export function tenantLimiter(kind: 'quota' | 'throttle', name: string, rate: string, summary: string): Limiter {
  return { key: `${kind}/${name}`, kind, name, service: '*', mode: 'enforce', summary, rate, isCapacity: false };
}

type LimiterPolicy = PolicyOf<'rate-limit' | 'bulkhead' | 'adaptive-limit'>;

function isLimiterPolicy(policy: Policy): policy is LimiterPolicy {
  return policy.kind === 'rate-limit' || policy.kind === 'bulkhead' || policy.kind === 'adaptive-limit';
}

function describe(policy: LimiterPolicy): Limiter {
  const { kind, name, service, caller, mode } = policy;
  const common = { key: `${kind}/${name}`, kind, name, service, caller, mode, summary: summarize(policy) };
  const isForAll = caller === undefined && policy.match?.tenants === undefined && policy.spec.per === undefined;
  switch (policy.kind) {
    case 'rate-limit':
      return { ...common, rate: policy.spec.rate, isCapacity: isForAll && policy.spec.scope === 'instance' };
    case 'bulkhead':
      return { ...common, concurrency: policy.spec.concurrency, isCapacity: isForAll };
    case 'adaptive-limit':
      return { ...common, isCapacity: true };
  }
}
