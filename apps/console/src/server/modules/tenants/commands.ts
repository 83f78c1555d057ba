import { rate, tenantId } from '@ballast/shared/policies/fields';
import { QUARANTINE_POOL } from '@ballast/shared/policies/kinds/tenant';
import { TRICKLE_RATE } from '@ballast/shared/protocol/overrides';
import { TRPCError } from '@trpc/server';
import * as z from 'zod';
import { expiry, reason, spanMs } from '../../inputs.ts';
import type { Decide } from '../../mesh/command.ts';
import { clearOverride, type MeshState, setOverride } from '../../mesh/state.ts';
import { describeOverride, describeSpan } from '../overrides/queries.ts';

const THROTTLE_RATE = '10/s';
/** Each is a limiter at every agent, and a line in the console's banner. */
const MAX_HELD = 400;

export const tenantSetting = z
  .strictObject({
    tenant: tenantId,
    action: z.enum(['throttle', 'quarantine', 'release']),
    rate: rate.optional(),
    forMs: spanMs,
    reason,
  })
  .refine(({ action, rate, forMs }) => action !== 'release' || !(rate ?? forMs), 'A release takes no rate or time');

export interface Circumstances {
  /** Whether it has a policy, or has called lately. If not, its name may be mistyped. */
  isKnown: boolean;
  /** The services with a healthy instance in the quarantine pool. */
  quarantineAt: string[];
}

export function setTenant(setting: z.output<typeof tenantSetting>, { isKnown, quarantineAt }: Circumstances): Decide {
  const { tenant, action, forMs } = setting;
  const isQuarantine = action === 'quarantine';
  return (state, nowMs) => {
    const override = {
      type: 'tenant' as const,
      tenant,
      state: isQuarantine ? ('quarantined' as const) : ('throttled' as const),
      rate: setting.rate ?? (isQuarantine ? TRICKLE_RATE : THROTTLE_RATE),
      ...expiry(forMs, nowMs),
    };
    const held = heldTenants(state);
    const before = held.find((each) => each.tenant === tenant);
    if (action === 'release') {
      const summary = `Tenant ${tenant} ${before ? 'is released' : 'was neither throttled nor in quarantine'}`;
      return { action: 'tenant.release', summary, changes: [clearOverride(state, override)] };
    }

    if (!before && held.length >= MAX_HELD) {
      const message = `At most ${MAX_HELD} tenants can be held at once. For more, give their tier a quota.`;
      throw new TRPCError({ code: 'BAD_REQUEST', message });
    }
    const remarks = [
      describeOverride(override) + describeSpan(forMs),
      isQuarantine && describeQuarantine(quarantineAt, override.rate),
      !isQuarantine && before?.state === 'quarantined' && 'this ends its quarantine',
      !isKnown && 'no call from it has been seen lately',
    ];
    const summary = remarks.filter(Boolean).join('; ');
    return { action: `tenant.${action}`, summary, changes: [setOverride(state, override)] };
  };
}

function heldTenants(state: MeshState) {
  return Array.from(state.overrides.values(), (stored) => stored.document).filter((each) => each.type === 'tenant');
}

function describeQuarantine(services: string[], trickle: string): string {
  if (services.length === 0) return `no service has a ${QUARANTINE_POOL} pool, so it gets ${trickle} at each`;
  const where = services.length > 3 ? `${services.length} services` : services.join(', ');
  return `it uses the ${QUARANTINE_POOL} pool of ${where}, and gets ${trickle} elsewhere`;
}
