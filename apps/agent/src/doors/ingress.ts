import { type BlockList, isIP } from 'node:net';
import { INGRESS } from '@ballast/shared/protocol/snapshot';
import type { Handler } from '../message/message.ts';
import { Call } from '../pipeline/call.ts';
import { problem } from '../pipeline/local-reply.ts';
import type { MeshServices } from '../upstream/mesh-services.ts';
import { CallingDoor } from './calling-door.ts';
import type { Dispatcher } from './dispatcher.ts';
import { takeMeshHeaders } from './mesh-headers.ts';

const MAX_REMEMBERED_ADDRESSES = 10_000;
const NO_TUNNELS = problem('bad-request', 'The ingress port does not take CONNECT.');
const NO_POLICIES = problem('not-ready', 'This agent has no policies yet; its /status says why.');

/** The plain door for callers with no agent. It calls the agent's own service as `ingress`, so that every policy applies. */
export class Ingress {
  lastCallAt = -Infinity;
  isOpen = false;
  private readonly door: CallingDoor;
  /** `BlockList` takes microseconds to answer. */
  private readonly trusted = new Map<string, boolean>();

  constructor(
    private readonly service: string,
    private readonly dispatcher: Dispatcher,
    private readonly services: MeshServices,
    private readonly proxies: BlockList,
  ) {
    this.door = new CallingDoor(dispatcher);
  }

  readonly handler: Handler = (request, downstream, { address }) => {
    const now = (this.lastCallAt = this.dispatcher.runtime.clock.now());
    const call = new Call('calling', request, INGRESS, this.service, address, now);
    if (request.protocol === 'tcp') return this.dispatcher.refuse(call, NO_TUNNELS, downstream);
    if (!this.isOpen) return this.dispatcher.refuse(call, NO_POLICIES, downstream);
    const isProxy = this.isTrusted(address);
    const claims = takeMeshHeaders(call, isProxy ? 'trusted-proxy' : 'outsider');
    const believed = isProxy ? claims.forwardedFor : undefined;
    if (believed) call.clientAddress = this.clientIn(believed) ?? address;
    request.headers.push('x-forwarded-for', believed ? `${believed}, ${address}` : address);
    this.door.send(call, claims, this.services.get(this.service), downstream);
  };

  /** The nearest hop that is not a trusted proxy. What stands before it is that client's own word. */
  private clientIn(forwardedFor: string): string | undefined {
    const hops = forwardedFor.split(',').map((hop) => hop.trim());
    const client = hops.findLast((hop) => !this.isTrusted(hop)) ?? hops[0];
    return client && isIP(client) ? client : undefined;
  }

  private isTrusted(address: string): boolean {
    let isTrusted = this.trusted.get(address);
    if (isTrusted === undefined) {
      const family = isIP(address);
      if (!family) return false;
      isTrusted = this.proxies.check(address, family === 6 ? 'ipv6' : 'ipv4');
      if (this.trusted.size >= MAX_REMEMBERED_ADDRESSES) this.trusted.clear();
      this.trusted.set(address, isTrusted);
    }
    return isTrusted;
  }
}
