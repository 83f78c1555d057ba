import * as z from 'zod';
import { defineKind } from '../define-kind.ts';
import { durationOrOff, field, rate, wholeNumber } from '../fields.ts';
import { limitKey, reserved } from '../limit-fields.ts';
import { fallback } from './degrade.ts';

export const rateLimit = defineKind({
  label: 'Rate limit',
  help: 'Allows so many calls in a period. The rest wait, get 429, or get a fallback answer.',
  enforcedBy: 'service',
  canShadow: true,
  spec: z
    .strictObject({
      rate: field(rate, { title: 'Rate', description: 'The quota.', examples: ['100/s', '600/min'] }),
      algorithm: field(z.enum(['token-bucket', 'leaky-bucket', 'sliding-window']).default('token-bucket'), {
        title: 'Algorithm',
        description:
          'A token bucket allows bursts. A leaky bucket delays calls to an even pace. A sliding window counts the calls of the last period.',
      }),
      burst: field(wholeNumber(1, 1_000_000_000).optional(), {
        title: 'Burst',
        description: 'For a token bucket: the calls that may come at once. By default, the number in the rate.',
      }),
      per: field(limitKey.optional(), {
        title: 'Per',
        description: 'Gives each value a quota of its own. Calls without a value share one.',
      }),
      scope: field(z.enum(['instance', 'fleet']).default('instance'), {
        title: 'Scope',
        description: 'Instance gives each instance the whole quota. Fleet divides it among them by demand.',
      }),
      maxDelay: field(durationOrOff.optional(), {
        title: 'Longest delay',
        description:
          'A call over the limit waits for its turn if that comes this soon. By default 1s for a leaky bucket, and otherwise off.',
      }),
      reserved,
      fallback,
    })
    .refine((spec) => spec.burst === undefined || spec.algorithm === 'token-bucket', {
      path: ['burst'],
      error: 'has a meaning only with algorithm: token-bucket',
    }),
  summary: (spec) =>
    `${spec.rate}${spec.per ? ` per ${spec.per}` : ''} ${spec.scope === 'fleet' ? 'across the fleet' : 'on each instance'}`,
});
