import { QUARANTINE_POOL } from '@ballast/shared/policies/kinds/tenant';
import { type Problem, suggest } from '@ballast/shared/policies/parse-policy';
import type { Policy, PolicyOf } from '@ballast/shared/policies/policy';
import { tenantIdOf } from '@ballast/shared/tenants/tenant-book';
import { plural } from '@ballast/shared/wording';
import { TRPCError } from '@trpc/server';
import { InvalidPolicies } from '../policies/invalid-policies.ts';

/** What no document can check alone. `all` are the policies as they will be, and hold the very objects in `given`. */
export function checkTenants(all: readonly Policy[], given: readonly Policy[]): void {
  const isGiven = new Set(given);
  // Those that are there already come first, so that it is the newcomer that gets the blame.
  const ordered = [...all.filter((policy) => !isGiven.has(policy)), ...given];
  const tenancy = ordered.find((policy) => policy.kind === 'tenancy');
  const tenants = ordered.filter((policy) => policy.kind === 'tenant');
  const holders = new Map(tenants.toReversed().map((policy) => [tenantIdOf(policy), policy]));
  const tiers = Object.keys(tenancy?.spec.tiers ?? {});
  const lacksTier = ({ spec: { tier } }: PolicyOf<'tenant'>) => tier !== undefined && !tiers.includes(tier);

  function problemOf(policy: Policy): Problem | undefined {
    if (policy.kind === 'tenancy' && policy !== tenancy) {
      return {
        path: ['name'],
        message: `would make a second tenancy policy; a mesh has one, which is ${tenancy?.name}`,
      };
    }
    if (policy.kind !== 'tenant') return undefined;
    const { id, tier = '', isolation, pool = policy.name } = policy.spec;
    const holder = holders.get(tenantIdOf(policy));
    if (holder !== policy) {
      return {
        path: id ? ['spec', 'id'] : ['name'],
        message: `is taken: tenant/${holder?.name} is for the same tenant`,
      };
    }
    if (isolation === 'dedicated' && pool === QUARANTINE_POOL) {
      return { path: ['spec', 'pool'], message: `is required, as ${pool} is kept for tenants in quarantine` };
    }
    if (!lacksTier(policy)) return undefined;
    const advice = tiers.length > 0 ? suggest(tier, tiers) : 'define it in a tenancy policy first, or with this one';
    return { path: ['spec', 'tier'], message: `names the tier ${tier}, which does not exist; ${advice}` };
  }

  const problems = given.flatMap((policy, index) => {
    const problem = problemOf(policy);
    return problem ? [{ index, ...problem }] : [];
  });
  if (problems.length > 0) throw new InvalidPolicies(problems);

  const [stranded, ...others] = tenants.filter(lacksTier);
  if (!stranded) return;
  const more = others.length > 0 ? `, and ${plural(others.length, 'other')} would lose theirs too` : '';
  const message = `The policy tenant/${stranded.name} is in the tier ${stranded.spec.tier}${more}. Keep the tier, or change that first.`;
  throw new TRPCError({ code: 'CONFLICT', message });
}
