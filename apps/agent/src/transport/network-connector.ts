import type { Destination } from './dial.ts';
import { sendSealed } from './envelope.ts';
import { Http1Pool } from './http1-client.ts';
import { Http2Call } from './http2-client.ts';
import { Http2Pool } from './http2-pool.ts';
import { SocketCall } from './socket-call.ts';
import type { Connector, ReplyListener, RequestHead, UpstreamCall } from '../message/message.ts';
import { UndiciPool } from './undici-client.ts';

/** Reaches one instance over the network, in the protocol that the caller spoke. */
export class NetworkConnector implements Connector {
  private readonly fast: UndiciPool;
  private readonly http1: Http1Pool;
  private readonly http2: Http2Pool;

  constructor(private readonly to: Destination) {
    this.fast = new UndiciPool(to);
    this.http1 = new Http1Pool(to);
    this.http2 = new Http2Pool(to);
  }

  open(request: RequestHead, listener: ReplyListener, connectTimeoutMs: number): UpstreamCall {
    if (request.protocol === 'http2') return new Http2Call(this.http2, request, listener, connectTimeoutMs);
    if (request.protocol === 'tcp' && !this.to.isAgent) return new SocketCall(this.to, listener, connectTimeoutMs);
    if (!this.suitsUndici(request)) return this.http1.open(request, listener, connectTimeoutMs);
    // A TLS handshake for each call in a backlog would deepen that backlog, so such calls share a connection.
    if (this.to.isAgent && this.to.tls && !this.fast.hasRoom) {
      return sendSealed(request, listener, (...outer) => new Http2Call(this.http2, ...outer, connectTimeoutMs));
    }
    return this.fast.open(request, listener, connectTimeoutMs);
  }

  close(): void {
    this.fast.close();
    this.http1.close();
    this.http2.close();
  }

  private suitsUndici({ protocol, body, upgrade, target }: RequestHead): boolean {
    if (protocol === 'tcp' || body === 'streamed' || upgrade !== undefined || target === '*') return false;
    // A request with a body may not be repeated, so the first one finds out by the safe way how this app answers it.
    if (body !== undefined && !this.to.isAgent && this.http1.sendsUnaskedContinue !== false) return false;
    return !this.fast.hasMetUnaskedContinue;
  }
}
