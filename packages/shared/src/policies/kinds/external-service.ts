import * as z from 'zod';
import { defineKind } from '../define-kind.ts';
import { field, formatted } from '../fields.ts';

const origin = formatted(
  'url',
  (text) => /^(https?|tcp):\/\/[^/?#@\s]+\/?$/.test(text) && URL.canParse(text) && !/^tcp:(?!.*:\d+\/?$)/.test(text),
  'an address with no path or password, such as https://carrier.example or tcp://db.example:5432',
);

export const externalService = defineKind({
  label: 'External service',
  help: 'Gives a name in the mesh to something outside it. Apps call it in plain HTTP by that name or by its host; the agent adds TLS and the caller’s policies.',
  enforcedBy: 'mesh',
  canShadow: false,
  spec: z.strictObject({
    urls: field(z.array(origin, { error: 'must be a list, such as ["https://carrier.example"]' }).min(1).max(64), {
      title: 'Addresses',
      description: 'Each one counts as an instance.',
    }),
    ca: field(
      z
        .string()
        .max(65_536)
        .refine((pem) => pem.includes('-----BEGIN CERTIFICATE-----') && !pem.includes('PRIVATE KEY'), {
          error: 'must be PEM certificates (-----BEGIN CERTIFICATE-----), with no private key',
        })
        .optional(),
      { title: 'Certificate authority', description: 'Trusted in place of the public authorities.', multiline: true },
    ),
  }),
  summary: ({ urls }) => urls.join(', '),
});
