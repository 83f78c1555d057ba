import { type ClientHttp2Session, type ClientHttp2Stream, connect, constants } from 'node:http2';
import { causeOf, type Destination, dial } from './dial.ts';
import { headerObject, readReplyHead } from '../message/headers.ts';
import {
  CONNECTION_WINDOW_BYTES,
  endStream,
  type RawHeadersListener,
  readStream,
  SESSION_OPTIONS,
} from './http2-stream.ts';
import type { Headers, ReplyListener, RequestHead, UpstreamCall } from '../message/message.ts';

const IDLE_SESSION_MS = 60_000;

/** A session, or the reason that there is none. */
type OnSession = (session: ClientHttp2Session | string) => void;

/** One HTTP/2 connection to an instance, made when first needed and again after it closes. */
export class Http2Pool {
  private session: ClientHttp2Session | undefined;
  private readonly waiting: OnSession[] = [];
  private isClosed = false;

  constructor(readonly to: Destination) {}

  open(request: RequestHead, listener: ReplyListener, connectTimeoutMs: number): UpstreamCall {
    return new Http2Call(this, request, listener, connectTimeoutMs);
  }

  withSession(timeoutMs: number, onSession: OnSession): void {
    if (this.session && !this.session.closed && !this.session.destroyed) return onSession(this.session);
    if (this.waiting.push(onSession) > 1) return;
    dial(this.to, 'h2', timeoutMs, (error, socket) => {
      if (error) return this.announce(causeOf(error));
      const session = connect('http://upstream', { ...SESSION_OPTIONS, createConnection: () => socket });
      // Only its settings show that the other side speaks HTTP/2.
      const onRefused = () => this.announce('the other side does not speak HTTP/2');
      session.on('error', () => {}).once('close', onRefused);
      const timer = setTimeout(() => session.destroy(), Math.min(timeoutMs, IDLE_SESSION_MS)).unref();
      session.once('remoteSettings', () => {
        clearTimeout(timer);
        if (session.destroyed) return;
        session.off('close', onRefused).setLocalWindowSize(CONNECTION_WINDOW_BYTES);
        session.setTimeout(IDLE_SESSION_MS, () => session.close());
        this.session = session;
        this.announce(session);
        if (this.isClosed) session.close();
      });
    });
  }

  close(): void {
    this.isClosed = true;
    this.session?.close();
  }

  private announce(result: ClientHttp2Session | string): void {
    for (const onSession of this.waiting.splice(0)) onSession(result);
  }
}

class Http2Call implements UpstreamCall {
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
    this.pool.withSession(this.connectTimeoutMs, (session) => {
      if (!this.isWanted) return;
      if (typeof session === 'string') return this.listener.onBroken(session, true);
      try {
        this.stream = this.openStream(session);
      } catch (error) {
        return this.listener.onBroken(causeOf(error as Error), true);
      }
      this.relay(this.stream);
      this.listener.onConnected();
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
    this.stream?.close(constants.NGHTTP2_CANCEL);
    this.stream?.resume();
  }

  pause(): void {
    this.stream?.pause();
  }

  resume(): void {
    this.stream?.resume();
  }

  private openStream(session: ClientHttp2Session): ClientHttp2Stream {
    const { method, target, authority, headers, body, length, expectsContinue } = this.request;
    const all = headerObject(headers);
    all[':method'] = method;
    all[':path'] = target;
    all[':authority'] = authority;
    all[':scheme'] = this.pool.to.tls ? 'https' : 'http';
    if (length !== undefined) all['content-length'] = String(length);
    if (expectsContinue) all.expect = '100-continue';
    return session.request(all, { endStream: body === undefined, waitForTrailers: body !== undefined });
  }

  private relay(stream: ClientHttp2Stream): void {
    const { listener } = this;
    const statusOf = (headers: object) => (headers as { ':status': number })[':status'];
    const onInformation: RawHeadersListener = (headers, _, raw) => {
      listener.onInformation(statusOf(headers), readReplyHead(statusOf(headers), undefined, raw).headers);
    };
    const onResponse: RawHeadersListener = (headers, flags, raw) => {
      const head = readReplyHead(statusOf(headers), undefined, raw);
      head.isLast = (flags & constants.NGHTTP2_FLAG_END_STREAM) !== 0;
      if (head.isLast) this.trailers = [];
      readStream(stream, () => this.trailers, listener);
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
      const isRefused = stream.rstCode === constants.NGHTTP2_REFUSED_STREAM;
      if (this.isWanted) listener.onBroken(`the stream closed with code ${stream.rstCode}`, isRefused);
    });
  }
}
