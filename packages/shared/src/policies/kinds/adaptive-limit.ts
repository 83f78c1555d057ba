import * as z from 'zod';
import { defineKind } from '../define-kind.ts';
import { duration, field, wholeNumber } from '../fields.ts';
import { limitKey, reserved } from '../limit-fields.ts';
import { fallback } from './degrade.ts';

export const adaptiveLimit = defineKind({
  label: 'Adaptive limit',
  help: 'Finds how many calls each instance can bear at once from its response times, and sheds the rest. It needs no number.',
  enforcedBy: 'service',
  canShadow: true,
  spec: z
    .strictObject({
      p90: field(duration.optional(), {
        title: 'P90 to hold',
        description: 'Keeps the app’s response time below this for nine calls in ten.',
      }),
      p99: field(duration.optional(), {
        title: 'P99 to hold',
        description: 'Keeps the app’s response time below this for 99 calls in 100.',
      }),
      queue: field(wholeNumber(0, 10_000).default(2000), { title: 'Queue', description: 'The most calls that wait.' }),
      maxWait: field(duration.optional(), {
        title: 'Longest wait',
        description: 'By default five times the app’s response time, and at least 200ms.',
      }),
      per: field(limitKey.default('tenant'), {
        title: 'Shared fairly per',
        description: 'An instance has one capacity. Under overload, each value gets a fair share of it.',
      }),
      reserved,
      fallback,
    })
    .refine((spec) => spec.p90 === undefined || spec.p99 === undefined, {
      path: ['p99'],
      error: 'cannot be held together with p90; give one of them',
    }),
  summary: ({ p90, p99 }) => {
    if (p90) return `Holds P90 at ${p90}`;
    return p99 ? `Holds P99 at ${p99}` : 'Finds the limit from response times';
  },
});
