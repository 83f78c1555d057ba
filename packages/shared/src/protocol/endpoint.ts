import * as z from 'zod';
import { name } from '../policies/fields.ts';

const port = z.int().min(1).max(65_535);

export const instanceId = z.string().min(1).max(256);

/** One instance of a service, as callers see it. */
export const endpointSchema = z.object({
  id: instanceId,
  /** A name or an address; IPv6 has no brackets. */
  host: z.string().min(1).max(253),
  /** The plain port: the ingress, else the app's. Callers use it only when there is no `mesh`. */
  port,
  /** The agent's inbound port, and whether it speaks mutual TLS. */
  mesh: z.object({ port, tls: z.boolean() }).optional(),
  pool: name.optional(),
  weight: z.number().positive().max(65_535),
});

export type Endpoint = z.output<typeof endpointSchema>;

export const healthSchema = z.object({
  status: z.enum(['passing', 'critical']),
  /** What the check saw, such as "GET /health: 503". */
  detail: z.string().max(500),
});

export type Health = z.output<typeof healthSchema>;
