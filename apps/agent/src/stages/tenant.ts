import { QUARANTINE_POOL } from '@ballast/shared/policies/kinds/tenant';
import { INGRESS } from '@ballast/shared/protocol/snapshot';
import { problem } from '../pipeline/local-reply.ts';
import type { RouteContext } from '../pipeline/route.ts';
import type { Stage } from '../pipeline/stage.ts';

/** Gives a call what the policies say of its tenant, and keeps other tenants off a dedicated instance. */
export function tenantStage({ snapshot: { tenants }, upstream, caller }: RouteContext): Stage | undefined {
  const pool = upstream.pool === QUARANTINE_POOL ? undefined : upstream.pool;
  if (!tenants.tenancy && tenants.configured.size === 0 && pool === undefined) return undefined;
  // An outsider must not rise above the default tier by naming no tenant.
  const nameless = caller === INGRESS ? tenants.profileOf('') : undefined;
  // Only a caller whose policies are out of date sends such a call, and this outcome lets it try elsewhere.
  const wrongPool = problem('not-ready', `This instance of ${upstream.service} serves only the pool ${pool}.`);
  const isExternal = upstream.kind === 'external';
  return {
    admit(call) {
      const profile = (call.profile = call.tenant === undefined ? nameless : tenants.profileOf(call.tenant));
      if (!isExternal) call.partition = profile?.partition;
      return pool === undefined || profile?.pool === pool ? undefined : wrongPool;
    },
  };
}
