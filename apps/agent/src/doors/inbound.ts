import { isName } from '@ballast/shared/policies/fields';
import { INGRESS } from '@ballast/shared/protocol/snapshot';
import type { Handler } from '../message/message.ts';
import { Call } from '../pipeline/call.ts';
import { problem } from '../pipeline/local-reply.ts';
import type { Upstream } from '../upstream/upstream.ts';
import type { Dispatcher } from './dispatcher.ts';
import { takeMeshHeaders } from './mesh-headers.ts';

const UNNAMED = 'unknown';
const STOPPING = problem('not-ready', 'This instance is shutting down.');
const HTTP_ONLY = problem('bad-request', 'This service speaks HTTP, and takes no plain TCP connections.');

/** The door for other agents, and for this one's own ingress: the serving side of a call. */
export class Inbound {
  lastCallAt = -Infinity;
  /** New calls are turned away unseen, so that their callers take them elsewhere. */
  isStopping = false;

  constructor(
    private readonly app: Upstream,
    private readonly dispatcher: Dispatcher,
  ) {}

  readonly handler: Handler = (request, downstream, peer) => {
    const { app, dispatcher } = this;
    const now = (this.lastCallAt = dispatcher.runtime.clock.now());
    const call = new Call('serving', request, UNNAMED, app.service, peer.address, now);
    const { caller: claimed } = takeMeshHeaders(call, 'agent');
    // A certificate settles who is calling. Only this service's own agents can speak for its ingress ports.
    if (peer.service !== undefined)
      call.caller = peer.service === app.service && claimed === INGRESS ? INGRESS : peer.service;
    else if (claimed !== undefined && isName(claimed)) call.caller = claimed;
    if (this.isStopping) return dispatcher.refuse(call, STOPPING, downstream);
    // Requests inside a TCP connection would reach the app past every policy, with any headers they liked.
    if (request.protocol === 'tcp' && app.speaksHttp) return dispatcher.refuse(call, HTTP_ONLY, downstream);
    dispatcher.run(call, app, downstream);
  };
}
