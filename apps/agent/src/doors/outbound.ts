import type { Downstream, Handler, Peer, RequestHead } from '../message/message.ts';
import { Call } from '../pipeline/call.ts';
import { problem } from '../pipeline/local-reply.ts';
import type { Directory } from '../upstream/directory.ts';
import type { Upstream } from '../upstream/upstream.ts';
import { CallingDoor } from './calling-door.ts';
import type { Dispatcher } from './dispatcher.ts';
import { takeMeshHeaders } from './mesh-headers.ts';

/** The app's way out: the outbound port, and each `--upstream` port. */
export class Outbound {
  lastCallAt = -Infinity;
  private readonly door: CallingDoor;

  constructor(
    private readonly service: string,
    private readonly dispatcher: Dispatcher,
    private readonly directory: Directory,
  ) {
    this.door = new CallingDoor(dispatcher);
  }

  readonly byHost: Handler = (request, downstream, peer) => {
    this.send(request, downstream, peer, this.directory.byAuthority(request.authority));
  };

  toService(service: string): Handler {
    return (request, downstream, peer) => this.send(request, downstream, peer, this.directory.byService(service));
  }

  /** Some clients send everything to a proxy through `CONNECT`. To a service, what is inside still gets its policies. */
  readonly insideConnect = (authority: string): Handler | undefined => {
    const service = this.directory.serviceOf(authority);
    return service === undefined ? undefined : this.toService(service);
  };

  private send(request: RequestHead, downstream: Downstream, peer: Peer, upstream: Upstream | undefined): void {
    const now = (this.lastCallAt = this.dispatcher.runtime.clock.now());
    const call = new Call('calling', request, this.service, upstream?.service ?? '', peer.address, now);
    if (upstream) return this.door.send(call, takeMeshHeaders(call, 'app'), upstream, downstream);
    const detail =
      `${JSON.stringify(request.authority.slice(0, 300))} is not a service's name. Put the service in the Host header, as in ` +
      'http://payments.localhost:7401. For a host outside the mesh, apply an external-service policy or start the agent with --passthrough.';
    this.dispatcher.refuse(call, problem('unknown-service', detail), downstream);
  }
}
