import type { Http2Stream, Settings } from 'node:http2';
import { headerObject } from '../message/headers.ts';
import { type Headers, MAX_HEAD_BYTES, type StreamListener } from '../message/message.ts';

/** Node passes the raw header list after the documented arguments. */
export type RawHeadersListener = (headers: object, flags: number, raw: Headers) => void;

const settings: Settings = {
  enablePush: false,
  maxConcurrentStreams: 10_000,
  maxHeaderListSize: 2 * MAX_HEAD_BYTES,
  // Below the replay cap, so that a stream that the far agent refuses unread can always be sent again.
  initialWindowSize: 128 * 1024,
};

export const SESSION_OPTIONS = {
  settings,
  maxHeaderListPairs: 2000,
  maxSendHeaderBlockLength: 4 * MAX_HEAD_BYTES,
  maxSessionMemory: 512,
};

/** Large, so that one stream's slow reader does not hold up the others on its connection. */
export const CONNECTION_WINDOW_BYTES = 16 * 1024 * 1024;

/** Starts reading. Node also ends the readable side of a stream that was reset; that end is not passed on. */
export function readStream(stream: Http2Stream, trailers: () => Headers | undefined, listener: StreamListener): void {
  stream.on('data', (chunk: Buffer) => listener.onData(chunk));
  stream.on('end', () => {
    if (!stream.rstCode || trailers()) listener.onEnd(trailers());
  });
}

/** Every stream is opened with `waitForTrailers`, so only this sends END_STREAM: a reset can never look like an end. */
export function endStream(stream: Http2Stream, trailers: Headers | undefined, onSent?: () => void): void {
  if (!stream.writable) return onSent?.();
  stream.once('wantTrailers', () => {
    try {
      stream.sendTrailers(headerObject(trailers ?? []));
      onSent?.();
    } catch (error) {
      stream.destroy(error as Error);
    }
  });
  stream.end();
}
