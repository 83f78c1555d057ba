import type {
  CallerListener,
  Connector,
  Downstream,
  Handler,
  Headers,
  Peer,
  ReplyHead,
  ReplyListener,
  RequestHead,
  UpstreamCall,
} from '../message/message.ts';

/** One direction of a call in memory. Like a socket, it holds what is written while its reader is paused. */
class Pipe {
  private readonly chunks: Buffer[] = [];
  private ending: { trailers: Headers | undefined } | undefined;
  private needsDrain = false;

  constructor(
    private isPaused: boolean,
    private readonly reader: () => Pick<CallerListener, 'onData' | 'onEnd'> | undefined,
    private readonly writer: () => Pick<CallerListener, 'onDrain'> | undefined,
  ) {}

  write(chunk: Buffer): boolean {
    this.chunks.push(chunk);
    this.flush();
    this.needsDrain ||= this.isPaused;
    return !this.isPaused;
  }

  end(trailers: Headers | undefined): void {
    this.ending = { trailers };
    this.flush();
  }

  pause(): void {
    this.isPaused = true;
  }

  resume(): void {
    this.isPaused = false;
    this.flush();
    if (this.isPaused || !this.needsDrain) return;
    this.needsDrain = false;
    this.writer()?.onDrain();
  }

  private flush(): void {
    while (!this.isPaused && this.chunks.length > 0) {
      const chunk = this.chunks.shift() as Buffer;
      this.reader()?.onData(chunk);
    }
    const { ending } = this;
    if (!ending || this.isPaused) return;
    this.ending = undefined;
    this.reader()?.onEnd(ending.trailers);
  }
}

/** Hands a call to a handler in this process, as the ingress port does with the agent's own instance. */
export class InMemoryConnector implements Connector {
  constructor(
    private readonly handler: Handler,
    private readonly peer: Peer,
  ) {}

  open(request: RequestHead, listener: ReplyListener): UpstreamCall {
    return new InMemoryCall(request, listener, this.handler, this.peer);
  }

  close(): void {}
}

class InMemoryCall implements UpstreamCall {
  server: CallerListener | undefined;
  readonly requestBody = new Pipe(
    true,
    () => this.server,
    () => this.client,
  );
  readonly replyBody = new Pipe(
    false,
    () => this.client,
    () => this.server,
  );

  constructor(
    private readonly request: RequestHead,
    public client: ReplyListener | undefined,
    private readonly handler: Handler,
    private readonly peer: Peer,
  ) {}

  start(): void {
    this.client?.onConnected();
    if (this.client) this.handler({ ...this.request }, new InMemoryDownstream(this), this.peer);
  }

  write(chunk: Buffer): boolean {
    return this.requestBody.write(chunk);
  }

  end(trailers: Headers | undefined): void {
    this.requestBody.end(trailers);
  }

  reset(): void {
    const { server } = this;
    this.client = this.server = undefined;
    server?.onCallerLeft();
  }

  pause(): void {
    this.replyBody.pause();
  }

  resume(): void {
    this.replyBody.resume();
  }
}

class InMemoryDownstream implements Downstream {
  private hasEnded = false;

  constructor(private readonly call: InMemoryCall) {}

  listen(listener: CallerListener): void {
    this.call.server = listener;
  }

  inform(status: number, headers: Headers): void {
    this.call.client?.onInformation(status, headers);
  }

  writeHead(head: ReplyHead): void {
    this.call.client?.onHead(head);
  }

  write(chunk: Buffer): boolean {
    return this.call.replyBody.write(chunk);
  }

  end(trailers: Headers | undefined): void {
    this.hasEnded = true;
    this.call.replyBody.end(trailers);
  }

  reset(): void {
    const { call } = this;
    call.server = undefined;
    if (this.hasEnded) call.requestBody.resume();
    else call.client?.onBroken('the instance broke off', false);
  }

  pause(): void {
    this.call.requestBody.pause();
  }

  resume(): void {
    this.call.requestBody.resume();
  }
}
