import { KEY_OPERATIONS } from '@ballast/shared/protocol/idempotency';
import { KEY_HEADER } from '@ballast/shared/protocol/idempotency-key';
import type { DeliveryResult } from '@ballast/shared/protocol/work';
import { durationMs } from '@ballast/shared/time/duration';
import type { WorkChannel } from '../../link/work-channel.ts';
import { findHeader } from '../../message/headers.ts';
import type { Call } from '../../pipeline/call.ts';
import type { Snapshot } from '../../pipeline/snapshot.ts';

/**
 * Closes a saga step's key before its compensation or confirmation runs, so that no instance lets the step in afterwards.
 * The step's route is not known here, so any of the service's policies is reason enough. A result means "not yet".
 */
export async function fenceStep(
  call: Call,
  snapshot: Snapshot,
  server: WorkChannel,
): Promise<DeliveryResult | undefined> {
  const { caller, service, tenant, request } = call;
  const key = findHeader(request.headers, 'ballast-step-key');
  if (key === undefined || key === findHeader(request.headers, KEY_HEADER)) return undefined;
  const keeps = snapshot
    .between(caller, service)
    .flatMap(({ kind, spec }) => (kind === 'idempotency' ? durationMs(spec.keep) : []));
  if (keeps.length === 0) return undefined;
  const { output: isFenced, refusal } = await server.ask(KEY_OPERATIONS.fence, {
    caller,
    tenant,
    key,
    keepMs: Math.max(...keeps),
  });
  if (refusal) return { type: 'undelivered', outcome: 'store-unavailable', detail: refusal.detail };
  return isFenced ? undefined : { type: 'undelivered', outcome: 'key-in-use', detail: 'Its step is still running.' };
}
