import * as z from 'zod';
import { parseDuration } from '../../time/duration.ts';
import { defineKind } from '../define-kind.ts';
import { duration, durationOrOff, field } from '../fields.ts';
import { fallback } from './degrade.ts';

export const timeout = defineKind({
  label: 'Timeout',
  help: 'Stops waiting for a slow service. A reply that has begun is bounded only by the idle time, so a live stream is not cut.',
  enforcedBy: 'caller',
  canShadow: false,
  spec: z
    .strictObject({
      connect: field(duration.default('2s'), {
        title: 'Connect',
        description: 'The longest wait for a connection to one instance.',
      }),
      attempt: field(durationOrOff.default('off'), {
        title: 'Per attempt',
        description: 'The longest wait for one attempt’s reply to begin, once the whole request is sent.',
      }),
      total: field(durationOrOff.default('30s'), {
        title: 'Total',
        description: 'The longest wait for a reply to begin, over all attempts and the pauses between them.',
      }),
      idle: field(durationOrOff.default('5m'), {
        title: 'Idle',
        description: 'The longest silence in both directions, also on streams, WebSockets and TCP connections.',
      }),
      fallback,
    })
    .superRefine(({ attempt, total }, context) => {
      if ((parseDuration(attempt) ?? 0) <= (parseDuration(total) ?? Infinity)) return;
      context.addIssue({ code: 'custom', path: ['attempt'], message: `must not be longer than total (${total})` });
    }),
  summary: ({ attempt, total, idle }) =>
    Object.entries({ 'per attempt': attempt, 'in total': total, idle })
      .filter(([, limit]) => limit !== 'off')
      .map(([what, limit]) => `${limit} ${what}`)
      .join(', ') || 'Limits only the time to connect',
});
