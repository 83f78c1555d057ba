import * as z from 'zod';
import { defineKind } from '../define-kind.ts';
import { field, name, tenantId } from '../fields.ts';
import { shardSize } from './tenancy.ts';

/** Instances started with `--pool quarantine` serve the tenants in quarantine. */
export const QUARANTINE_POOL = 'quarantine';

export const tenant = defineKind({
  label: 'Tenant',
  help: 'Gives one tenant a tier and a degree of isolation. Tenants without a policy are shared, in the default tier.',
  enforcedBy: 'mesh',
  canShadow: false,
  spec: z
    .strictObject({
      id: field(tenantId.optional(), {
        title: 'Tenant ID',
        description: 'As calls carry it. By default, the policy’s name.',
      }),
      tier: field(name.optional(), { title: 'Tier', description: 'One of the tenancy’s tiers.' }),
      isolation: field(z.enum(['shared', 'partitioned', 'dedicated']).default('shared'), {
        title: 'Isolation',
        description:
          'Shared uses the common instances. Partitioned adds separate data. Dedicated uses only the instances of its pool.',
      }),
      partition: field(tenantId.optional(), {
        title: 'Partition',
        description: 'Told to the app in ballast-partition. For partitioned, the tenant’s ID by default.',
      }),
      pool: field(name.optional(), {
        title: 'Pool',
        description: 'For dedicated: the instances started with this --pool. By default, the policy’s name.',
      }),
      spillOver: field(z.boolean().default(false), {
        title: 'Spill over',
        description: 'For dedicated: use the common instances while the pool has none, instead of failing.',
      }),
      shardSize: field(shardSize.optional(), { title: 'Shard size', description: 'Replaces its tier’s.' }),
    })
    .superRefine((spec, context) => {
      const problem = (key: string, message: string) => context.addIssue({ code: 'custom', path: [key], message });
      for (const key of ['pool', 'spillOver'] as const) {
        if (spec[key] && spec.isolation !== 'dedicated') problem(key, 'has a meaning only with isolation: dedicated');
      }
      if (spec.partition && spec.isolation === 'shared') {
        problem('partition', 'needs isolation: partitioned or dedicated');
      }
      if (spec.pool === QUARANTINE_POOL) problem('pool', 'is kept for tenants in quarantine; choose another name');
    }),
  summary: ({ isolation, pool, tier }) =>
    `${isolation[0]?.toUpperCase()}${isolation.slice(1)}${pool ? ` on pool ${pool}` : ''}${tier ? `, tier ${tier}` : ''}`,
});
