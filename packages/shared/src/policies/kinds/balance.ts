import * as z from 'zod';
import { defineKind } from '../define-kind.ts';
import { duration, durationOrOff, field, wholeNumber } from '../fields.ts';
import { keySource } from '../key-source.ts';

const ejection = z.strictObject({
  consecutiveFailures: field(wholeNumber(1, 1_000_000).default(5), {
    title: 'Failures in a row',
    description: 'Takes an instance out of use after this many. At most half of the instances are out at once.',
  }),
  for: field(duration.default('5s'), { title: 'For', description: 'How long the instance stays out.' }),
});

const STRATEGY_SUMMARY = { latency: 'The quicker of two instances', 'round-robin': 'Each instance in turn' };

export const balance = defineKind({
  label: 'Balancing',
  help: 'Chooses the instance for each call.',
  enforcedBy: 'caller',
  canShadow: false,
  spec: z
    .strictObject({
      strategy: field(z.enum(['latency', 'round-robin', 'sticky']).default('latency'), {
        title: 'Strategy',
        description: 'Latency takes the quicker of two random instances. Sticky keeps a session on one instance.',
      }),
      key: field(keySource('header', 'cookie', 'tenant').optional(), {
        title: 'Session key',
        description: 'For sticky: what names a session. Without it, the agent issues a cookie.',
      }),
      weights: field(z.record(z.string().max(256), wholeNumber(1, 10_000)).default({}), {
        title: 'Weights',
        description: 'By instance ID or host:port. Other instances keep their weight from the registry, usually 1.',
      }),
      slowStart: field(durationOrOff.default('off'), {
        title: 'Slow start',
        description: 'A new instance’s share grows from a tenth to the whole over this time. Not for sticky sessions.',
      }),
      ejection: field(ejection.prefault({}), { title: 'Ejection', description: 'Sets failing instances aside.' }),
      maxConnections: field(wholeNumber(1, 1_000_000).default(10_000), {
        title: 'TCP connections',
        description: 'The most plain TCP connections that one caller’s agent holds to the service.',
      }),
    })
    .refine((spec) => spec.key === undefined || spec.strategy === 'sticky', {
      path: ['key'],
      error: 'has a meaning only with strategy: sticky',
    }),
  summary: ({ strategy, key }) =>
    strategy === 'sticky' ? `Sticky by ${key ?? 'a cookie that the agent issues'}` : STRATEGY_SUMMARY[strategy],
});
