import { KEY_OPERATIONS, type KeyView } from '@ballast/shared/protocol/idempotency';
import type { Parts } from '../../context.ts';
import { Refused, type Requests } from '../../gateway/requests.ts';
import { repeat } from '../../repeat.ts';
import { keyId } from './key-store.ts';
import { findKey } from './queries.ts';

/** Answers agents about idempotency keys, and prunes them. Returns a function that stops the pruning. */
export function serveKeys(
  requests: Requests,
  { db, log, keys }: Pick<Parts, 'db' | 'log' | 'keys'>,
): () => Promise<void> {
  const { claim, end, renew, fence, read } = KEY_OPERATIONS;
  requests.handle(claim, (input, { service, instance }) => keys.claim(service, instance, input));
  requests.handle(end, (input, { service }) => keys.end(service, input, input.ending).then(() => true as const));
  requests.handle(renew, (input, { service }) => keys.renew(service, input.keys).then(() => true as const));
  requests.handle(fence, (input, { service }) => keys.fence(service, input, input.keepMs));
  requests.handle(read, async ({ service, tenant, key }, asker): Promise<KeyView> => {
    const found = await findKey(db, keyId(service, { caller: asker.service, tenant, key }));
    if (!found) {
      const whose = tenant === undefined ? `${asker.service}, with no tenant,` : `${asker.service} for ${tenant}`;
      const detail = `No call from ${whose} to ${service} holds this key: it has not come, never reached the app, or has expired.`;
      throw new Refused(404, 'unknown-key', detail);
    }
    const { state, method, path, status, startedAt } = found;
    return { service, key, state, method, path, status, startedAt: new Date(startedAt).toISOString() };
  });
  const pruning = repeat(log, { what: 'prune idempotency keys', everyMs: 30_000, run: () => keys.prune() });
  return () => pruning.stop();
}
