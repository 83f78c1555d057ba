import * as z from 'zod';
import { defineKind } from '../define-kind.ts';
import { field, headerMap, name, wholeNumber } from '../fields.ts';

/** The agent frames the body itself; a second opinion would corrupt the connection. */
const FRAMING_HEADERS = ['content-length', 'transfer-encoding', 'connection', 'keep-alive', 'upgrade', 'trailer'];

/** Lets another kind give a switch's answer in place of its own error. */
export const fallback = field(name.optional(), {
  title: 'Fallback',
  description: 'A degrade policy whose answer is given in place of the error, whether or not its switch is on.',
  refersTo: 'degrade',
});

export const degrade = defineKind({
  label: 'Degrade switch',
  help: 'Prepares an answer to give in place of a service. It does nothing until its switch is turned on.',
  enforcedBy: 'first-agent',
  canShadow: false,
  spec: z
    .strictObject({
      action: field(z.enum(['reject', 'respond']).default('reject'), {
        title: 'Action',
        description: 'Reject says that the feature is off. Respond gives a fixed answer.',
      }),
      status: field(wholeNumber(200, 599).optional(), {
        title: 'Status',
        description: 'By default 503 for reject and 200 for respond.',
      }),
      headers: field(headerMap.default({}), { title: 'Headers', description: 'Added to the answer.' }),
      body: field(z.string({ error: 'must be text; put JSON in quotes, such as "[]"' }).max(262_144).default(''), {
        title: 'Body',
        description: 'For respond, the answer. For reject, an explanation for the caller.',
        multiline: true,
      }),
      level: field(wholeNumber(1, 9).default(1), {
        title: 'Level',
        description: 'How much it hurts: level 1 is the first to give up.',
      }),
    })
    .superRefine((spec, context) => {
      const problem = (path: string[], message: string) => context.addIssue({ code: 'custom', path, message });
      for (const header of FRAMING_HEADERS) {
        if (header in spec.headers) problem(['headers', header], 'is set by the agent; leave it out');
      }
      if (spec.action === 'reject' && (spec.status ?? 503) < 400) {
        problem(['status'], 'must be 400 or above for reject; for a successful answer use action: respond');
      }
      if (spec.body && (spec.status === 204 || spec.status === 304)) {
        problem(['body'], `must be empty: a ${spec.status} reply has no body`);
      }
    }),
  summary: ({ action, status }) =>
    action === 'reject' ? `Rejects calls with ${status ?? 503}` : `Gives a fixed ${status ?? 200} answer`,
});
