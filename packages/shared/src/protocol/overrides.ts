import * as z from 'zod';
import { name } from '../policies/fields.ts';
import { instanceId } from './endpoint.ts';

/** Milliseconds since the epoch, on the server's clock. Without it, an override lasts until cleared. */
const expiresAt = z.number().optional();

export const partitionKey = z.string().min(1).max(128);

/** Without `caller` or `partition`, it covers all of them. */
const breakerTarget = { service: name, caller: name.optional(), partition: partitionKey.optional() };

export const overrideSchema = z.discriminatedUnion('type', [
  /** `name` is a degrade policy's. With no override a switch is on automatic, which is off. */
  z.object({ type: z.literal('switch'), name, state: z.enum(['on', 'off']), expiresAt }),
  /** Open blocks calls; closed switches the protection off. Where both cover a call, open wins. */
  z.object({ type: z.literal('breaker'), ...breakerTarget, state: z.enum(['open', 'closed']), expiresAt }),
  /** Closes the circuits once: an agent acts when `revision` is one that it has not seen for this target. */
  z.object({
    type: z.literal('breaker-reset'),
    ...breakerTarget,
    revision: z.int(),
    rampMs: z.number().positive().optional(),
    expiresAt,
  }),
  /** The instance keeps its sticky sessions and gets no other calls. */
  z.object({ type: z.literal('drain'), service: name, instance: instanceId, expiresAt }),
]);

export type Override = z.output<typeof overrideSchema>;
export type OverrideOf<Type extends Override['type']> = Extract<Override, { type: Type }>;

/** What an override acts on. A new override replaces the one with the same key. */
export function overrideKey(override: Override): string {
  switch (override.type) {
    case 'switch':
      return `switch/${override.name}`;
    case 'breaker':
    case 'breaker-reset':
      return [override.type, override.service, override.caller ?? '', override.partition ?? ''].join('/');
    case 'drain':
      return `drain/${override.service}/${override.instance}`;
  }
}
