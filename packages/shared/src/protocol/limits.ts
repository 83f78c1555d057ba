import * as z from 'zod';

/** Beside the three policy kinds: `quota` is a tier's, named after the tier, and `throttle` is named after its tenant. */
export const LIMITER_KINDS = ['rate-limit', 'bulkhead', 'adaptive-limit', 'quota', 'throttle'] as const;
export type LimiterKind = (typeof LIMITER_KINDS)[number];

/** The most that one `demand` message holds: limiters, and keys in all. Keys left out use an equal share. */
export const DEMAND_LIMITS = { limiters: 500, keys: 5000 } as const;

const label = z.string().max(256);

/** `service` is the one being protected: the agent's own, or an external service that it calls. */
export const limiterName = { kind: z.enum(LIMITER_KINDS), name: label, service: label };

/** One fleet-wide limiter's demand at one agent. */
export const demandSchema = z.object({
  ...limiterName,
  /** Each key's quota, in calls a second, so that the server needs no policy to divide it. */
  quota: z.number().positive(),
  /** Calls a second by key, refused ones included. A limiter without `per` has the one key ''. */
  keys: z.array(z.tuple([label, z.number().positive().max(1e9)])).max(DEMAND_LIMITS.keys),
});

export const leaseSchema = z.object({
  ...limiterName,
  /** How many agents share the quota. A key with no lease yet gets an equal part. */
  agents: z.int().min(1),
  /** The agent's share of each key's quota. It holds until the next lease, however long that takes. */
  shares: z.array(z.tuple([label, z.number().positive().max(1)])),
});

export type LimiterName = Pick<Demand, 'kind' | 'name' | 'service'>;
export type Demand = z.output<typeof demandSchema>;
export type Lease = z.output<typeof leaseSchema>;

export const limiterKey = ({ kind, name, service }: LimiterName): string => `${kind}/${service}/${name}`;
