import { randomBytes } from 'node:crypto';
import { PRIORITIES } from '@ballast/shared/algorithms/limits/ticket';
import { isTenantId } from '@ballast/shared/policies/fields';
import type { Headers } from '../message/message.ts';
import type { Call } from '../pipeline/call.ts';
import { KEY_MARK, readKeyMark } from '../stages/idempotency/key-mark.ts';

/** Who sent a request decides which of its headers are believed. */
export type Sender = 'app' | 'agent' | 'trusted-proxy' | 'outsider';

/** What a door wants to know of a request, beyond what goes into the call. */
export interface Claims {
  sender: Sender;
  caller: string | undefined;
  forwardedFor: string | undefined;
  traceparent: string | undefined;
  hasRequestId: boolean;
}

/** Takes the mesh's own headers out of a request and into its call, in one pass. What the next hop needs is added later. */
export function takeMeshHeaders(call: Call, sender: Sender): Claims {
  const claims: Claims = {
    sender,
    caller: undefined,
    forwardedFor: undefined,
    traceparent: undefined,
    hasRequestId: false,
  };
  const { headers } = call.request;
  const kept: Headers = [];
  for (let i = 0; i < headers.length; i += 2) {
    const name = headers[i] as string;
    const value = headers[i + 1] as string;
    if (isKept(name.toLowerCase(), value, call, claims, sender)) kept.push(name, value);
  }
  call.request.headers = kept;
  return claims;
}

function isKept(name: string, value: string, call: Call, claims: Claims, sender: Sender): boolean {
  const isInside = sender === 'app' || sender === 'agent';
  switch (name) {
    case 'traceparent':
      claims.traceparent = value;
      return true;
    case 'x-request-id':
      claims.hasRequestId = true;
      return true;
    case 'x-forwarded-for':
      if (!isInside)
        claims.forwardedFor = claims.forwardedFor === undefined ? value : `${claims.forwardedFor}, ${value}`;
      return isInside;
    case 'x-tenant-id':
      if ((sender === 'app' || sender === 'trusted-proxy') && isTenantId(value)) call.tenant ??= value;
      return true;
    case 'ballast-tenant':
      if (sender === 'agent' && isTenantId(value)) call.tenant = value;
      return false;
    case 'ballast-client':
      if (sender === 'agent') call.clientAddress = value;
      return false;
    case 'ballast-caller':
      claims.caller = value;
      return false;
    case 'ballast-priority':
      if (sender === 'outsider') return false;
      call.statedPriority = PRIORITIES.find((priority) => priority === value.toLowerCase());
      return true;
    case 'ballast-degraded':
      return isInside;
    case 'ballast-deadline-ms':
      if (isInside && /^-?\d{1,12}(\.\d+)?$/.test(value))
        call.deadline = Math.min(call.deadline, call.startedAt + Number(value));
      return false;
    case 'ballast-holds-body':
      call.holdsBody = sender === 'agent';
      call.request.expectsContinue &&= !call.holdsBody;
      return false;
    case KEY_MARK:
      if (sender === 'agent') call.keyMark = readKeyMark(value);
      return false;
    case 'ballast-callback':
      if (sender === 'app') call.callback = value;
      return false;
    case 'ballast-via':
      if (sender !== 'agent') call.via = value.slice(-1000);
      return false;
    default:
      // Some frameworks read an underscore as a hyphen, so ballast_caller would pass for the real thing.
      return !name.startsWith('ballast') || (name[7] !== '-' && name[7] !== '_');
  }
}

/** Gives a call the trace context and request ID that it lacks. */
export class TraceIds {
  private hex = '';
  private used = 0;

  complete({ request }: Call, { traceparent, hasRequestId }: Claims): void {
    if (request.protocol === 'tcp' || (traceparent !== undefined && hasRequestId)) return;
    const traceId = this.take(32);
    // Sampled, since a tracer that follows its parent's decision would otherwise stop recording once it has an agent.
    if (traceparent === undefined) request.headers.push('traceparent', `00-${traceId}-${this.take(16)}-01`);
    if (!hasRequestId) request.headers.push('x-request-id', traceId);
  }

  /** Random bytes are fetched in bulk, at a fraction of the cost. */
  private take(digits: number): string {
    if (this.used + digits > this.hex.length) {
      this.hex = randomBytes(3072).toString('hex');
      this.used = 0;
    }
    this.used += digits;
    return this.hex.slice(this.used - digits, this.used);
  }
}
