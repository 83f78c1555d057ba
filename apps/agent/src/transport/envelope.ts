/**
 * An HTTP/1.1 call carried between two agents on their shared HTTP/2 connection, when no connection of its own is free.
 * Its heads and trailers travel sealed in one header, so that case, order and the reason phrase arrive as they left.
 */
import * as z from 'zod';
import { findHeaders, readRequestHead } from '../message/headers.ts';
import type { Downstream, Headers, ReplyListener, RequestHead, UpstreamCall } from '../message/message.ts';

const SEAL = 'ballast-envelope';
/** HTTP/2 libraries limit the size of one header. */
const PIECE_BYTES = 16_384;
/** Any informational status would do, as the real one is inside. */
const INFORMATION = 103;

const headers = z.array(z.string()).refine((list) => list.length % 2 === 0);
const sealedRequest = z.tuple([z.string(), z.string().startsWith('/'), headers]);
const sealedInformation = z.tuple([z.int().min(100).max(199), headers]);
const sealedReply = z.object({
  status: z.int(),
  statusText: z.string().optional(),
  headers,
  length: z.int().optional(),
  verdict: z.string().optional(),
  isLast: z.boolean(),
});

function seal(value: unknown): Headers {
  const text = Buffer.from(JSON.stringify(value)).toString('base64');
  const pieces: Headers = [];
  for (let at = 0; at < text.length; at += PIECE_BYTES) pieces.push(SEAL, text.slice(at, at + PIECE_BYTES));
  return pieces;
}

function unseal<Value>(outer: Headers, schema: z.ZodType<Value>): Value | undefined {
  try {
    return schema.parse(JSON.parse(Buffer.from(findHeaders(outer, SEAL).join(''), 'base64').toString()));
  } catch {
    return undefined;
  }
}

/** Sends a request that is already whole. `open` makes the HTTP/2 call. */
export function sendSealed(
  request: RequestHead,
  listener: ReplyListener,
  open: (outer: RequestHead, listener: ReplyListener) => UpstreamCall,
): UpstreamCall {
  const { method, target, authority, body, length } = request;
  const outer: RequestHead = {
    protocol: 'http2',
    method: 'POST',
    target: '/',
    authority: 'agent',
    headers: seal([method, target, ['host', authority, ...request.headers]]),
    body: body && 'streamed',
    length,
    expectsContinue: false,
    upgrade: undefined,
  };
  const call = open(outer, {
    onConnected() {
      if (body instanceof Buffer) {
        call.write(body);
        call.end(undefined);
      }
      listener.onConnected();
    },
    onInformation(_, sealed) {
      const information = unseal(sealed, sealedInformation);
      if (information) listener.onInformation(...information);
    },
    onHead(head) {
      // What is not sealed is the far agent's refusal of the envelope itself.
      listener.onHead({ ...head, ...unseal(head.headers, sealedReply) });
    },
    onData: (chunk) => listener.onData(chunk),
    onEnd: (trailers) => listener.onEnd(trailers && unseal(trailers, headers)),
    onDrain() {},
    onBroken: (cause, unseen) => listener.onBroken(cause, unseen),
    onTurnedAway: () => listener.onTurnedAway(),
    onUnsendable: (cause) => listener.onUnsendable(cause),
  });
  return call;
}

/** The call inside an envelope; undefined for an ordinary HTTP/2 call. */
export function openSealed(outer: RequestHead, downstream: Downstream): [RequestHead, Downstream] | undefined {
  const sealed = outer.headers[0] === SEAL ? unseal(outer.headers, sealedRequest) : undefined;
  const request = sealed && readRequestHead('http1', ...sealed);
  if (!request) return undefined;
  const inner: Downstream = {
    listen: (listener) => downstream.listen(listener),
    inform: (...information) => downstream.inform(INFORMATION, seal(information)),
    writeHead: (head) =>
      downstream.writeHead({ ...head, status: 200, headers: seal(head), length: undefined, verdict: undefined }),
    write: (chunk) => downstream.write(chunk),
    end: (trailers) => downstream.end(trailers && seal(trailers)),
    reset: () => downstream.reset(),
    pause: () => downstream.pause(),
    resume: () => downstream.resume(),
  };
  // Only the outer length is checked against the bytes that come.
  return [{ ...request, body: outer.body, length: outer.length }, inner];
}
