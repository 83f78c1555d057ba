import type { Headers, Stream } from '../message/message.ts';

/** A body is recorded up to this size, so that another attempt can send it again. */
export const REPLAY_CAP_BYTES = 256 * 1024;

/** A streamed request body on its way to one attempt after another. It is read only while an attempt can take it. */
export class RequestBody {
  hasEnded = false;
  private recorded: Buffer[] | undefined = [];
  private recordedBytes = 0;
  private trailers: Headers | undefined;
  private sink: Stream | undefined;

  constructor(private readonly source: Stream) {}

  /** A body is sent again whole, or not at all. */
  get canReplay(): boolean {
    return this.recorded !== undefined;
  }

  sendTo(sink: Stream): void {
    this.sink = sink;
    let hasRoom = true;
    for (const chunk of this.recorded ?? []) hasRoom = sink.write(chunk);
    if (this.hasEnded) sink.end(this.trailers);
    else if (hasRoom) this.source.resume();
  }

  holdBack(): void {
    if (this.sink) this.source.pause();
    this.sink = undefined;
  }

  /** No other attempt will follow, so once the body is flowing its record can go. */
  stopRecording(): void {
    if (this.sink) this.recorded = undefined;
  }

  write(chunk: Buffer): void {
    this.recordedBytes += chunk.length;
    if (this.recordedBytes > REPLAY_CAP_BYTES && this.sink) this.recorded = undefined;
    this.recorded?.push(chunk);
    if (!this.sink?.write(chunk)) this.source.pause();
  }

  end(trailers: Headers | undefined): void {
    this.hasEnded = true;
    this.trailers = trailers;
    this.sink?.end(trailers);
  }

  onDrain(): void {
    if (this.sink) this.source.resume();
  }
}
