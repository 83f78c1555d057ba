import * as z from 'zod';
import { defineKind } from '../define-kind.ts';
import { duration, durationOrOff, failureStatuses, field, percent, percentOrOff } from '../fields.ts';
import { urlPath, wholeNumber } from '../fields.ts';
import { keySource } from '../key-source.ts';
import { fallback } from './degrade.ts';

const probe = z.strictObject({
  path: field(urlPath.default('/health'), { title: 'Path', description: 'Fetched with GET; a 2xx reply passes.' }),
  every: field(duration.default('2s'), { title: 'Every', description: 'The time between probes.' }),
});

export const breaker = defineKind({
  label: 'Breaker',
  help: 'Stops calling a service that keeps failing, then tries it again with a few calls. Open means blocked. It counts 5xx replies, timeouts and connection failures.',
  enforcedBy: 'caller',
  canShadow: true,
  spec: z.strictObject({
    consecutiveFailures: field(wholeNumber(1, 1_000_000).default(5), {
      title: 'Failures in a row',
      description: 'Opens after this many attempts fail with no success between them.',
    }),
    failureRate: field(percentOrOff.default('50%'), {
      title: 'Failure rate',
      description: 'Opens when this share of the window’s attempts fail.',
    }),
    slowCall: field(durationOrOff.default('off'), {
      title: 'Slow call',
      description: 'An attempt is slow when its reply takes this long to begin.',
    }),
    slowCallRate: field(percent.default('50%'), {
      title: 'Slow-call rate',
      description: 'Opens when this share of the window’s attempts are slow.',
    }),
    window: field(duration.default('10s'), { title: 'Window', description: 'The period that the rates cover.' }),
    minimumCalls: field(wholeNumber(1, 1_000_000).default(20), {
      title: 'Minimum calls',
      description: 'The rates count only once the window holds this many attempts.',
    }),
    fatal: field(failureStatuses.default([]), {
      title: 'Fatal statuses',
      description: 'One reply with any of these opens the breaker.',
    }),
    openFor: field(duration.default('10s'), {
      title: 'Open for',
      description: 'The wait before trials. It doubles each time the breaker opens again soon after.',
    }),
    maxOpenFor: field(duration.default('5m'), { title: 'Longest open', description: 'The doubling stops here.' }),
    trials: field(wholeNumber(1, 1000).default(3), {
      title: 'Trials',
      description: 'Calls let through when half-open. All must succeed to close the breaker.',
    }),
    partitionBy: field(keySource('header', 'path', 'tenant', 'partition', 'route').optional(), {
      title: 'Partition by',
      description: 'Keeps one breaker for each value, so that one bad shard does not cut off the rest.',
    }),
    probe: field(probe.optional(), {
      title: 'Probe',
      description: 'Checks the service while the breaker is open, and starts the trials early if it is well.',
    }),
    replayFailed: field(z.boolean().default(false), {
      title: 'Replay the failed call first',
      description: 'Before any trial, repeats the GET, HEAD or OPTIONS that opened the breaker.',
    }),
    fallback,
  }),
  summary: (spec) =>
    `Opens for ${spec.openFor} after ${spec.consecutiveFailures} failures in a row` +
    (spec.failureRate === 'off' ? '' : ` or ${spec.failureRate} in ${spec.window}`) +
    (spec.partitionBy ? `, by ${spec.partitionBy}` : ''),
});
