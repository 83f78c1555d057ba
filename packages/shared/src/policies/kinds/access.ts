import * as z from 'zod';
import { defineKind } from '../define-kind.ts';
import { field, nameOrAny } from '../fields.ts';

export const access = defineKind({
  label: 'Access',
  help: 'Says which callers may call a service or route. A call must pass every access policy that matches it.',
  enforcedBy: 'service',
  canShadow: true,
  spec: z.strictObject({
    allow: field(z.array(nameOrAny, { error: 'must be a list of services, such as [orders]' }).max(1000), {
      title: 'Allowed callers',
      description: 'Service names, ingress for the ingress port, or * for all. An empty list allows nobody.',
    }),
  }),
  summary: ({ allow }) => (allow.includes('*') ? 'Allows every caller' : `Allows ${allow.join(', ') || 'nobody'}`),
});
