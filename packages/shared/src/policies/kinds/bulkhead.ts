import * as z from 'zod';
import { defineKind } from '../define-kind.ts';
import { duration, field, wholeNumber } from '../fields.ts';
import { limitKey, MAX_CONCURRENCY, reserved } from '../limit-fields.ts';
import { fallback } from './degrade.ts';

export const bulkhead = defineKind({
  label: 'Bulkhead',
  help: 'Caps the calls that run at once, on each instance of a service. With a caller, it caps each of that caller’s instances instead, so that a slow dependency cannot take all of its capacity.',
  enforcedBy: 'caller-if-named',
  canShadow: true,
  spec: z.strictObject({
    concurrency: field(wholeNumber(1, MAX_CONCURRENCY).default(100), {
      title: 'Concurrency',
      description: 'The most calls that run at once.',
    }),
    queue: field(wholeNumber(0, 10_000).default(100), {
      title: 'Queue',
      description: 'The most calls that wait. With 0, a call over the limit is refused at once.',
    }),
    maxWait: field(duration.default('1s'), {
      title: 'Longest wait',
      description: 'A call that has waited this long is refused.',
    }),
    per: field(limitKey.optional(), {
      title: 'Per',
      description: 'Gives each value a bulkhead of its own. Calls without a value share one.',
    }),
    reserved,
    fallback,
  }),
  summary: ({ concurrency, queue, per }) => `${concurrency} at once and ${queue} waiting${per ? `, per ${per}` : ''}`,
});
