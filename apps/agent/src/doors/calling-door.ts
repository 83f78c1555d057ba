import { randomBytes } from 'node:crypto';
import type { Downstream } from '../message/message.ts';
import type { Call } from '../pipeline/call.ts';
import { problem } from '../pipeline/local-reply.ts';
import type { Upstream } from '../upstream/upstream.ts';
import type { Dispatcher } from './dispatcher.ts';
import { type Claims, TraceIds } from './mesh-headers.ts';

const LOOP = problem(
  'loop',
  'This call has come back to the port that it left from. Some address points at the agent itself.',
);

/** What the outbound and ingress ports do alike, as the first agent that a call meets. */
export class CallingDoor {
  private readonly mark = randomBytes(6).toString('base64url');
  private readonly traceIds = new TraceIds();

  constructor(private readonly dispatcher: Dispatcher) {}

  send(call: Call, claims: Claims, upstream: Upstream, downstream: Downstream): void {
    if (call.via?.includes(this.mark)) return this.dispatcher.refuse(call, LOOP, downstream);
    call.via = call.via === undefined ? this.mark : `${call.via},${this.mark}`;
    if (upstream.kind !== 'passthrough') this.traceIds.complete(call, claims);
    this.dispatcher.run(call, upstream, downstream);
  }
}
