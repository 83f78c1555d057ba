import * as z from 'zod';
import { PRIORITIES } from '../algorithms/limits/ticket.ts';
import { field, percent, share } from './fields.ts';
import { keySource } from './key-source.ts';

export const MAX_CONCURRENCY = 1_000_000;

export const priority = z.enum(PRIORITIES);

/** What a limiter can tell calls apart by. */
export const limitKey = keySource('tenant', 'caller', 'address', 'header');

export const reserved = field(
  z
    .strictObject({
      share: field(percent.refine((text) => share(text) !== 1, 'must be below 100%').default('20%'), {
        title: 'Share',
        description: 'The part of the limit that other calls cannot use.',
      }),
      priority: field(priority.default('high'), {
        title: 'For priority',
        description: 'Calls of this priority and above may use it.',
      }),
    })
    .optional(),
  { title: 'Reserved share', description: 'Keeps part of the limit for privileged calls.' },
);
