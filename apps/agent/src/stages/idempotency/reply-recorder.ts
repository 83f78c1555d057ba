import type { Ending } from '@ballast/shared/protocol/idempotency';
import { isOutcome, OUTCOMES } from '@ballast/shared/protocol/outcome';
import type { Clock, Timer } from '@ballast/shared/time/clock';
import type { CallerListener, Downstream, Headers, ReplyHead } from '../../message/message.ts';
import { Relay } from '../../message/relay.ts';
import type { Call } from '../../pipeline/call.ts';
import { statusOfGrpc } from '../../pipeline/grpc-status.ts';
import { FREED, KEY_MARK } from './key-mark.ts';

/** By these an app says that it did no work. */
const REFUSALS = [429, 503];
/** A reply that is still coming after this long is a stream, and its caller must not wait for the end. */
const STREAM_AFTER_MS = 250;
/** How long an app may work on for a caller that has left, before the key's outcome is unknown. */
const ABANDONED_MS = 300_000;
/** A delivery has already had its own timeout, and a compensation may be waiting for it. */
const ABANDONED_DELIVERY_MS = 30_000;

interface Recording {
  limitBytes: number;
  /** Resolves once the caller may have the reply. */
  store(ending: Ending): Promise<void>;
}

/** Keeps a copy of the app's reply, holds it back until it is stored, and hides a caller's leaving until then. */
export class ReplyRecorder extends Relay {
  /** From here on the app may have seen the request. */
  isSent = false;
  private recording: Recording | undefined;
  private head: ReplyHead | undefined;
  private appHeaders: Headers = [];
  /** Undefined once the reply is too long to keep. */
  private chunks: Buffer[] | undefined = [];
  private bytes = 0;
  private isHeldBack = true;
  private hasCallerLeft = false;
  private timer: Timer | undefined;

  constructor(
    private readonly call: Call,
    caller: Downstream,
    private readonly clock: Clock,
  ) {
    super(caller);
  }

  record(recording: Recording): void {
    this.recording = recording;
  }

  override listen(exchange: CallerListener): void {
    super.listen({
      onData: (chunk) => exchange.onData(chunk),
      onEnd: (trailers) => exchange.onEnd(trailers),
      onDrain: () => exchange.onDrain(),
      onCallerLeft: () => this.onCallerLeft(exchange),
    });
  }

  override inform(status: number, headers: Headers): void {
    if (!this.hasCallerLeft) super.inform(status, headers);
  }

  override writeHead(head: ReplyHead): void {
    if (!this.recording) return super.writeHead(head);
    this.head = head;
    // What the agent added, such as the state of a rate limit, belongs to this call alone.
    this.appHeaders = head.headers.slice(0, head.headers.length - (this.call.replyHeaders?.length ?? 0));
    if (!this.hasCallerLeft) this.timer = this.clock.setTimer(() => this.letGo(), STREAM_AFTER_MS, undefined);
  }

  override write(chunk: Buffer): boolean {
    if (!this.recording) return super.write(chunk);
    this.bytes += chunk.length;
    if (this.bytes > this.recording.limitBytes) {
      this.letGo();
      this.chunks = undefined;
    }
    this.chunks?.push(chunk);
    return this.isHeldBack || this.hasCallerLeft || super.write(chunk);
  }

  override end(trailers: Headers | undefined): void {
    if (this.recording) this.conclude(this.recording, trailers, () => super.end(trailers));
    else super.end(trailers);
  }

  override reset(): void {
    if (!this.recording) return super.reset();
    this.letGo();
    this.chunks = undefined;
    this.conclude(this.recording, undefined, () => super.reset());
  }

  private onCallerLeft(exchange: CallerListener): void {
    if (this.hasCallerLeft) return;
    this.hasCallerLeft = true;
    if (!this.recording || !this.isSent) return exchange.onCallerLeft();
    this.timer?.close();
    const graceMs = this.call.delivery ? ABANDONED_DELIVERY_MS : ABANDONED_MS;
    this.timer = this.clock.setTimer(() => exchange.onCallerLeft(), graceMs, undefined);
    exchange.onDrain();
  }

  private letGo(): void {
    if (!this.isHeldBack || !this.head || this.hasCallerLeft) return;
    this.isHeldBack = false;
    super.writeHead(this.head);
    for (const chunk of this.chunks ?? []) super.write(chunk);
  }

  private conclude(recording: Recording, trailers: Headers | undefined, close: () => void): void {
    const ending = this.endingOf(trailers);
    this.recording = undefined;
    this.timer?.close();
    if (ending.type === 'freed' && this.call.keyMark && this.isHeldBack) this.head?.headers.push(KEY_MARK, FREED);
    void recording.store(ending).then(() => {
      this.letGo();
      if (this.hasCallerLeft) super.reset();
      else close();
    });
  }

  private endingOf(trailers: Headers | undefined): Ending {
    const { head, chunks, appHeaders: headers } = this;
    if (!head) return { type: this.isSent ? 'unknown' : 'freed' };
    const { verdict } = head;
    if (verdict !== undefined && isOutcome(verdict))
      return { type: this.isSent && OUTCOMES[verdict].delivered ? 'unknown' : 'freed' };
    const status = statusOfGrpc(head.isLast ? headers : trailers) ?? head.status;
    if (REFUSALS.includes(status)) return { type: 'freed' };
    const body = chunks && Buffer.concat(chunks);
    return {
      type: 'answered',
      status,
      reply: body === undefined ? undefined : { status: head.status, headers, body, trailers },
    };
  }
}
