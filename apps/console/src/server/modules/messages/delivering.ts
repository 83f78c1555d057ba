import type { SpecOf } from '@ballast/shared/policies/kinds';
import type { Delivery } from '@ballast/shared/protocol/work';
import { durationMs } from '@ballast/shared/time/duration';
import { parseRate } from '@ballast/shared/time/rate';
import { type Attempt, queueChanges } from '../../delivery/attempt.ts';
import type { DurableParts } from '../../delivery/durable-parts.ts';
import { promote, type Queued, writeQueue } from '../../delivery/queue.ts';
import { raiseEvent } from '../../delivery/records.ts';
import type { Tx } from '../../delivery/store.ts';
import type { WorkType } from '../../delivery/work-type.ts';
import { laneOf, type MessageDetail } from './message.ts';

export function subscriptionWork({ policies, receivers }: DurableParts): WorkType {
  return {
    route(name) {
      const spec = policies.find('subscription', name)?.spec;
      if (!spec || !receivers.has(spec.service)) return undefined;
      const rule = { attempts: spec.attempts, backoff: spec.backoff, takesRefusal: false };
      return {
        concurrency: spec.concurrency,
        rate: parseRate(spec.rate ?? ''),
        send: async (call) => ({ rule, result: await receivers.deliver(spec.service, cloudEvent(call, spec)) }),
      };
    },
    settle: (tx, name, attempts) => settle(tx, name, policies.find('subscription', name)?.spec.service ?? '', attempts),
  };
}

/** CloudEvents 1.0 over HTTP, in binary mode: the attributes are headers, and the body is as it was published. */
function cloudEvent(call: Queued, spec: SpecOf<'subscription'>): Delivery {
  const { id, topic, atMs, contentType, context = [] } = JSON.parse(call.detail) as MessageDetail;
  const headers = [
    ...context,
    ...['ce-specversion', '1.0', 'ce-id', id, 'ce-type', topic, 'ce-source', `/services/${call.caller}`],
    ...['ce-time', new Date(atMs).toISOString(), 'idempotency-key', call.id, 'ballast-attempt', `${call.attempts + 1}`],
  ];
  if (contentType) headers.push('content-type', contentType);
  if (call.orderingKey !== null) headers.push('ce-partitionkey', percentEncoded(call.orderingKey));
  const { caller, tenant, body } = call;
  const timeoutMs = durationMs(spec.timeout);
  return {
    caller,
    tenant: tenant ?? undefined,
    method: 'POST',
    path: spec.path,
    headers,
    body,
    timeoutMs,
    maxReplyBytes: 0,
  };
}

/** The HTTP binding, section 3.1.3.2. The text came in a header, so each of its characters is one byte. */
function percentEncoded(text: string): string {
  return text.replace(/[^!#$&-~]/g, (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`);
}

/** A dead letter is the same row with a cause, so there is no second write that could fail and lose it. */
async function settle(tx: Tx, subscription: string, service: string, attempts: Attempt[]): Promise<void> {
  const dead = attempts.flatMap(({ call: { id, caller }, verdict, attempts }) =>
    verdict.type === 'exhausted'
      ? { id, caller, attempts, error: verdict.error, cause: verdict.cause, dueAtMs: null }
      : [],
  );
  const { kept, removed } = queueChanges(attempts.filter(({ verdict }) => verdict.type !== 'exhausted'));
  const keys = await writeQueue(tx, { kept: [...kept, ...dead], removed });
  await countGone(tx, subscription, keys, 'delivered');
  for (const { cause, caller } of new Map(dead.map((each) => [each.cause, each])).values()) {
    const event = { type: 'dead-letter', at: Date.now(), service, subscription, cause } as const;
    await raiseEvent(tx, event, caller, `The subscription ${subscription} has new dead letters: ${cause}`, '');
  }
}

/** Takes what `writeQueue` returned: counts those messages, and lets the next of each ordering key go. */
export async function countGone(tx: Tx, subscription: string, keys: (string | null)[], as: 'delivered' | 'discarded') {
  if (keys.length === 0) return;
  await tx.query(`UPDATE "Lane" SET ${as} = ${as} + $2 WHERE name = $1`, [laneOf(subscription), keys.length]);
  await promote(tx, laneOf(subscription), keys);
}
