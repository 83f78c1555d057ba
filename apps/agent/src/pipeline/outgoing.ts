import { INGRESS } from '@ballast/shared/protocol/snapshot';
import type { RequestHead } from '../message/message.ts';
import { KEY_MARK, writeKeyMark } from '../stages/idempotency/key-mark.ts';
import type { Instance } from '../upstream/instance.ts';
import type { Call } from './call.ts';
import { REPLAY_CAP_BYTES } from './request-body.ts';

/** From this share of a limit on, the app is told. */
const NOTABLE_PRESSURE = 0.8;

/**
 * A body that may be too long to replay is held back until the far agent has reached its app, which it says with
 * `100 Continue`. If that app is dead, nothing has been sent, and a call of any size can go elsewhere.
 */
export function waitsForGoAhead({ request }: Call, instance: Instance): boolean {
  if (request.body !== 'streamed' || request.expectsContinue || instance.kind !== 'agent') return false;
  // HTTP/2's flow control already keeps a stream that nobody reads below the cap.
  return request.protocol === 'http1' && (request.length ?? Infinity) > REPLAY_CAP_BYTES;
}

/** The request as one attempt sends it: with what the mesh tells the next agent, or the app. */
export function outgoingRequest(call: Call, instance: Instance, timeLeftMs: number, mayExpect: boolean): RequestHead {
  const { request } = call;
  const headers = request.headers.slice();
  const holdsBody = waitsForGoAhead(call, instance);
  if (timeLeftMs < Infinity) headers.push('ballast-deadline-ms', String(Math.max(1, Math.round(timeLeftMs))));
  if (instance.kind !== 'outside') headers.push('ballast-caller', call.caller);
  if (instance.kind === 'agent') {
    if (call.tenant !== undefined) headers.push('ballast-tenant', call.tenant);
    if (call.keyMark) headers.push(KEY_MARK, writeKeyMark(call.keyMark));
    if (call.caller === INGRESS) headers.push('ballast-client', call.clientAddress);
    if (holdsBody) headers.push('ballast-holds-body', '1');
  } else {
    if (call.via !== undefined) headers.push('ballast-via', call.via);
    if (call.partition !== undefined) headers.push('ballast-partition', call.partition);
    if (instance.kind === 'app' && call.pressure >= NOTABLE_PRESSURE)
      headers.push('ballast-pressure', call.pressure.toFixed(2));
  }
  return {
    protocol: request.protocol,
    method: request.method,
    target: request.target,
    authority: instance.authority ?? (request.authority || call.service),
    headers,
    body: request.body,
    length: request.length,
    expectsContinue: holdsBody || (request.expectsContinue && mayExpect),
    upgrade: request.upgrade,
  };
}
