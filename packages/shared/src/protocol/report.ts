import * as z from 'zod';
import { BUCKET_COUNT } from '../algorithms/histogram.ts';
import { instanceId } from './endpoint.ts';
import { OUTCOME_NAMES } from './outcome.ts';

/** The most that one agent reports. Series past the cap are counted under `OVERFLOW`. */
export const REPORT_LIMITS = { series: 2000, circuits: 500, events: 100, instances: 500, shadows: 500 } as const;
export const OVERFLOW = '(other)';

const label = z.string().max(256);
const count = z.int().min(0).max(1e9);
const bucket = z.string().refine((key) => /^\d{1,3}$/.test(key) && Number(key) < BUCKET_COUNT);

/**
 * Calls that ended since the last report. A call counts once on the `calling` side, whatever its attempts; those
 * series are the map's edges, and their caller is the agent's service or `ingress`. On the `serving` side, `service` is
 * the agent's own and each attempt that arrives counts.
 */
const series = z.object({
  side: z.enum(['calling', 'serving']),
  caller: label,
  service: label,
  /** The method and the path's shape, such as `GET /products/:id`, or `TCP`. */
  route: label,
  outcomes: z.partialRecord(z.enum(OUTCOME_NAMES), count),
  /** The time until the reply began. */
  latency: z.record(bucket, count),
  /** Attempts beyond the first, hedges included. */
  retries: count,
});

export const circuitState = z.enum(['closed', 'open', 'half-open']);

const circuitName = {
  caller: label,
  service: label,
  /** Absent for the breaker that every service has by default. */
  policy: label.optional(),
  partition: label.optional(),
};

/** A circuit's own state. Forced states are overrides, which the server already knows. */
const circuit = z.object({
  ...circuitName,
  state: circuitState,
  /** Why it is in this state, with the numbers: "5 failures in a row (last: 503)". */
  why: z.string().max(500),
  /** Open: the time until trials begin. */
  trialsInMs: z.number().optional(),
  /** Closed and ramping up: the share of calls let through. */
  rampShare: z.number().optional(),
  probe: z.object({ passed: z.boolean(), detail: label }).optional(),
  /** It refuses nothing, as its policy is in shadow mode. */
  shadow: z.boolean(),
});

const event = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('breaker'),
    at: z.number(),
    ...circuitName,
    from: circuitState,
    to: circuitState,
    why: z.string().max(500),
  }),
  z.object({ type: z.literal('ejection'), at: z.number(), service: label, instance: instanceId, why: label }),
]);

export const reportSchema = z.object({
  series: z.array(series).max(REPORT_LIMITS.series * 2),
  /** The whole current list of circuits that are not plainly closed; any other is closed. */
  circuits: z.array(circuit).max(REPORT_LIMITS.circuits),
  /** The whole current list of instances that this agent has set aside. */
  ejected: z.array(z.object({ service: label, instance: instanceId })).max(REPORT_LIMITS.instances),
  /** Calls that a policy in shadow mode would have refused since the last report. */
  shadows: z.array(z.object({ kind: label, name: label, count })).max(REPORT_LIMITS.shadows),
  events: z.array(event).max(REPORT_LIMITS.events),
});

export type Report = z.output<typeof reportSchema>;
export type Series = z.output<typeof series>;
export type CircuitReport = z.output<typeof circuit>;
export type CircuitState = z.output<typeof circuitState>;
export type AgentEvent = z.output<typeof event>;
