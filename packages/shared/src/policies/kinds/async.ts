import * as z from 'zod';
import { defineKind } from '../define-kind.ts';
import { attempts, attemptTimeout, backoff, keep, maxBacklog, maxBodyBytes } from '../durable-fields.ts';

export const asyncCall = defineKind({
  label: 'Asynchronous call',
  help: 'Lets a caller send Prefer: respond-async. The call is stored and answered with 202, runs in the background, and its reply can be polled or sent to a callback.',
  enforcedBy: 'caller',
  canShadow: false,
  spec: z.strictObject({
    attempts: attempts(5, 'Includes the first. A timeout, 408, 429 and 5xx are tried again.'),
    backoff,
    timeout: attemptTimeout('5m'),
    keep: keep('24h', 'How long the reply can be fetched.'),
    maxBacklog: maxBacklog(100_000, 'With this many unfinished calls to the service, more are refused with 429.'),
    maxBodyBytes,
  }),
  summary: (spec) => `In the background on request, up to ${spec.attempts} attempts`,
});
