import { type ClientHttp2Stream, constants } from 'node:http2';
import { headerObject, readReplyHead } from '../message/headers.ts';
import type { Headers, ReplyListener, RequestHead, UpstreamCall } from '../message/message.ts';
import { causeOf } from './dial.ts';
import { Http2Connection, type Http2Pool } from './http2-pool.ts';
import { endStream, type RawHeadersListener, watchForEnd } from './http2-stream.ts';

/** One attempt, as a stream on a connection that it shares. */
export class Http2Call implements UpstreamCall {
  private connection: Http2Connection | undefined;
  private stream: ClientHttp2Stream | undefined;
  private trailers: Headers | undefined;
  private isWanted = true;

  constructor(
    private readonly pool: Http2Pool,
    private readonly request: RequestHead,
    private readonly listener: ReplyListener,
    private readonly connectTimeoutMs: number,
  ) {}

  start(): void {
    const { listener } = this;
    this.pool.withConnection(this.connectTimeoutMs, (connection) => {
      if (!this.isWanted) return;
      if (!(connection instanceof Http2Connection)) {
        const { cause, isMismatch } = connection;
        return isMismatch ? listener.onUnsendable(cause) : listener.onBroken(cause, true);
      }
      if (!connection.isOpen) return listener.onTurnedAway();
      try {
        this.stream = this.openStream(connection);
      } catch (error) {
        return listener.onUnsendable(causeOf(error as Error));
      }
      this.connection = connection;
      this.relay(this.stream);
      listener.onConnected();
    });
  }

  write(chunk: Buffer): boolean {
    return !this.stream?.writable || this.stream.write(chunk);
  }

  end(trailers: Headers | undefined): void {
    if (this.stream) endStream(this.stream, trailers);
  }

  reset(): void {
    this.isWanted = false;
    if (this.stream) this.connection?.cancel(this.stream);
    this.stream?.resume();
  }

  pause(): void {
    this.stream?.pause();
  }

  resume(): void {
    this.stream?.resume();
  }

  private openStream(connection: Http2Connection): ClientHttp2Stream {
    const { method, target, authority, headers, body, length, expectsContinue } = this.request;
    const all = headerObject(headers);
    all[':method'] = method;
    all[':path'] = target;
    all[':authority'] = authority;
    all[':scheme'] = this.pool.to.tls ? 'https' : 'http';
    if (length !== undefined) all['content-length'] = String(length);
    if (expectsContinue) all.expect = '100-continue';
    return connection.request(all, { endStream: body === undefined, waitForTrailers: body !== undefined });
  }

  private relay(stream: ClientHttp2Stream): void {
    const { listener } = this;
    const hasEnded = watchForEnd(stream);
    const statusOf = (headers: object) => (headers as { ':status': number })[':status'];
    const onInformation: RawHeadersListener = (headers, _, raw) => {
      listener.onInformation(statusOf(headers), readReplyHead(statusOf(headers), undefined, raw).headers);
    };
    const onResponse: RawHeadersListener = (headers, flags, raw) => {
      const head = readReplyHead(statusOf(headers), undefined, raw);
      head.isLast = (flags & constants.NGHTTP2_FLAG_END_STREAM) !== 0;
      stream.on('data', (chunk: Buffer) => listener.onData(chunk));
      stream.on('end', () => hasEnded() && listener.onEnd(this.trailers));
      listener.onHead(head);
    };
    const onTrailers: RawHeadersListener = (_headers, _flags, raw) => {
      this.trailers = raw;
    };
    for (const [event, on] of Object.entries({ headers: onInformation, response: onResponse, trailers: onTrailers })) {
      stream.on(event, on);
    }
    stream.on('drain', () => listener.onDrain());
    stream.on('error', () => {});
    stream.on('close', () => {
      if (!this.isWanted) return;
      if (stream.rstCode === constants.NGHTTP2_REFUSED_STREAM) listener.onTurnedAway();
      else listener.onBroken(`the stream closed with code ${stream.rstCode}`, false);
    });
  }
}
