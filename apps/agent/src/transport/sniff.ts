import { METHODS } from 'node:http';
import type { Socket } from 'node:net';

export type Spoken = 'http1' | 'http2' | 'other';

const HTTP2_START = 'PRI * HTTP/2';
const HTTP1_STARTS = METHODS.flatMap((method) => [`${method} /`, `${method} http://`]).concat('OPTIONS * ');
const LOOK_AT_BYTES = 64;

/** Tells the protocol from a connection's first bytes; undefined if it takes more. */
export function classify(bytes: Buffer): Spoken | undefined {
  const start = bytes.toString('latin1', 0, LOOK_AT_BYTES).replace(/^[\r\n]+/, '');
  if (start.startsWith(HTTP2_START)) return 'http2';
  if (HTTP1_STARTS.some((known) => start.startsWith(known))) return 'http1';
  const couldBeHttp = HTTP2_START.startsWith(start) || HTTP1_STARTS.some((known) => known.startsWith(start));
  return couldBeHttp && bytes.length < LOOK_AT_BYTES ? undefined : 'other';
}

/** Waits for the client to speak, then leaves the socket paused with its bytes put back. Returns a way to stop waiting. */
export function sniff(socket: Socket, onKnown: (spoken: Spoken) => void): () => void {
  let seen: Buffer | undefined;
  const stop = () => {
    socket.off('data', onData).off('end', onEnd).pause();
    if (seen) socket.unshift(seen);
  };
  const onEnd = () => socket.destroy();
  const onData = (chunk: Buffer) => {
    seen = seen ? Buffer.concat([seen, chunk]) : chunk;
    const spoken = classify(seen);
    if (!spoken) return;
    stop();
    onKnown(spoken);
  };
  socket.on('data', onData).on('end', onEnd).resume();
  return stop;
}
