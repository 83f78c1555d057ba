import * as z from 'zod';
import { defineKind } from '../define-kind.ts';
import { maxBodyBytes } from '../durable-fields.ts';
import { duration, durationOrOff, field, formatted, isToken } from '../fields.ts';

const headerName = formatted('header', isToken, 'a header name, such as x-session-id').toLowerCase();

export const idempotency = defineKind({
  label: 'Idempotency',
  help: 'Runs a call with an Idempotency-Key once, and gives each repeat the stored reply. The caller’s agent adds a key where there is none, so it can retry a POST.',
  enforcedBy: 'both',
  canShadow: false,
  spec: z.strictObject({
    keep: field(duration.default('24h'), {
      title: 'Keep',
      description: 'How long a key and its reply are stored. After that the key runs again.',
    }),
    required: field(z.boolean().default(false), {
      title: 'Required',
      description: 'Refuses a call that has no key of its caller’s own, with 400.',
    }),
    formField: field(formatted('field', (text) => text !== '', 'the name of a form’s field').optional(), {
      title: 'Form field',
      description: 'Reads the key from this field of a submitted form, when the caller sends no header.',
      examples: ['idempotency_key'],
    }),
    credentialHeaders: field(
      z.array(headerName, { error: 'must be a list, such as [x-session-id]' }).max(20).default([]),
      {
        title: 'Credential headers',
        description: 'Headers that a repeat must match, besides Authorization, Cookie and X-Api-Key.',
        examples: ['x-session-id'],
      },
    ),
    wait: field(durationOrOff.default('3s'), {
      title: 'Wait',
      description: 'How long a repeat waits for the first call’s reply before it gets 409.',
    }),
    maxBodyBytes: field(maxBodyBytes, {
      title: 'Largest body',
      description: 'A longer request with a key gets 413. A longer reply reaches its caller, but is not stored.',
      unit: 'bytes',
    }),
  }),
  summary: ({ keep, required, formField }) =>
    `Keeps replies for ${keep}${required ? ', requires a key' : ''}${formField ? `, reads the field ${formField}` : ''}`,
});
